/* Recomputing an index file under its own name, where the result is just what its entry records. */
#include "meta/base/name.h"
#include "meta/repair/ledger.h"
#include "meta/repair/vectors.h"

/* What is recomputed is never more than what was deleted, so an equal count proves an equal vector. */
static GBytes *recompute_vectors(const MetaMender *mender, const MetaSnapshot *snapshot, MetaSchema *schema,
                                 const MetaIndexEntry *entry, const GPtrArray *live, GError **error)
{
    g_autoptr(GHashTable) vectors =
        meta_vectors_recompute(mender, snapshot, schema, meta_bucket_of(entry), live, &(gboolean){FALSE});
    g_autoptr(GString) file = g_string_new(NULL);
    meta_vectors_read(snapshot->branch, schema, entry, vectors, NULL);
    MetaVectorRange range;
    for (MetaArrayIter iter = meta_array_iter(&entry->vectors); meta_array_next(&iter, &range);) {
        g_autofree char *name = meta_slice_dup(range.data_file);
        MetaPositions *positions = name != NULL ? g_hash_table_lookup(vectors, name) : NULL;
        MetaVectorRange found = positions != NULL
                                    ? meta_vectors_append(file, range.data_file, positions, schema)
                                    : (MetaVectorRange){0};
        if (found.cardinality != range.cardinality) {
            meta_unproved(error, "the other files do not show every deleted row");
            return NULL;
        }
        if (found.offset != range.offset || found.length != range.length)
            return NULL;
    }
    return g_string_free_to_bytes(g_steal_pointer(&file));
}

static gboolean recompute(MetaMender *mender, const MetaFinding *finding, const MetaNamedFile *file,
                          GError **error)
{
    g_autoptr(MetaSnapshot) snapshot = meta_mender_load(mender, meta_set_next(finding->roots, 0));
    g_autoptr(MetaSchema) schema =
        snapshot != NULL ? meta_schema_load(snapshot->branch, snapshot->schema_id, error) : NULL;
    g_autoptr(MetaRecords) index =
        schema != NULL ? meta_index_manifest_load(mender->walk->table, snapshot->index_manifest, error)
                       : NULL;
    const MetaIndexEntry *entry = NULL;
    for (guint i = 0; index != NULL && i < index->rows->len; i++)
        if (g_str_equal(g_array_index(index->rows, MetaIndexEntry, i).name, meta_path_name(file->path)))
            entry = &g_array_index(index->rows, MetaIndexEntry, i);
    if (entry == NULL ||
        (!meta_index_is(entry, META_HASH_INDEX) && !meta_index_is(entry, META_DELETION_VECTORS)))
        return FALSE;

    g_auto(MetaManifests) manifests = {0};
    g_autoptr(MetaLedger) ledger = meta_ledger_new_filtered(meta_bucket_admits, &meta_bucket_of(entry));
    g_autoptr(GPtrArray) live = g_ptr_array_new();
    if (!meta_manifests_load(&manifests, snapshot, error) ||
        !meta_ledger_enter(ledger, mender->walk->table, manifests.refs, 1, error))
        return FALSE;
    for (guint i = 0; i < meta_ledger_size(ledger); i++)
        if (meta_ledger_line(ledger, i)->count > 0)
            g_ptr_array_add(live, meta_ledger_line(ledger, i)->entry);
    g_autoptr(GBytes) bytes = meta_index_is(entry, META_HASH_INDEX)
                                  ? meta_hash_index_compute(snapshot->branch, live, error)
                                  : recompute_vectors(mender, snapshot, schema, entry, live, error);
    if (bytes == NULL || (gint64)g_bytes_get_size(bytes) != entry->file_size)
        return FALSE;
    meta_overlay_put(mender->plan->overlay, file->path, bytes);
    meta_plan_step(mender->plan, "recompute-index", file->path,
                   "%s; the bucket's files give just the recorded counts", finding->message);
    return TRUE;
}

gboolean meta_mend_indexes(MetaMender *mender, GError **error)
{
    return meta_mender_try_each(mender, META_FILE_INDEX, recompute, error);
}
