#include "meta/check/key-ranges.h"

static const MetaType *key_type(const MetaLayout *layout, guint index)
{
    return &g_array_index(layout->keys, MetaColumn, index).written->type;
}

gboolean meta_file_key(const MetaDataFile *file, MetaKeyEnd end, MetaValue *key)
{
    const MetaLayout *layout = file->layout;
    MetaRow row;
    if (file->keys == NULL || !meta_row_open(&row, file->keys[end], layout->keys->len, "a key", NULL))
        return FALSE;
    for (guint i = 0; i < layout->keys->len; i++)
        if (!meta_type_is_scalar(key_type(layout, i)) ||
            !meta_row_get(&row, i, key_type(layout, i), &key[i], NULL))
            return FALSE;
    return TRUE;
}

int meta_keys_compare(const MetaLayout *layout, const MetaValue *a, const MetaValue *b)
{
    int order = 0;
    for (guint i = 0; order == 0 && i < layout->keys->len; i++)
        order = meta_value_compare(key_type(layout, i), &a[i], &b[i]);
    return order;
}

int meta_key_rows_compare(const MetaSchema *schema, MetaSlice left, MetaSlice right)
{
    const GPtrArray *keys = schema->trimmed_keys;
    MetaRow rows[2];
    int order = 0;
    gboolean ok = meta_row_open(&rows[0], left, keys->len, "", NULL) &&
                  meta_row_open(&rows[1], right, keys->len, "", NULL);
    for (guint i = 0; ok && order == 0 && i < keys->len; i++) {
        const MetaType *type = &((const MetaField *)keys->pdata[i])->type;
        MetaValue values[2];
        ok = meta_row_get(&rows[0], i, type, &values[0], NULL) &&
             meta_row_get(&rows[1], i, type, &values[1], NULL);
        order = ok ? meta_value_compare(type, &values[0], &values[1]) : 0;
    }
    return order;
}

static gboolean have_same_key_types(const MetaLayout *a, const MetaLayout *b)
{
    gboolean same = a->keys->len == b->keys->len;
    for (guint i = 0; same && i < a->keys->len; i++)
        same = key_type(a, i)->kind == key_type(b, i)->kind;
    return same;
}

/* A file has each key once, so one with as many records as its range has integers has them all. */
static gboolean has_key(const MetaDataFile *file, const MetaValue *least, const MetaValue *greatest,
                        const MetaValue *key)
{
    const MetaLayout *layout = file->layout;
    int from_least = meta_keys_compare(layout, key, least);
    int to_greatest = meta_keys_compare(layout, key, greatest);
    gboolean is_full = layout->keys->len == 1 && key_type(layout, 0)->kind <= META_BIGINT &&
                       !least->is_null &&
                       (MetaInt128)greatest->integer - least->integer + 1 == file->row_count;
    return from_least == 0 || to_greatest == 0 || (is_full && from_least > 0 && to_greatest < 0);
}

MetaKeyMeeting meta_files_meet(const MetaDataFile *a, const MetaDataFile *b)
{
    const MetaLayout *layout = a->layout;
    gsize width = layout->keys->len;
    g_autofree MetaValue *a_least = g_new(MetaValue, 4 * width + 1);
    MetaValue *a_greatest = a_least + width;
    MetaValue *b_least = a_greatest + width;
    MetaValue *b_greatest = b_least + width;
    if (!have_same_key_types(layout, b->layout) || !meta_file_key(a, META_LEAST_KEY, a_least) ||
        !meta_file_key(a, META_GREATEST_KEY, a_greatest) || !meta_file_key(b, META_LEAST_KEY, b_least) ||
        !meta_file_key(b, META_GREATEST_KEY, b_greatest) ||
        meta_keys_compare(layout, a_greatest, b_least) < 0 ||
        meta_keys_compare(layout, b_greatest, a_least) < 0)
        return META_KEYS_APART;
    return has_key(a, a_least, a_greatest, b_least) || has_key(a, a_least, a_greatest, b_greatest) ||
                   has_key(b, b_least, b_greatest, a_least) || has_key(b, b_least, b_greatest, a_greatest)
               ? META_KEYS_MEET
               : META_KEYS_MAY_MEET;
}

guint meta_files_bucket_end(const GArray *files, guint first)
{
    const MetaDataFile *all = &g_array_index(files, MetaDataFile, 0);
    guint end = first;
    while (end < files->len && all[end].partition == all[first].partition &&
           all[end].bucket == all[first].bucket)
        end++;
    return end;
}

char *meta_file_finding_path(const MetaDataFile *file)
{
    return file->external_path != NULL ? g_strdup(file->external_path) : meta_data_file_path(file);
}
