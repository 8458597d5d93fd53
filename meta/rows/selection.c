#include "meta/rows/selection.h"

/* A selection of this many takes 512 MB, so a damaged count costs no more than that. */
#define MAX_ROWS (G_GINT64_CONSTANT(1) << 32)

static void selection_clear(gpointer selection)
{
    g_free(((MetaSelection *)selection)->bits);
}

GArray *meta_selections_new(guint count)
{
    GArray *selections = g_array_new(FALSE, TRUE, sizeof(MetaSelection));
    g_array_set_clear_func(selections, selection_clear);
    return g_array_set_size(selections, count);
}

gboolean meta_selection_copy(MetaSelection *copy, const MetaSelection *selection, GError **error)
{
    if (selection->row_count > MAX_ROWS)
        return meta_fail(error, ENOTSUP,
                         "a file with deleted or merged rows is over the limit of %" G_GINT64_FORMAT " rows",
                         MAX_ROWS);
    gsize size = (selection->row_count / 64 + 1) * sizeof(guint64);
    *copy =
        (MetaSelection){selection->row_count, selection->bits != NULL ? g_memdup2(selection->bits, size)
                                                                      : memset(g_malloc(size), 0xff, size)};
    return TRUE;
}

gboolean meta_selection_load(MetaSelection *selection, MetaTable *table, const MetaSource *source,
                             GError **error)
{
    const MetaDeletionRef *ref = source->deletions;
    MetaSelection all = {source->file->row_count, NULL};
    *selection = all;
    if (ref == NULL)
        return TRUE;
    g_autoptr(MetaFile) index = meta_table_open_file(table, ref->path, ref->external_path, error);
    g_autoptr(MetaDeletionVector) vector =
        index != NULL ? meta_deletion_vector_read(index, ref, error) : NULL;
    if (vector == NULL)
        return FALSE;
    if (meta_deletion_vector_last(vector) >= all.row_count) {
        meta_damaged(error, "it deletes row %" G_GINT64_FORMAT " of %s, which has %" G_GINT64_FORMAT " rows",
                     meta_deletion_vector_last(vector), source->file->name, all.row_count);
        return meta_blame(error, index->path);
    }
    if (!meta_selection_copy(selection, &all, error))
        return FALSE;
    meta_deletion_vector_apply(vector, 0, all.row_count, selection->bits);
    return TRUE;
}

gint64 meta_selection_count(const MetaSelection *selection, gint64 first, gint64 end)
{
    if (selection->bits == NULL)
        return end - first;
    const guint64 *bits = selection->bits;
    gint64 count = 0;
    for (gint64 word = first / 64; word < end / 64; word++)
        count += __builtin_popcountll(bits[word]);
    return count - __builtin_popcountll(bits[first / 64] & ((G_GUINT64_CONSTANT(1) << first % 64) - 1)) +
           __builtin_popcountll(bits[end / 64] & ((G_GUINT64_CONSTANT(1) << end % 64) - 1));
}
