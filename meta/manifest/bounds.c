#include "meta/manifest/bounds.h"

static gboolean open_bound(MetaRow *row, MetaSlice stored, gsize arity, const char *what, GError **error)
{
    return meta_row_open(row, stored, meta_row_arity(stored) > 0 ? arity : 0, what, error);
}

gboolean meta_bounds_open(MetaBoundsIter *iter, const MetaStats *stats, gsize arity, const char *what,
                          GError **error)
{
    iter->null_counts = meta_array_iter(&stats->null_counts);
    iter->next = 0;
    if (!open_bound(&iter->min, stats->min, arity, what, error) ||
        !open_bound(&iter->max, stats->max, arity, what, error))
        return FALSE;
    return stats->null_counts.count == 0 || stats->null_counts.count == arity ||
           meta_damaged(error, "%s has %zu null counts, but the schema gives it %zu", what,
                        stats->null_counts.count, arity);
}

gboolean meta_bounds_next(MetaBoundsIter *iter, const MetaType *type, MetaBounds *bounds, GError **error)
{
    gsize index = iter->next++;
    bounds->min.is_null = bounds->max.is_null = TRUE;
    if (!meta_array_next(&iter->null_counts, &bounds->null_count))
        bounds->null_count = META_ABSENT;
    /*
     * Parquet's footer has no figures for a row group with values of kilobytes. Paimon has stored that as a
     * count of -1, beside the bounds of the other row groups.
     */
    gboolean skipped = type == NULL || bounds->null_count == -1;
    bounds->null_count = skipped ? META_ABSENT : bounds->null_count;
    return skipped ||
           ((index >= iter->min.arity || meta_row_get(&iter->min, index, type, &bounds->min, error)) &&
            (index >= iter->max.arity || meta_row_get(&iter->max, index, type, &bounds->max, error)));
}
