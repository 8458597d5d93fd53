#include "meta/files/file-tree.h"

#include "meta/base/out.h"
#include "meta/manifest/resolver.h"

/* A file's value in the index. */
typedef struct {
    const MetaManifestRef *manifest;
    MetaEntryPosition position;
} File;

typedef struct {
    MetaFileTree *tree;
    MetaSnapshot *snapshot;
    MetaSchema *schema;
} Building;

typedef struct {
    Building *building;
    MetaResolver *resolver;
    GString *path;
    GString *paths; /* of `files`, each ending with a NUL */
    GArray *files;
} Worker;

static gpointer worker_new(gpointer user)
{
    Building *building = user;
    Worker worker = {building,
                     meta_resolver_new(building->snapshot->branch, building->schema, META_RESOLVE_STREAMING),
                     g_string_new(NULL), g_string_new(NULL), g_array_new(FALSE, FALSE, sizeof(File))};
    return g_memdup2(&worker, sizeof worker);
}

static gboolean worker_visit(gpointer user, const MetaEntry *entry, GError **error)
{
    Worker *worker = user;
    if (!meta_resolver_entry_path(worker->resolver, entry, worker->path, error))
        return FALSE;
    meta_out_append(worker->paths, worker->path->str, worker->path->len + 1);
    g_array_append_vals(worker->files, &(File){entry->manifest, entry->position}, 1);
    return TRUE;
}

static gboolean worker_flush(gpointer user, GError **error)
{
    Worker *worker = user;
    const char *path = worker->paths->str;
    for (guint i = 0; i < worker->files->len; i++, path += strlen(path) + 1)
        if (!meta_path_index_add(worker->building->tree->paths, path, &g_array_index(worker->files, File, i),
                                 error))
            return FALSE;
    g_string_truncate(worker->paths, 0);
    g_array_set_size(worker->files, 0);
    return TRUE;
}

static void worker_free(gpointer user)
{
    Worker *worker = user;
    meta_resolver_free(worker->resolver);
    g_string_free(worker->path, TRUE);
    g_string_free(worker->paths, TRUE);
    g_array_unref(worker->files);
    g_free(worker);
}

static gpointer load_tree(gpointer user, gsize *cost, GError **error)
{
    static const MetaVisitor visitor = {worker_new, worker_visit, worker_flush, worker_free};
    MetaSnapshot *snapshot = user;
    g_autoptr(MetaSchema) schema = meta_schema_load(snapshot->branch, snapshot->schema_id, error);
    g_autoptr(MetaFileTree) tree = g_atomic_rc_box_new(MetaFileTree);
    MetaTable *table = snapshot->branch->table;
    *tree = (MetaFileTree){.paths = meta_path_index_new(table->config->cache, sizeof(File)),
                           .table = g_atomic_rc_box_acquire(table)};
    if (schema == NULL || !meta_manifests_load(&tree->manifests, snapshot, error) ||
        !meta_manifests_scan_live(table, tree->manifests.refs, &visitor, &(Building){tree, snapshot, schema},
                                  error))
        return NULL;
    *cost = (gsize)tree->manifests.refs->len * 2 * sizeof(MetaManifestRef);
    return meta_path_index_finish(tree->paths, cost, error) ? g_steal_pointer(&tree) : NULL;
}

MetaFileTree *meta_file_tree_load(MetaSnapshot *snapshot, GError **error)
{
    static const MetaCacheKind kind = {load_tree, (GDestroyNotify)meta_file_tree_unref};
    return meta_snapshot_cached(snapshot, &kind, error);
}

static void tree_clear(gpointer data)
{
    MetaFileTree *tree = data;
    meta_table_unref(tree->table);
    meta_manifests_clear(&tree->manifests);
    meta_path_index_free(tree->paths);
}

void meta_file_tree_unref(MetaFileTree *tree)
{
    g_atomic_rc_box_release_full(tree, tree_clear);
}

gboolean meta_file_tree_visit(const MetaFileTree *tree, const char *path, MetaEntryFunc visit, gpointer user,
                              GError **error)
{
    File file;
    return meta_path_index_find(tree->paths, META_INDEXED_FILE, path, &file, error) &&
           meta_manifest_visit_at(tree->table, file.manifest, file.position, visit, user, error);
}
