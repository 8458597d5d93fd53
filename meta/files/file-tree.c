#include "meta/files/file-tree.h"

#include "meta/base/out.h"
#include "meta/base/parallel.h"
#include "meta/manifest/resolver.h"

typedef struct {
    const char *name;
    const MetaManifestRef *manifest;
    MetaEntryPosition position;
} File;

typedef struct {
    GPtrArray *children; /* the names of its directories; NULL if it has none */
    GArray *files;       /* File; NULL if it has none */
} Directory;

struct MetaFileTree {
    MetaTable *table;
    MetaManifests manifests;
    GHashTable *directories; /* by path */
    GStringChunk *strings;
    gsize cost;
};

/* The structs, arrays and hash slot of a directory. */
#define DIRECTORY_COST 160

static void directory_free(gpointer data)
{
    Directory *directory = data;
    g_clear_pointer(&directory->children, g_ptr_array_unref);
    g_clear_pointer(&directory->files, g_array_unref);
    g_free(directory);
}

static Directory *ensure_directory(MetaFileTree *tree, const char *path)
{
    Directory *directory = g_hash_table_lookup(tree->directories, path);
    if (directory != NULL)
        return directory;
    char *kept = g_string_chunk_insert(tree->strings, path);
    directory = g_new0(Directory, 1);
    g_hash_table_insert(tree->directories, kept, directory);
    tree->cost += DIRECTORY_COST + strlen(path);
    if (*path != '\0') {
        char *slash = strrchr(kept, '/');
        g_autofree char *parent_path = g_strndup(kept, slash != NULL ? slash - kept : 0);
        Directory *parent = ensure_directory(tree, parent_path);
        parent->children = parent->children != NULL ? parent->children : g_ptr_array_new();
        g_ptr_array_add(parent->children, slash != NULL ? slash + 1 : kept);
    }
    return directory;
}

typedef struct {
    MetaFileTree *tree;
    MetaSnapshot *snapshot;
    MetaSchema *schema;
    MetaReservation *reservation;
    gsize file_count;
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
    g_array_append_vals(worker->files, &(File){NULL, entry->manifest, entry->position}, 1);
    return TRUE;
}

static gboolean worker_flush(gpointer user, GError **error)
{
    Worker *worker = user;
    Building *building = worker->building;
    MetaFileTree *tree = building->tree;
    char *path = worker->paths->str;
    for (guint i = 0; i < worker->files->len; i++) {
        char *name = strrchr(path, '/');
        *name++ = '\0';
        Directory *directory = ensure_directory(tree, path);
        File *file = &g_array_index(worker->files, File, i);
        file->name = g_string_chunk_insert(tree->strings, name);
        directory->files =
            directory->files != NULL ? directory->files : g_array_new(FALSE, FALSE, sizeof(File));
        g_array_append_vals(directory->files, file, 1);
        tree->cost += sizeof *file * 3 / 2 + strlen(name);
        path = name + strlen(name) + 1;
    }
    building->file_count += worker->files->len;
    g_string_truncate(worker->paths, 0);
    g_array_set_size(worker->files, 0);
    return meta_reservation_resize(building->reservation, tree->cost, building->file_count, error);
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

/* For an array of names, and for one of File, which starts with its name. */
static int compare_names(gconstpointer a, gconstpointer b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static gboolean sort_directory(gsize index, gpointer directories, GError **error G_GNUC_UNUSED)
{
    const Directory *directory = ((GPtrArray *)directories)->pdata[index];
    if (directory->children != NULL)
        g_ptr_array_sort(directory->children, compare_names);
    if (directory->files != NULL)
        g_array_sort(directory->files, compare_names);
    return TRUE;
}

static void collect_directory(gpointer path G_GNUC_UNUSED, gpointer directory, gpointer directories)
{
    g_ptr_array_add(directories, directory);
}

static gpointer load_tree(gpointer user, gsize *cost, GError **error)
{
    static const MetaVisitor visitor = {worker_new, worker_visit, worker_flush, worker_free};
    MetaSnapshot *snapshot = user;
    g_autoptr(MetaSchema) schema = meta_schema_load(snapshot->branch, snapshot->schema_id, error);
    g_autoptr(MetaFileTree) tree = g_atomic_rc_box_new(MetaFileTree);
    *tree =
        (MetaFileTree){.table = g_atomic_rc_box_acquire(snapshot->branch->table),
                       .directories = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, directory_free),
                       .strings = g_string_chunk_new(1 << 14)};
    g_auto(MetaReservation) reservation = {.cache = tree->table->config->cache};
    ensure_directory(tree, "");
    if (schema == NULL || !meta_manifests_load(&tree->manifests, snapshot, error) ||
        !meta_manifests_scan_live(tree->table, tree->manifests.refs, &visitor,
                                  &(Building){tree, snapshot, schema, &reservation, 0}, error))
        return NULL;

    g_autoptr(GPtrArray) directories = g_ptr_array_new();
    g_hash_table_foreach(tree->directories, collect_directory, directories);
    *cost = tree->cost + (1 << 14) + tree->manifests.refs->len * 2 * sizeof(MetaManifestRef);
    return meta_parallel_for(directories->len, meta_core_count(), sort_directory, directories, error)
               ? g_steal_pointer(&tree)
               : NULL;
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
    g_hash_table_unref(tree->directories);
    g_string_chunk_free(tree->strings);
}

void meta_file_tree_unref(MetaFileTree *tree)
{
    g_atomic_rc_box_release_full(tree, tree_clear);
}

gboolean meta_file_tree_has_directory(const MetaFileTree *tree, const char *path)
{
    return g_hash_table_contains(tree->directories, path);
}

static const File *find_file(const MetaFileTree *tree, const char *path)
{
    const char *slash = strrchr(path, '/');
    g_autofree char *parent = slash != NULL ? g_strndup(path, slash - path) : NULL;
    const Directory *directory = parent != NULL ? g_hash_table_lookup(tree->directories, parent) : NULL;
    if (directory == NULL || directory->files == NULL)
        return NULL;
    return bsearch(&(File){.name = slash + 1}, directory->files->data, directory->files->len, sizeof(File),
                   compare_names);
}

gboolean meta_file_tree_has_file(const MetaFileTree *tree, const char *path)
{
    return find_file(tree, path) != NULL;
}

void meta_file_tree_list_directories(const MetaFileTree *tree, const char *path, MetaNameSink *names)
{
    const Directory *directory = g_hash_table_lookup(tree->directories, path);
    for (guint i = 0; directory != NULL && directory->children != NULL && i < directory->children->len; i++)
        names->add(names, directory->children->pdata[i]);
}

void meta_file_tree_list_files(const MetaFileTree *tree, const char *path, MetaNameSink *names)
{
    const Directory *directory = g_hash_table_lookup(tree->directories, path);
    for (guint i = 0; directory != NULL && directory->files != NULL && i < directory->files->len; i++) {
        const File *file = &g_array_index(directory->files, File, i);
        /* A damaged table can have a file twice; a directory cannot. */
        if (i == 0 || compare_names(file - 1, file) != 0)
            names->add(names, file->name);
    }
}

gboolean meta_file_tree_visit(const MetaFileTree *tree, const char *path, MetaEntryFunc visit, gpointer user,
                              GError **error)
{
    const File *file = find_file(tree, path);
    return file != NULL
               ? meta_manifest_visit_at(tree->table, file->manifest, file->position, visit, user, error)
               : meta_fail_errno(error, ENOENT, path);
}
