#include "meta/deletion/vector.h"

typedef struct {
    MetaSlice partition;
    gint64 bucket;
    MetaSlice data_file;
    MetaDeletionRef ref;
} Deletion;

struct MetaDeletions {
    MetaRecords *manifest; /* holds the names; NULL if the snapshot has no index manifest */
    GHashTable *by_file;   /* a set of Deletion */
    GStringChunk *paths;
};

static guint deletion_hash(gconstpointer deletion)
{
    return meta_slice_key_hash(&((const Deletion *)deletion)->data_file);
}

static gboolean deletion_equal(gconstpointer left, gconstpointer right)
{
    const Deletion *a = left;
    const Deletion *b = right;
    return meta_slice_equal(a->partition, b->partition) && a->bucket == b->bucket &&
           meta_slice_equal(a->data_file, b->data_file);
}

static gboolean add_index_file(MetaDeletions *deletions, MetaResolver *resolver, const MetaSchema *schema,
                               const MetaIndexEntry *entry, GError **error)
{
    g_autoptr(GString) path = g_string_new(NULL);
    if (meta_resolver_partition(resolver, entry->partition, error) == NULL ||
        !meta_index_path(resolver, schema, entry, path, error))
        return FALSE;
    g_autofree char *external = meta_slice_dup(entry->external_path);
    const char *kept_path = g_string_chunk_insert(deletions->paths, path->str);
    const char *kept_external = external != NULL ? g_string_chunk_insert(deletions->paths, external) : NULL;
    MetaVectorRange range;
    for (MetaArrayIter iter = meta_array_iter(&entry->vectors); meta_array_next(&iter, &range);) {
        Deletion *deletion = g_new(Deletion, 1);
        MetaDeletionRef ref = {kept_path, kept_external, range.offset, range.length, range.cardinality};
        *deletion = (Deletion){entry->partition, entry->bucket, range.data_file, ref};
        if (!g_hash_table_add(deletions->by_file, deletion))
            return meta_damaged(error, "%.*s has two deletion vectors", META_SLICE_FORMAT(range.data_file));
    }
    return TRUE;
}

MetaDeletions *meta_deletions_load(const MetaSnapshot *snapshot, MetaSchema *schema, GError **error)
{
    g_autoptr(MetaDeletions) deletions = g_atomic_rc_box_new(MetaDeletions);
    *deletions = (MetaDeletions){NULL, g_hash_table_new_full(deletion_hash, deletion_equal, g_free, NULL),
                                 g_string_chunk_new(1 << 12)};
    if (snapshot->index_manifest == NULL)
        return g_steal_pointer(&deletions);
    deletions->manifest = meta_index_manifest_load(snapshot->branch->table, snapshot->index_manifest, error);
    if (deletions->manifest == NULL)
        return NULL;
    g_autoptr(MetaResolver) resolver = meta_resolver_new(snapshot->branch, schema, META_RESOLVE_STREAMING);
    for (guint i = 0; i < deletions->manifest->rows->len; i++) {
        const MetaIndexEntry *entry = &g_array_index(deletions->manifest->rows, MetaIndexEntry, i);
        if (entry->kind == META_ADD &&
            meta_slice_equal(entry->index_type, meta_slice_of_string(META_DELETION_VECTORS)) &&
            !add_index_file(deletions, resolver, schema, entry, error)) {
            g_autofree char *path = meta_manifest_path(snapshot->index_manifest);
            meta_blame(error, path);
            return NULL;
        }
    }
    return g_steal_pointer(&deletions);
}

static void deletions_clear(gpointer data)
{
    MetaDeletions *deletions = data;
    g_hash_table_unref(deletions->by_file);
    g_clear_pointer(&deletions->manifest, meta_records_unref);
    g_string_chunk_free(deletions->paths);
}

void meta_deletions_unref(MetaDeletions *deletions)
{
    g_atomic_rc_box_release_full(deletions, deletions_clear);
}

const MetaDeletionRef *meta_deletions_find(const MetaDeletions *deletions, const MetaDataFile *file)
{
    Deletion key = {file->partition->row, file->bucket, meta_slice_of_string(file->name), {0}};
    const Deletion *found = g_hash_table_lookup(deletions->by_file, &key);
    return found != NULL ? &found->ref : NULL;
}
