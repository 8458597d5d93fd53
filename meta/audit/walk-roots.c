/* The first step of the walk: the roots and their manifest lists. */
#include "meta/audit/walk-steps.h"
#include "meta/base/name.h"
#include "meta/base/parallel.h"
#include "meta/statistics/blob.h"

/* Roots are read in parallel, this many for each thread, and then entered in order. */
#define ROOTS_AHEAD 32

typedef struct {
    MetaSnapshot *snapshot;
    MetaRecords *lists[META_LIST_KINDS];
    GError *failures[META_LIST_KINDS];
} Reading;

typedef struct {
    MetaWalk *walk;
    guint32 first;
    Reading *readings;
} Batch;

static gboolean learn_tag_id(gsize index, gpointer user, GError **error G_GNUC_UNUSED)
{
    MetaRoot *root = meta_walk_root((MetaWalk *)user, index);
    if (root->series != META_TAGS || root->failure != NULL)
        return TRUE;
    g_autoptr(MetaSnapshot) tag =
        meta_snapshot_load_named(root->branch, META_TAGS, root->name, &root->failure);
    root->id = tag != NULL ? tag->id : META_ABSENT;
    return TRUE;
}

static int compare_roots(gconstpointer left, gconstpointer right)
{
    const MetaRoot *a = *(MetaRoot *const *)left;
    const MetaRoot *b = *(MetaRoot *const *)right;
    int order = strcmp(a->branch->directory, b->branch->directory);
    order = order != 0 ? order : META_ORDER(b->series == META_CHANGELOGS, a->series == META_CHANGELOGS);
    order = order != 0 ? order : META_ORDER(a->id, b->id);
    order = order != 0 ? order : META_ORDER(a->series, b->series);
    return order != 0 ? order : strcmp(a->path, b->path);
}

static gboolean list_roots(MetaWalk *walk, GError **error)
{
    const MetaSnapshot *only = walk->options.only_root;
    if (only != NULL) {
        g_autoptr(MetaBranch) branch = meta_branch_new(walk->table, only->branch->name);
        g_autofree char *prefix = meta_branch_path(branch, only->series, "");
        const char *name = only->path + strlen(prefix);
        walk->roots = g_ptr_array_new_with_free_func((GDestroyNotify)meta_root_free);
        g_ptr_array_add(walk->roots, meta_root_new(branch, only->series, name));
        return TRUE;
    }
    walk->roots = meta_roots_list(walk->table, error);
    if (walk->roots == NULL ||
        !meta_parallel_for(walk->roots->len, meta_storage_parallelism(walk->table->storage), learn_tag_id,
                           walk, error))
        return FALSE;
    g_ptr_array_sort(walk->roots, compare_roots);
    return TRUE;
}

static void group_by_branch(MetaWalk *walk)
{
    MetaGather changelogs = {0};
    for (guint32 first = 0, end = 0; first < walk->roots->len; first = end) {
        MetaBranch *branch = meta_walk_root(walk, first)->branch;
        MetaGather snapshots = {0};
        for (; end < walk->roots->len && meta_walk_root(walk, end)->branch == branch; end++) {
            const MetaRoot *root = meta_walk_root(walk, end);
            if (root->series != META_TAGS)
                meta_gather_add(walk->pool, root->series == META_SNAPSHOTS ? &snapshots : &changelogs, end);
        }
        MetaWalkBranch group = {branch, meta_set_of_run(first, end), meta_gather_end(walk->pool, &snapshots)};
        g_array_append_val(walk->branches, group);
    }
    walk->changelogs = meta_gather_end(walk->pool, &changelogs);
}

/*
 * A branch's first snapshot, and one that a rollback brings back, is a copy of a tag. Its changelog belonged
 * to the original, and expires with that.
 */
static gboolean may_be_copy_of_tag(const MetaWalk *walk, guint32 index)
{
    const MetaRoot *root = meta_walk_root(walk, index);
    gboolean tagged = index + 1 < walk->roots->len && meta_walk_root(walk, index + 1)->series == META_TAGS &&
                      meta_walk_root(walk, index + 1)->id == root->id;
    if (root->series != META_SNAPSHOTS || meta_walk_previous(walk, index) != META_NO_ROOT)
        return FALSE;
    if (walk->options.only_root == NULL)
        return tagged || !meta_branch_is_main(root->branch);
    g_autofree char *previous = meta_branch_id_path(root->branch, META_SNAPSHOTS, meta_add(root->id, -1));
    gboolean exists = TRUE;
    return meta_storage_exists(walk->table->storage, previous, &exists, NULL) && !exists;
}

/* A tag never keeps its changelog; a changelog with a list of its own keeps nothing else. */
static gboolean uses_list(const MetaSnapshot *snapshot, MetaListKind kind)
{
    if (kind == META_CHANGELOG_LIST)
        return snapshot->series != META_TAGS && snapshot->lists[kind].name != NULL;
    return snapshot->series != META_CHANGELOGS || snapshot->lists[META_CHANGELOG_LIST].name == NULL;
}

static gboolean read_root(gsize offset, gpointer user, GError **error G_GNUC_UNUSED)
{
    const Batch *batch = user;
    const MetaSnapshot *only = batch->walk->options.only_root;
    MetaRoot *root = meta_walk_root(batch->walk, batch->first + offset);
    Reading *reading = &batch->readings[offset];
    if (only != NULL)
        meta_root_fill(root, only);
    reading->snapshot = only != NULL ? g_atomic_rc_box_acquire((gpointer)only) : meta_root_read(root);
    for (MetaListKind kind = 0; reading->snapshot != NULL && kind < META_LIST_KINDS; kind++)
        if (uses_list(reading->snapshot, kind))
            reading->lists[kind] = meta_snapshot_list(reading->snapshot, kind, &reading->failures[kind]);
    batch->walk->options.progress->done++;
    return TRUE;
}

/* Lists that disagree about a manifest each get a record of it, so that only the wrong ones are blamed. */
static MetaWalkManifest *get_manifest(MetaWalk *walk, const MetaManifestRef *ref)
{
    const gint64 claims[] = {ref->file_size, ref->added, ref->deleted, (gint64)ref->extra_files.count};
    MetaHash key =
        meta_hash_extend(meta_hash(ref->stored_name), (MetaSlice){(const guint8 *)claims, sizeof claims});
    MetaWalkManifest *manifest = meta_packed_map_get(&walk->manifests, key, NULL);
    if (manifest->ref.name != NULL)
        return manifest;
    manifest->ref = (MetaManifestRef){.name = g_string_chunk_insert(walk->strings, ref->name),
                                      .schema_id = ref->schema_id,
                                      .file_size = ref->file_size,
                                      .added = ref->added,
                                      .deleted = ref->deleted};
    manifest->extra_files = g_new0(char *, ref->extra_files.count + 1);
    char **next = manifest->extra_files;
    MetaSlice extra;
    for (MetaArrayIter iter = meta_array_iter(&ref->extra_files); meta_array_next(&iter, &extra);)
        if (meta_name_is_plain(extra))
            *next++ = meta_slice_dup(extra);
    return manifest;
}

static void enter_manifests(MetaWalk *walk, guint32 index, MetaListKind kind, const MetaRecords *list)
{
    const MetaRoot *root = meta_walk_root(walk, index);
    /* Without a changelog producer, a stream reads the files that each APPEND added. */
    gboolean is_log =
        kind == META_CHANGELOG_LIST || (kind == META_DELTA_LIST && root->series == META_CHANGELOGS &&
                                        g_str_equal(root->commit_kind, "APPEND"));
    for (guint i = 0; i < list->rows->len; i++) {
        MetaWalkManifest *manifest = get_manifest(walk, &g_array_index(list->rows, MetaManifestRef, i));
        if (is_log)
            meta_gather_add(walk->pool, &manifest->log, index);
        if (kind == META_DELTA_LIST)
            meta_gather_add(walk->pool, &manifest->delta, index);
        if (kind != META_CHANGELOG_LIST && !meta_gather_add(walk->pool, &manifest->data, index))
            meta_walk_add(walk, manifest->twice, meta_set_of(index));
    }
}

static void enter_list(MetaWalk *walk, guint32 index, const Reading *reading, MetaListKind kind)
{
    const GError *failure = reading->failures[kind];
    gboolean optional =
        kind == META_CHANGELOG_LIST ? may_be_copy_of_tag(walk, index) : meta_set_has(walk->changelogs, index);
    if (optional && meta_error_is_missing(failure))
        return;
    MetaRootSet self = meta_set_of(index);
    g_autofree char *path = meta_manifest_path(reading->snapshot->lists[kind].name);
    MetaWalkFile *named = meta_walk_name(
        walk, &(MetaNamedFile){META_FILE_LIST, path, NULL, reading->snapshot->lists[kind].size}, self, self);
    if (kind != META_CHANGELOG_LIST)
        meta_walk_add(walk, named->scanners, self);
    if (failure == NULL) {
        enter_manifests(walk, index, kind, reading->lists[kind]);
        return;
    }
    meta_walk_fault(walk, META_FILE_LIST, path, failure, self);
    if (kind != META_CHANGELOG_LIST)
        meta_walk_add(walk, walk->incomplete, self);
    if (kind == META_DELTA_LIST)
        meta_walk_add(walk, walk->lost_deletes, self);
}

/* Later snapshots inherit the properties, so the plan is that of the one snapshot that they name. */
static const char *reassign_plan(const MetaSnapshot *snapshot)
{
    const MetaJson *properties = meta_json_get(snapshot->json, "properties");
    const char *owner = NULL;
    const char *plan = NULL;
    gint64 id = 0;
    return meta_json_is(properties, META_JSON_OBJECT) &&
                   meta_json_get_string(properties, "reassign-snapshot-id", META_REQUIRED, &owner, NULL) &&
                   meta_name_parse_id(owner, "", &id) && id == snapshot->id &&
                   meta_json_get_name(properties, "row-id-reassign.plan", META_REQUIRED, &plan, NULL)
               ? plan
               : NULL;
}

static void name_in(MetaWalk *walk, MetaFileKind kind, const char *directory, const char *name,
                    MetaRootSet holders, MetaRootSet dependents)
{
    g_autofree char *path = name != NULL ? meta_path_join(directory, name) : NULL;
    if (path != NULL)
        meta_walk_name(walk, &(MetaNamedFile){kind, path, NULL, META_ABSENT}, holders, dependents);
}

static void enter_root(MetaWalk *walk, guint32 index, const Reading *reading)
{
    const MetaRoot *root = meta_walk_root(walk, index);
    const MetaSnapshot *snapshot = reading->snapshot;
    MetaRootSet self = meta_set_of(index);
    name_in(walk, META_FILE_ROOT, "", root->path, self, self);
    if (snapshot == NULL) {
        meta_walk_fault(walk, META_FILE_ROOT, root->path, root->failure, self);
        meta_walk_add(walk, walk->unread, self);
        meta_walk_add(walk, walk->incomplete, self);
        return;
    }
    meta_walk_name_schema(walk, snapshot->schema_id, self, TRUE);
    for (MetaListKind kind = 0; kind < META_LIST_KINDS; kind++)
        if (uses_list(snapshot, kind))
            enter_list(walk, index, reading, kind);

    /*
     * The files below go when the snapshot expires, even if a changelog takes its place. Statistics that stay
     * behind are no orphans, though: cleanup keeps them.
     */
    name_in(walk, META_FILE_STATISTICS, META_STATISTICS_DIRECTORY, snapshot->statistics, self,
            root->series == META_CHANGELOGS ? META_NO_ROOTS : self);
    if (root->series == META_CHANGELOGS)
        return;
    name_in(walk, META_FILE_INDEX_MANIFEST, META_MANIFEST_DIRECTORY, snapshot->index_manifest, self, self);
    /* Only commits that race with the reassignment read the plan. */
    name_in(walk, META_FILE_REASSIGN_PLAN, META_MANIFEST_DIRECTORY, reassign_plan(snapshot), self,
            META_NO_ROOTS);
}

static void reading_clear(Reading *reading)
{
    g_clear_pointer(&reading->snapshot, meta_snapshot_unref);
    for (MetaListKind kind = 0; kind < META_LIST_KINDS; kind++) {
        g_clear_pointer(&reading->lists[kind], meta_records_unref);
        g_clear_error(&reading->failures[kind]);
    }
}

static void name_manifest(MetaWalk *walk, MetaWalkManifest *manifest)
{
    MetaRootSet data = meta_gather_end(walk->pool, &manifest->data);
    MetaRootSet log = meta_gather_end(walk->pool, &manifest->log);
    meta_gather_end(walk->pool, &manifest->delta);
    MetaRootSet holders = meta_set_or(walk->pool, data, log);
    MetaRootSet dependents = meta_set_or(walk->pool, meta_set_minus(walk->pool, data, walk->changelogs), log);
    g_autofree char *path = meta_manifest_path(manifest->ref.name);
    MetaWalkFile *named = meta_walk_name(
        walk, &(MetaNamedFile){META_FILE_MANIFEST, path, NULL, manifest->ref.file_size}, holders, dependents);
    meta_walk_add(walk, named->scanners, data);
    for (char **extra = manifest->extra_files; *extra != NULL; extra++)
        name_in(walk, META_FILE_MANIFEST_EXTRA, META_MANIFEST_DIRECTORY, *extra, holders, dependents);
}

gboolean meta_walk_read_roots(MetaWalk *walk, GError **error)
{
    if (!list_roots(walk, error))
        return FALSE;
    group_by_branch(walk);
    meta_progress_begin(walk->options.progress, walk->roots->len, "snapshots");

    guint threads = meta_storage_parallelism(walk->table->storage);
    guint most = threads * ROOTS_AHEAD;
    g_autofree Reading *readings = g_new0(Reading, most);
    gboolean ok = TRUE;
    for (guint32 first = 0; ok && first < walk->roots->len; first += most) {
        guint count = MIN(most, walk->roots->len - first);
        ok = meta_parallel_for(count, threads, read_root, &(Batch){walk, first, readings}, error);
        for (guint i = 0; i < count; i++) {
            if (ok)
                enter_root(walk, first + i, &readings[i]);
            reading_clear(&readings[i]);
        }
        ok = ok && meta_walk_reserve(walk, error);
    }
    for (guint i = 0; ok && i < meta_packed_map_count(&walk->manifests); i++)
        name_manifest(walk, meta_packed_map_at(&walk->manifests, MetaWalkManifest, i));
    return ok;
}
