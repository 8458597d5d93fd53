#include "meta/rows/merge/sections.h"

enum { LEAST, GREATEST };

/* A value that cannot be read sets `error`, if that is the first, and counts as null. */
static MetaValue key_value(const MetaDataFile *file, int end, guint index, GError **error)
{
    const GArray *keys = file->layout->keys;
    MetaRow row;
    MetaValue value = {.is_null = TRUE};
    GError **first_error = error != NULL && *error == NULL ? error : NULL;
    if (meta_row_open(&row, file->keys[end], keys->len, end == LEAST ? "_MIN_KEY" : "_MAX_KEY",
                      first_error) &&
        meta_row_get(&row, index, &g_array_index(keys, MetaColumn, index).written->type, &value, first_error))
        return value;
    g_prefix_error(first_error, "the manifest entry of %s: ", file->name);
    return (MetaValue){.is_null = TRUE};
}

static int compare_keys(const MetaDataFile *a, int a_end, const MetaDataFile *b, int b_end)
{
    int order = 0;
    for (guint i = 0; order == 0 && i < a->layout->keys->len; i++) {
        MetaValue left = key_value(a, a_end, i, NULL);
        MetaValue right = key_value(b, b_end, i, NULL);
        order =
            meta_value_compare(&g_array_index(a->layout->keys, MetaColumn, i).written->type, &left, &right);
    }
    return order;
}

static int compare_sources(gconstpointer left, gconstpointer right, gpointer unused G_GNUC_UNUSED)
{
    const MetaDataFile *a = ((const MetaSource *)left)->file;
    const MetaDataFile *b = ((const MetaSource *)right)->file;
    int order = compare_keys(a, LEAST, b, LEAST);
    return order != 0 ? order : compare_keys(a, GREATEST, b, GREATEST);
}

gboolean meta_sections_find(MetaSource *sources, guint count, GArray *sizes, GError **error)
{
    GError *failure = NULL;
    for (guint i = 0; i < count; i++) {
        for (guint key = 0; key < sources[i].file->layout->keys->len; key++) {
            key_value(sources[i].file, LEAST, key, &failure);
            key_value(sources[i].file, GREATEST, key, &failure);
        }
    }
    if (failure != NULL)
        return meta_pass_on(&failure, error);

    g_qsort_with_data(sources, (int)count, sizeof *sources, compare_sources, NULL);
    const MetaDataFile *furthest = NULL;
    for (guint i = 0; i < count; i++) {
        const MetaDataFile *file = sources[i].file;
        if (furthest == NULL || compare_keys(file, LEAST, furthest, GREATEST) > 0)
            g_array_append_vals(sizes, &(guint){0}, 1);
        if (furthest == NULL || compare_keys(file, GREATEST, furthest, GREATEST) > 0)
            furthest = file;
        g_array_index(sizes, guint, sizes->len - 1)++;
    }
    return TRUE;
}

static int compare_ends(gconstpointer left, gconstpointer right, gpointer unused G_GNUC_UNUSED)
{
    return compare_keys(((const MetaSource *)left)->file, GREATEST, ((const MetaSource *)right)->file,
                        GREATEST);
}

guint meta_section_runs(const MetaSource *sources, guint count, guint *runs)
{
    g_autoptr(GSequence) lasts = g_sequence_new(NULL); /* the last source of each run, by its greatest key */
    guint run_count = 0;
    for (guint i = 0; i < count; i++) {
        GSequenceIter *first = g_sequence_get_begin_iter(lasts);
        const MetaSource *earliest = i > 0 ? g_sequence_get(first) : NULL;
        gboolean follows =
            earliest != NULL && compare_keys(sources[i].file, LEAST, earliest->file, GREATEST) > 0;
        runs[i] = follows ? runs[earliest - sources] : run_count++;
        if (follows)
            g_sequence_remove(first);
        g_sequence_insert_sorted(lasts, (gpointer)&sources[i], compare_ends, NULL);
    }
    return run_count;
}
