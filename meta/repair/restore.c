/* Restoring a file from a copy. It is put into the draft, verified there, and withdrawn if it fails. */
#include "meta/audit/survey.h"
#include "meta/base/name.h"
#include "meta/commit/tip.h"
#include "meta/repair/ledger.h"
#include "meta/repair/stored-rows.h"
#include "meta/repair/vectors.h"
#include "meta/statistics/sidecar.h"
#include "meta/statistics/statistics.h"

/* What the table records of a lost file. */
typedef struct {
    const MetaFinding *finding;
    MetaFileKind kind;
    gint64 size;
    MetaEntry *entry; /* of a data or changelog file */
    MetaBranch *branch;
} Wanted;

typedef struct {
    GMutex lock;
    GHashTable *by_path; /* Wanted */
    const MetaWalkEntry *at;
} Search;

static void wanted_free(gpointer wanted)
{
    g_free(((Wanted *)wanted)->entry);
    g_free(wanted);
}

static gboolean note_entry_file(gpointer user, const MetaNamedFile *file, GError **error G_GNUC_UNUSED)
{
    const Search *search = user;
    Wanted *wanted = g_hash_table_lookup(search->by_path, file->path);
    if (wanted == NULL || wanted->entry != NULL || file->external != NULL)
        return TRUE;
    *wanted =
        (Wanted){wanted->finding, file->kind, file->size, meta_entry_copy(search->at->entry), wanted->branch};
    return TRUE;
}

static gboolean note_entry(gpointer user, const MetaWalkEntry *at, GError **error)
{
    Search *search = user;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&search->lock);
    search->at = at;
    return meta_walk_entry_files(at, note_entry_file, search, error);
}

static gboolean verify_manifest(const MetaMender *mender, MetaTable *table, const char *name, GError **error)
{
    g_autoptr(GPtrArray) refs = g_ptr_array_new();
    g_autoptr(MetaLedger) ledger = meta_ledger_new(FALSE);
    for (guint i = 0; i < meta_packed_map_count(&mender->walk->manifests); i++) {
        MetaWalkManifest *manifest = meta_packed_map_at(&mender->walk->manifests, MetaWalkManifest, i);
        if (g_str_equal(manifest->ref.name, name))
            g_ptr_array_add(refs, &manifest->ref);
    }
    return meta_ledger_enter(ledger, table, refs, 1, error);
}

static gboolean verify_index(const MetaMender *mender, const Wanted *wanted, MetaBranch *branch,
                             GError **error)
{
    g_autoptr(MetaSnapshot) holder = meta_mender_load(mender, meta_set_last(wanted->finding->roots));
    g_autoptr(MetaSchema) schema = holder != NULL ? meta_schema_load(branch, holder->schema_id, error) : NULL;
    g_autoptr(MetaRecords) index =
        schema != NULL ? meta_index_manifest_load(branch->table, holder->index_manifest, error) : NULL;
    g_autoptr(GHashTable) vectors = meta_vectors_new();
    for (guint i = 0; index != NULL && i < index->rows->len; i++) {
        const MetaIndexEntry *entry = &g_array_index(index->rows, MetaIndexEntry, i);
        if (g_str_equal(entry->name, meta_path_name(wanted->finding->path)) &&
            !meta_vectors_read(branch, schema, entry, vectors, error))
            return FALSE;
    }
    return index != NULL;
}

static gboolean verify_data(const Wanted *wanted, MetaBranch *branch, GError **error)
{
    const char *path = wanted->finding->path;
    /* Its size is all that can be held against a file in another format. */
    if (meta_data_file_format(&(MetaDataFile){.name = meta_path_name(path)}) == META_FORMAT_OTHER ||
        meta_file_name_is_packed(wanted->entry->file_name))
        return TRUE;
    g_autoptr(MetaStoredRows) rows = meta_stored_rows_open(branch, wanted->entry, path, error);
    return rows != NULL && meta_stored_rows_verify(rows, error);
}

/* A name is used again only for a schema or a tag, so the others need only be whole. */
static gboolean verify(const MetaMender *mender, const Wanted *wanted, GError **error)
{
    const char *path = wanted->finding->path;
    const char *name = meta_path_name(path);
    g_autoptr(MetaLiveView) view = meta_live_view_new(wanted->branch);
    MetaTable *table = view->branch->table;
    g_autoptr(MetaRecords) records = NULL;
    g_autoptr(MetaStored) stored = NULL;
    g_autoptr(MetaSchema) schema = NULL;
    g_autoptr(MetaSnapshot) root = NULL;
    g_autoptr(MetaSidecar) sidecar = NULL;
    switch (wanted->kind) {
    case META_FILE_LIST:
        return (records = meta_list_load(table, name, wanted->size, error)) != NULL;
    case META_FILE_INDEX_MANIFEST:
        return (records = meta_index_manifest_load(table, name, error)) != NULL &&
               (records->rows->len > 0 || meta_unproved(error, "it has no entry, and may be cut short"));
    case META_FILE_MANIFEST:
        return verify_manifest(mender, table, name, error);
    case META_FILE_INDEX:
        return verify_index(mender, wanted, view->branch, error);
    case META_FILE_STATISTICS:
        return meta_statistics_check(view->branch, name, error);
    case META_FILE_SIDECAR:
        return (sidecar = meta_sidecar_load(table, name, error)) != NULL;
    case META_FILE_DATA:
    case META_FILE_CHANGELOG:
        return verify_data(wanted, view->branch, error);
    case META_FILE_SCHEMA:
        return (stored = meta_table_read(table, path, error)) != NULL &&
               (schema = meta_schema_parse(stored, error)) != NULL;
    case META_FILE_ROOT:
        return (stored = meta_table_read(table, path, error)) != NULL &&
               (root = meta_snapshot_from_stored(view->branch, META_TAGS, path, stored, error)) != NULL &&
               (records = meta_snapshot_list(root, META_DELTA_LIST, error)) != NULL;
    default:
        return TRUE;
    }
}

/* Once the draft has an edit for the wanted file: keeps it, if it passes. `origin` is for people. */
static gboolean accept(MetaMender *mender, const Wanted *wanted, const char *origin)
{
    const char *path = wanted->finding->path;
    gint64 size = meta_overlay_find(mender->plan->overlay, path)->size;
    g_autoptr(GError) failure = NULL;
    g_autofree char *pair = g_strjoin("\n", path, origin, NULL);
    if (g_hash_table_contains(mender->accepted, pair))
        meta_unproved(&failure, "it is damaged too");
    else if (size == 0 || (wanted->size != META_ABSENT && size != wanted->size))
        meta_unproved(&failure, "it has " ID " bytes", size);
    else if (verify(mender, wanted, &failure) &&
             g_hash_table_insert(mender->accepted, g_steal_pointer(&pair), NULL))
        return meta_plan_step(mender->plan, "restore", path, "%s; %s is sound", wanted->finding->message,
                              origin) != NULL;
    /* A copy that this program cannot read may well be sound. */
    if (g_error_matches(failure, META_ERROR, ENOTSUP))
        meta_mishap_note(failure);
    meta_overlay_withdraw(mender->plan->overlay, path);
    g_hash_table_insert(
        mender->obstacles, g_strdup(path),
        g_strdup_printf("%s fails: %s", origin, failure != NULL ? failure->message : "unreadable"));
    return FALSE;
}

/* A copy that does not answer is a failure, lest rows be given up that it has. */
static gboolean offer(MetaMender *mender, const Wanted *wanted, MetaStorage *source, const char *path,
                      gboolean *restored, GError **error)
{
    g_autoptr(GError) failure = NULL;
    MetaStat stat;
    if (*restored || path == NULL || !meta_storage_stat(source, path, &stat, &failure))
        return meta_forgive_missing(failure, error);
    g_autofree char *origin = meta_path_join(source->location, path);
    meta_overlay_copy(mender->plan->overlay, wanted->finding->path, source, path, stat.size);
    *restored = accept(mender, wanted, origin);
    return meta_walk_keep_going(mender->walk, error);
}

/*
 * The path of the same schema on another branch, or NULL. A branch starts with copies of the schemas up to
 * that of its first snapshot, and a manifest list that two branches share shows which that was.
 */
static char *find_twin_schema(const MetaMender *mender, const Wanted *wanted)
{
    gint64 id = 0;
    if (wanted->kind != META_FILE_SCHEMA ||
        !meta_name_parse_id(meta_path_name(wanted->finding->path), "schema-", &id))
        return NULL;
    const MetaWalk *walk = mender->walk;
    const MetaWalkBranch *own = meta_walk_find_branch(walk, wanted->branch->name);
    for (guint i = 0; own != NULL && i < meta_packed_map_count(&walk->files); i++) {
        const MetaWalkFile *named = meta_packed_map_at(&walk->files, MetaWalkFile, i);
        guint32 other = meta_set_next(meta_set_minus(walk->pool, named->holders, own->roots), 0);
        if (named->file.kind == META_FILE_LIST && meta_set_meets(named->holders, own->roots) &&
            other != META_NO_ROOT && meta_walk_root(walk, other)->schema_id >= id)
            return meta_branch_id_path(meta_walk_root(walk, other)->branch, META_SCHEMAS, id);
    }
    return NULL;
}

/* Bytes that were added to the end of a file leave the rest of it sound. */
static gboolean try_truncating(MetaMender *mender, const Wanted *wanted)
{
    const char *path = wanted->finding->path;
    g_autoptr(MetaFile) file = meta_finding_is(wanted->finding, "wrong-size") && wanted->size > 0
                                   ? meta_storage_open(mender->walk->table->storage, path, NULL)
                                   : NULL;
    g_autoptr(GBytes) start = file != NULL ? meta_file_read_bytes(file, 0, wanted->size, NULL) : NULL;
    if (start != NULL)
        meta_overlay_put(mender->plan->overlay, path, start);
    return start != NULL && accept(mender, wanted, "its start, up to the recorded size,");
}

static gboolean restore(MetaMender *mender, const Wanted *wanted, GError **error)
{
    const char *path = wanted->finding->path;
    MetaStorage *own = mender->plan->table->storage;
    gboolean restored = FALSE;
    gboolean is_reused = wanted->kind == META_FILE_SCHEMA || wanted->kind == META_FILE_ROOT;
    for (guint i = 0; i < mender->sources->len; i++) {
        MetaTable *source = mender->sources->pdata[i];
        if ((!is_reused || meta_mender_is_copy(mender, source)) &&
            !offer(mender, wanted, source->storage, path, &restored, error))
            return FALSE;
    }
    g_autofree char *stray = meta_walk_find_stray(mender->walk, path);
    g_autofree char *twin = find_twin_schema(mender, wanted);
    g_autofree char *stored =
        wanted->kind == META_FILE_SIDECAR ? meta_path_join(META_STORE_DIRECTORY, meta_path_name(path)) : NULL;
    const char *const nearby[] = {stray, twin, stored};
    for (gsize i = 0; i < G_N_ELEMENTS(nearby); i++)
        if (!offer(mender, wanted, own, nearby[i], &restored, error))
            return FALSE;
    return restored || try_truncating(mender, wanted) || meta_walk_keep_going(mender->walk, error);
}

/* NULL for what is not restored here: a snapshot needs more proof, and a consumer has moved on since. */
static Wanted *want(const MetaMender *mender, const MetaFinding *finding, MetaBranch *trunk)
{
    const MetaWalkFile *named = g_hash_table_lookup(mender->named, finding->path);
    guint32 last = meta_set_last(finding->roots);
    const MetaRoot *root = last != META_NO_ROOT ? meta_walk_root(mender->walk, last) : NULL;
    Wanted wanted = {finding, META_FILE_DATA, META_ABSENT, NULL, root != NULL ? root->branch : trunk};
    if (!(meta_finding_is_loss(finding) || meta_finding_is_dispute(finding)) ||
        meta_overlay_find(mender->plan->overlay, finding->path) != NULL)
        return NULL;
    if (named != NULL)
        wanted = (Wanted){finding, named->file.kind, named->file.size, NULL, wanted.branch};
    else if (root == NULL && g_str_has_prefix(meta_path_name(finding->path), "schema-"))
        wanted.kind = META_FILE_SCHEMA;
    else if (root == NULL)
        return NULL;
    gboolean is_snapshot = wanted.kind == META_FILE_ROOT && (root == NULL || root->series == META_SNAPSHOTS);
    return is_snapshot || (named != NULL && named->file.external != NULL) ? NULL
                                                                          : g_memdup2(&wanted, sizeof wanted);
}

/* A disputed copy still beats a lost file, though not a file with the very same fault. */
gboolean meta_mender_reject_copies(MetaMender *mender)
{
    GPtrArray *steps = mender->plan->steps;
    guint count = steps->len;
    for (guint i = 0; i < mender->findings->len; i++) {
        const MetaFinding *finding = mender->findings->pdata[i];
        if (!meta_finding_is(finding, "damaged") ||
            meta_overlay_find(mender->plan->overlay, finding->path) == NULL)
            continue;
        for (guint left = steps->len; left > 0; left--) {
            const MetaStep *step = steps->pdata[left - 1];
            if (g_str_equal(step->action, "restore") && g_str_equal(step->path, finding->path) &&
                (meta_finding_is_loss(finding) || g_str_has_prefix(step->reason, finding->message))) {
                meta_overlay_withdraw(mender->plan->overlay, finding->path);
                g_ptr_array_remove_index(steps, left - 1);
            }
        }
    }
    return steps->len < count;
}

gboolean meta_mend_from_copies(MetaMender *mender, GError **error)
{
    g_autoptr(MetaBranch) trunk = meta_branch_new(mender->walk->table, META_MAIN_BRANCH);
    g_autoptr(GHashTable) by_path = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, wanted_free);
    MetaRootSet roots = META_NO_ROOTS;
    for (guint i = 0; i < mender->findings->len; i++) {
        const MetaFinding *finding = mender->findings->pdata[i];
        Wanted *wanted = want(mender, finding, trunk);
        if (wanted == NULL)
            continue;
        g_hash_table_replace(by_path, finding->path, wanted);
        g_autofree char *stray = meta_walk_find_stray(mender->walk, finding->path);
        if (wanted->kind == META_FILE_DATA &&
            (mender->sources->len > 0 || stray != NULL || meta_finding_is(finding, "wrong-size")))
            meta_walk_add(mender->walk, roots, finding->roots);
    }
    Search search = {.by_path = by_path};
    g_mutex_init(&search.lock);
    gboolean ok =
        meta_set_is_empty(roots) || meta_walk_revisit(mender->walk, roots, note_entry, &search, error);
    g_mutex_clear(&search.lock);
    for (guint i = 0; ok && i < mender->findings->len; i++) {
        const MetaFinding *finding = mender->findings->pdata[i];
        const Wanted *wanted = g_hash_table_lookup(by_path, finding->path);
        if (wanted != NULL && wanted->finding == finding &&
            (wanted->kind != META_FILE_DATA || wanted->entry != NULL))
            ok = restore(mender, wanted, error);
    }
    return ok;
}
