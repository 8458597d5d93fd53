#include "meta/rows/sieve-steps.h"

/* Rows of one column: a group, or a page. */
typedef struct {
    gint64 first;
    gint64 end;
    MetaColumnClaim claim;
} Stretch;

typedef struct {
    MetaSifting *sifting;
    GPtrArray *fields;    /* const MetaField *: those of the condition that the file stores */
    GPtrArray *written;   /* the file's own for each */
    GPtrArray *stretches; /* for each, a GArray of Stretch that covers the group */
} Sifter;

static gboolean has_sound_bounds(const MetaDataFile *file, const MetaType *written, const MetaType *current,
                                 const MetaColumnClaim *claim)
{
    /* Beside a NaN, Parquet's bounds are right or have the NaN. ORC's can silently miss values. */
    if (meta_type_is_real(written))
        return claim->is_tight && meta_data_file_format(file) == META_FORMAT_PARQUET;
    /* A CHAR is sorted with its padding. */
    return written->kind != META_CHAR && current->kind != META_CHAR;
}

static gboolean stretch_can_be(const MetaDataFile *file, const Stretch *stretch, const MetaType *written,
                               const MetaCondition *test, gboolean truth)
{
    const MetaColumnClaim *claim = &stretch->claim;
    if (test->kind == META_CONDITION_IS_NULL && truth)
        return claim->null_count != 0;
    if (claim->null_count == stretch->end - stretch->first)
        return FALSE;
    gboolean is_real = meta_type_is_real(written);
    if (test->kind == META_CONDITION_IS_NULL || !has_sound_bounds(file, written, &test->field->type, claim) ||
        (is_real && isnan(test->value.real)))
        return TRUE;
    MetaInt128 rank = meta_rank_of(written, &test->value);
    gboolean ranks_tie = meta_type_has_bytes(written) || meta_type_is_timestamp(written);
    MetaRelations relations = (claim->min < rank || (ranks_tie && claim->min == rank) ? META_BELOW : 0) |
                              (claim->min <= rank && rank <= claim->max ? META_EQUAL : 0) |
                              (claim->max > rank || (ranks_tie && claim->max == rank) ? META_ABOVE : 0) |
                              (is_real ? META_UNORDERED : 0);
    return (relations & meta_test_relations(test, truth)) != 0;
}

static MetaPositions *test_where(gpointer user, const MetaCondition *test, gboolean truth)
{
    const Sifter *sifter = user;
    guint column = 0;
    if (!g_ptr_array_find(sifter->fields, test->field, &column))
        return NULL;
    const MetaField *written = sifter->written->pdata[column];
    const GArray *stretches = sifter->stretches->pdata[column];
    MetaPositions *found = roaring_bitmap_create();
    for (guint i = 0; i < stretches->len; i++) {
        const Stretch *stretch = &g_array_index(stretches, Stretch, i);
        if (stretch_can_be(sifter->sifting->file, stretch, &written->type, test, truth))
            roaring_bitmap_add_range(found, stretch->first, stretch->end);
    }
    return found;
}

static void sift(Sifter *sifter, gint64 first, gint64 end)
{
    g_autoptr(MetaPositions) found = meta_condition_where(sifter->sifting->condition, test_where, sifter);
    if (found == NULL)
        return;
    g_autoptr(MetaPositions) others = meta_positions_new(first, end);
    roaring_bitmap_andnot_inplace(others, found);
    roaring_bitmap_andnot_inplace(sifter->sifting->wanted, others);
}

/* Replaces the column's one stretch with one for each page, if the page index has them. */
static gboolean divide_into_pages(MetaDataReader *reader, guint column, GArray *stretches, GError **error)
{
    const Stretch group = g_array_index(stretches, Stretch, 0);
    Stretch page = group;
    gboolean is_indexed = FALSE;
    if (!meta_data_reader_page_claim(reader, column, 0, &is_indexed, &page.claim, error))
        return FALSE;
    if (!is_indexed)
        return TRUE;
    g_autoptr(GArray) ends = g_array_new(FALSE, FALSE, sizeof(gint64));
    if (!meta_data_reader_page_starts(reader, column, ends, error))
        return FALSE;
    g_array_append_val(ends, group.end);
    g_array_set_size(stretches, 0);
    for (guint i = 0; i < ends->len; i++, page.first = page.end) {
        page.end = g_array_index(ends, gint64, i);
        if (!meta_data_reader_page_claim(reader, column, i, &is_indexed, &page.claim, error))
            return FALSE;
        page.claim.is_tight &= group.claim.is_tight;
        g_array_append_val(stretches, page);
    }
    return TRUE;
}

static gboolean sift_group(Sifter *sifter, guint group, GError **error)
{
    MetaDataReader *reader = sifter->sifting->reader;
    gint64 first = meta_data_reader_group_start(reader, group);
    gint64 end = meta_data_reader_group_start(reader, group + 1);
    if (!meta_sifting_wants(sifter->sifting, first, end))
        return TRUE;
    if (!meta_keep_going(error) ||
        !meta_data_reader_enter(reader, group, (const MetaField *const *)sifter->written->pdata,
                                sifter->written->len, error))
        return FALSE;
    for (guint i = 0; i < sifter->written->len; i++)
        g_array_append_vals(g_array_set_size(sifter->stretches->pdata[i], 0),
                            &(Stretch){first, end, reader->statistics[i].footer}, 1);
    sift(sifter, first, end);
    if (!meta_sifting_wants(sifter->sifting, first, end))
        return TRUE;
    for (guint i = 0; i < sifter->written->len; i++)
        if (!divide_into_pages(reader, i, sifter->stretches->pdata[i], error))
            return FALSE;
    sift(sifter, first, end);
    return TRUE;
}

gboolean meta_sift_by_claims(MetaSifting *sifting, GError **error)
{
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    g_autoptr(GPtrArray) fields = g_ptr_array_new();
    g_autoptr(GPtrArray) written = g_ptr_array_new();
    g_autoptr(GPtrArray) stretches = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    meta_condition_add_fields(sifting->condition, named);
    for (guint i = 0; i < named->len; i++) {
        const MetaField *stored = meta_sifting_stored_field(sifting, named->pdata[i]);
        if (stored == NULL)
            continue;
        g_ptr_array_add(fields, named->pdata[i]);
        g_ptr_array_add(written, (gpointer)stored);
        g_ptr_array_add(stretches, g_array_new(FALSE, FALSE, sizeof(Stretch)));
    }
    if (fields->len == 0 || meta_data_file_format(sifting->file) == META_FORMAT_AVRO)
        return TRUE;
    Sifter sifter = {sifting, fields, written, stretches};
    for (guint group = 0; group < meta_data_reader_group_count(sifting->reader); group++)
        if (!sift_group(&sifter, group, error))
            return FALSE;
    return TRUE;
}
