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

gboolean meta_selection_init_empty(MetaSelection *selection, gint64 row_count, GError **error)
{
    if (row_count > MAX_ROWS)
        return meta_fail(error, ENOTSUP,
                         "a file with deleted or merged rows is over the limit of %" G_GINT64_FORMAT " rows",
                         MAX_ROWS);
    *selection = (MetaSelection){row_count, g_new0(guint64, row_count / 64 + 1)};
    return TRUE;
}

void meta_selection_add_range(MetaSelection *selection, gint64 first, gint64 end)
{
    for (gint64 row = first, taken = 0; row < end; row += taken) {
        taken = MIN(64 - row % 64, end - row);
        selection->bits[row / 64] |= G_MAXUINT64 >> (64 - taken) << row % 64;
    }
}

const MetaSource *meta_unit_vector_source(const MetaUnit *unit)
{
    for (guint i = 0; i < unit->source_count; i++)
        if (unit->sources[i].deletions != NULL)
            return &unit->sources[i];
    return NULL;
}

gboolean meta_source_read_vector(const MetaSource *source, MetaTable *table, MetaDeletionVector **vector,
                                 GError **error)
{
    const MetaDeletionRef *ref = source->deletions;
    *vector = NULL;
    if (ref == NULL)
        return TRUE;
    g_autoptr(MetaFile) index = meta_table_open_file(table, ref->path, ref->external_path, error);
    g_autoptr(MetaDeletionVector) read = index != NULL ? meta_deletion_vector_read(index, ref, error) : NULL;
    if (read == NULL)
        return FALSE;
    if (meta_deletion_vector_last(read) >= source->file->row_count) {
        meta_damaged(error, "it deletes row %" G_GINT64_FORMAT " of %s, which has %" G_GINT64_FORMAT " rows",
                     meta_deletion_vector_last(read), source->file->name, source->file->row_count);
        return meta_blame(error, index->path);
    }
    *vector = g_steal_pointer(&read);
    return TRUE;
}

gboolean meta_selection_load(MetaSelection *selection, MetaTable *table, const MetaSource *source,
                             GError **error)
{
    gint64 row_count = source->file->row_count;
    *selection = (MetaSelection){row_count, NULL};
    g_autoptr(MetaDeletionVector) vector = NULL;
    if (!meta_source_read_vector(source, table, &vector, error))
        return FALSE;
    if (vector == NULL)
        return TRUE;
    if (!meta_selection_init_empty(selection, row_count, error))
        return FALSE;
    meta_selection_add_range(selection, 0, row_count);
    meta_deletion_vector_apply(vector, 0, row_count, selection->bits);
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
