/* The steps of the walk that follow index manifests, statistics and blob references to what they name. */
#include "meta/audit/blob-refs.h"
#include "meta/audit/walk-steps.h"
#include "meta/base/name.h"
#include "meta/base/parallel.h"
#include "meta/statistics/statistics.h"

/* Called on several threads, without the lock. A failure becomes a fault of `source`. */
typedef gboolean (*FollowFunc)(MetaWalk *walk, const MetaWalkFile *source, GError **error);

typedef struct {
    MetaWalk *walk;
    GArray *sources; /* copies of MetaWalkFile, since the map moves as it grows */
    FollowFunc follow;
} Step;

static gboolean follow_one(gsize index, gpointer user, GError **error G_GNUC_UNUSED)
{
    const Step *step = user;
    const MetaWalkFile *source = &g_array_index(step->sources, MetaWalkFile, index);
    g_autoptr(GError) failure = NULL;
    if (!step->follow(step->walk, source, &failure)) {
        meta_blame(&failure, source->file.path);
        g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&step->walk->lock);
        meta_walk_fault(step->walk, source->file.kind, source->file.path, failure, source->dependents);
    }
    step->walk->options.progress->done++;
    return TRUE;
}

static gboolean follow_all(MetaWalk *walk, MetaFileKind kind, FollowFunc follow, GError **error)
{
    g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(MetaWalkFile));
    for (guint i = 0; i < meta_packed_map_count(&walk->files); i++) {
        const MetaWalkFile *named = meta_packed_map_at(&walk->files, MetaWalkFile, i);
        if (named->file.kind == kind && !meta_set_is_empty(named->holders))
            g_array_append_vals(sources, named, 1);
    }
    meta_progress_begin(walk->options.progress, sources->len, "files");
    return meta_parallel_for(sources->len, meta_storage_parallelism(walk->table->storage), follow_one,
                             &(Step){walk, sources, follow}, error);
}

static gboolean follow_index_manifest(MetaWalk *walk, const MetaWalkFile *source, GError **error)
{
    g_autoptr(MetaRecords) records =
        meta_index_manifest_load(walk->table, meta_path_name(source->file.path), error);
    g_autoptr(MetaSchema) schema = records != NULL ? meta_walk_schema(walk, source->holders) : NULL;
    if (schema == NULL)
        return records != NULL;
    g_autoptr(MetaResolver) resolver =
        meta_resolver_new(meta_walk_last_branch(walk, source->holders), schema, META_RESOLVE_STREAMING);
    g_autoptr(GString) path = g_string_new(NULL);
    for (guint i = 0; i < records->rows->len; i++) {
        const MetaIndexEntry *entry = &g_array_index(records->rows, MetaIndexEntry, i);
        if (entry->kind != META_ADD)
            continue;
        if (!meta_index_path(resolver, schema, entry, path, error))
            return FALSE;
        if (!meta_walk_wants(walk, path->str))
            continue;
        g_autofree char *external = meta_slice_dup(entry->external_path);
        g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&walk->lock);
        const MetaWalkFile *named =
            meta_walk_name(walk, &(MetaNamedFile){META_FILE_INDEX, path->str, external, entry->file_size},
                           source->holders, source->dependents);
        if (walk->options.visit_index != NULL)
            walk->options.visit_index(walk->options.user, walk, entry, &named->file, source->dependents);
    }
    return TRUE;
}

gboolean meta_walk_read_indexes(MetaWalk *walk, GError **error)
{
    return follow_all(walk, META_FILE_INDEX_MANIFEST, follow_index_manifest, error);
}

static gboolean follow_statistics(MetaWalk *walk, const MetaWalkFile *source, GError **error)
{
    g_autoptr(MetaStatistics) statistics =
        meta_statistics_load(walk->table, meta_path_name(source->file.path), error);
    if (statistics == NULL)
        return FALSE;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&walk->lock);
    if (statistics->schema_id != META_ABSENT)
        meta_walk_name_schema(walk, statistics->schema_id, source->holders, FALSE);
    for (guint i = 0; i < statistics->blobs->len; i++) {
        g_autofree char *path = meta_statistics_path(g_array_index(statistics->blobs, MetaBlob, i).sidecar);
        meta_walk_name(walk, &(MetaNamedFile){META_FILE_SIDECAR, path, NULL, META_ABSENT}, source->holders,
                       source->dependents);
    }
    return TRUE;
}

gboolean meta_walk_read_statistics(MetaWalk *walk, GError **error)
{
    return follow_all(walk, META_FILE_STATISTICS, follow_statistics, error);
}

static gboolean follow_blob_refs(MetaWalk *walk, const MetaWalkFile *source, GError **error)
{
    /* The packs of an external file that may not be read are external too. */
    g_autofree char *inner = NULL;
    g_autoptr(MetaStorage) storage = meta_walk_locate(walk, &source->file, &inner, NULL);
    if (storage == NULL)
        return TRUE;
    g_autoptr(MetaFile) file = meta_storage_open(storage, inner, error);
    g_auto(GStrv) uris = file != NULL ? meta_blob_refs_read(file, error) : NULL;
    if (uris == NULL)
        return FALSE;
    g_autofree char *directory = g_path_get_dirname(source->file.path);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&walk->lock);
    for (char **uri = uris; *uri != NULL; uri++) {
        g_autofree char *path = meta_path_join(directory, meta_path_name(*uri));
        meta_walk_name(walk, &(MetaNamedFile){META_FILE_BLOB_PACK, path, *uri, META_ABSENT}, source->holders,
                       source->dependents);
    }
    return TRUE;
}

gboolean meta_walk_read_blob_refs(MetaWalk *walk, GError **error)
{
    /* The entries named them before it was known who holds them. */
    for (guint i = 0; i < meta_packed_map_count(&walk->files); i++) {
        MetaWalkFile *named = meta_packed_map_at(&walk->files, MetaWalkFile, i);
        if (named->file.kind != META_FILE_EXTRA)
            continue;
        named->holders = meta_walk_find(walk, &named->file)->holders;
        named->dependents = meta_set_minus(walk->pool, named->holders,
                                           meta_set_or(walk->pool, walk->changelogs, walk->lost_deletes));
    }
    return follow_all(walk, META_FILE_EXTRA, follow_blob_refs, error);
}
