/*
 * Undoing a plan. Everything is checked before anything is changed, and a change that has been made already
 * is skipped, so an undo that was cut short can be run again.
 */
#include "meta/base/mishap.h"
#include "meta/base/name.h"
#include "meta/catalog/server.h"
#include "meta/repair/journal.h"
#include "meta/repair/workshop.h"

#define ID "%" G_GINT64_FORMAT
#define refuse(error, ...) meta_fail(error, ESTALE, "cannot undo: " __VA_ARGS__)

typedef struct {
    MetaWorkshop *workshop;
    char *user;          /* of the plan's commits */
    GPtrArray *lines;    /* MetaJson */
    GPtrArray *commits;  /* the plan's MetaSnapshot that are there */
    GHashTable *touched; /* the paths that the plan edits */
    GPtrArray *paths;
} Undo;

static gboolean load_journal(Undo *undo, GError **error)
{
    g_autofree char *path = meta_path_join(undo->workshop->directory, META_JOURNAL_NAME);
    g_autoptr(GBytes) bytes =
        meta_storage_read(undo->workshop->table->storage, path, G_MAXINT32, NULL, error);
    if (bytes == NULL)
        return FALSE;
    g_autofree char *text = meta_slice_dup(meta_slice_of_bytes(bytes));
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    for (char **line = lines; *line != NULL; line++) {
        MetaJson *json = meta_json_parse(meta_slice_of_string(*line), error);
        if (json == NULL)
            return meta_blame(error, path);
        g_ptr_array_add(undo->lines, json);
        if (meta_json_text(json, "path") != NULL)
            g_hash_table_add(undo->touched, (gpointer)meta_json_text(json, "path"));
    }
    const MetaJson *head = undo->lines->len > 0 ? undo->lines->pdata[0] : NULL;
    const char *uuid = meta_json_text(head, "uuid");
    gint64 version = 0;
    if (meta_json_as_int(meta_json_get(head, "version"), &version) && version == META_JOURNAL_VERSION &&
        uuid != NULL && g_uuid_string_is_valid(uuid))
        return TRUE;
    meta_damaged(error, "it is not a journal of version %d", META_JOURNAL_VERSION);
    return meta_blame(error, path);
}

static gboolean check_untagged(const MetaSnapshot *commit, GError **error)
{
    g_autoptr(MetaNames) tags = meta_branch_names(commit->branch, META_TAGS, error);
    for (guint i = 0; tags != NULL && i < tags->names->len; i++) {
        g_autoptr(MetaSnapshot) tag =
            meta_snapshot_load_named(commit->branch, META_TAGS, tags->names->pdata[i], NULL);
        if (tag != NULL && tag->id == commit->id)
            return refuse(error, "%s names its snapshot " ID, tag->path, commit->id);
    }
    return tags != NULL;
}

static gboolean examine_branch(Undo *undo, MetaBranch *branch, const MetaJson *line, GError **error)
{
    gint64 earliest_id = 0;
    gint64 latest_id = 0;
    g_autoptr(MetaIds) ids = meta_branch_ids(branch, META_SNAPSHOTS, error);
    if (ids == NULL || !meta_json_get_int(line, "earliestId", META_REQUIRED, &earliest_id, error) ||
        !meta_json_get_int(line, "latestId", META_REQUIRED, &latest_id, error))
        return FALSE;
    g_autofree char *earliest = meta_branch_id_path(branch, META_SNAPSHOTS, earliest_id);
    for (gsize i = 0; i < ids->count; i++) {
        if (ids->ids[i] < latest_id)
            continue;
        g_autofree char *path = meta_branch_id_path(branch, META_SNAPSHOTS, ids->ids[i]);
        g_autoptr(MetaSnapshot) snapshot = meta_snapshot_load(branch, ids->ids[i], NULL);
        const char *delta = snapshot != NULL ? snapshot->lists[META_DELTA_LIST].name : NULL;
        if (snapshot != NULL && snapshot->id == meta_add(latest_id, 1) &&
            g_strcmp0(snapshot->commit_user, undo->user) == 0) {
            g_ptr_array_add(undo->commits, g_atomic_rc_box_acquire(snapshot));
            if (!check_untagged(snapshot, error))
                return FALSE;
        } else if (!g_hash_table_contains(undo->touched, path) &&
                   (ids->ids[i] > latest_id ||
                    g_strcmp0(delta, meta_json_text(line, "deltaManifestList")) != 0)) {
            return refuse(error, "%s has been committed since", path);
        }
    }
    g_autofree char *latest = meta_branch_id_path(branch, META_SNAPSHOTS, latest_id);
    if ((ids->count > 0 ? ids->ids[ids->count - 1] : 0) < latest_id &&
        !g_hash_table_contains(undo->touched, latest))
        return refuse(error, "%s has been rolled back since", latest);
    return earliest_id == 0 || (ids->count > 0 && ids->ids[0] <= earliest_id) ||
           g_hash_table_contains(undo->touched, earliest) || refuse(error, "%s has expired since", earliest);
}

static gboolean examine_branches(Undo *undo, GError **error)
{
    g_autoptr(GPtrArray) branches = meta_branches_list(undo->workshop->table, error);
    for (guint i = 0; branches != NULL && i < branches->len; i++) {
        MetaBranch *branch = branches->pdata[i];
        const MetaJson *line = NULL;
        for (guint at = 0; line == NULL && at < undo->lines->len; at++)
            if (g_strcmp0(meta_json_text(undo->lines->pdata[at], "branch"), branch->name) == 0)
                line = undo->lines->pdata[at];
        if (line == NULL)
            return refuse(error, "the branch %s has been made since", branch->name);
        if (!examine_branch(undo, branch, line, error))
            return FALSE;
    }
    return branches != NULL;
}

static gboolean is_own_commit(const Undo *undo, const char *path)
{
    for (guint i = 0; i < undo->commits->len; i++)
        if (g_str_equal(((const MetaSnapshot *)undo->commits->pdata[i])->path, path))
            return TRUE;
    return FALSE;
}

/* Whether the file is as the plan wrote it. A copy is known by its size alone. */
static gboolean is_as_planned(const MetaJson *line, GBytes *bytes, const char *digest)
{
    gint64 size = 0;
    if (!meta_json_as_int(meta_json_get(line, "size"), &size))
        return bytes == NULL;
    const char *after = meta_json_text(line, "after");
    return bytes != NULL && (gint64)g_bytes_get_size(bytes) == size &&
           (after == NULL || g_str_equal(after, digest));
}

static gboolean read_kept(const Undo *undo, const char *path, const char *digest, GBytes **bytes,
                          GError **error)
{
    g_autofree char *kept = meta_workshop_kept_path(undo->workshop, path, digest);
    if (!meta_workshop_read(undo->workshop, kept, bytes, error))
        return FALSE;
    g_autofree char *found = meta_content_digest(*bytes);
    return g_strcmp0(found, digest) == 0 || refuse(error, "%s is missing or damaged", kept);
}

static gboolean revert_edit(Undo *undo, const MetaJson *line, gboolean only_looks, GError **error)
{
    const char *path = meta_json_text(line, "path");
    const char *before = meta_json_text(line, "before");
    g_autoptr(GBytes) now = NULL;
    g_autoptr(GBytes) old = NULL;
    if (path == NULL)
        return TRUE;
    if (!meta_keep_going(error) || !meta_path_check_plain(path, error) ||
        !meta_workshop_read(undo->workshop, path, &now, error))
        return FALSE;
    g_autofree char *digest = meta_content_digest(now);
    if (g_strcmp0(digest, before) == 0)
        return TRUE;
    /* The plan's own commit moves the hint, and can take the id of a snapshot that was set aside. */
    if (!is_as_planned(line, now, digest) && !g_str_equal(meta_path_name(path), "LATEST") &&
        !is_own_commit(undo, path))
        return refuse(error, "%s has changed since", path);
    if (before != NULL && !read_kept(undo, path, before, &old, error))
        return FALSE;
    if (only_looks)
        return TRUE;
    g_ptr_array_add(undo->paths, g_strdup(path));
    /* What was restored may by now be the only copy. */
    return (now == NULL || meta_workshop_keep(undo->workshop, path, now, error)) &&
           meta_workshop_swap(undo->workshop, path, digest, old, error);
}

static gboolean revert_edits(Undo *undo, gboolean only_looks, GError **error)
{
    for (guint left = undo->lines->len; left > 0; left--)
        if (!revert_edit(undo, undo->lines->pdata[left - 1], only_looks, error))
            return FALSE;
    return TRUE;
}

static gboolean withdraw_commit(Undo *undo, const MetaSnapshot *commit, GError **error)
{
    const MetaTable *table = undo->workshop->table;
    g_ptr_array_add(undo->paths, g_strdup(commit->path));
    if (!meta_workshop_keep(undo->workshop, commit->path, commit->stored->bytes, error))
        return FALSE;
    if (meta_table_is_served(table))
        return table->registration->catalog->ops->server->roll_back(
            table->registration, meta_branch_catalog_name(commit->branch), commit->id - 1, commit->id, error);
    /* The hint goes first, as one that is ahead would tell of a lost commit. */
    g_autofree char *hint = meta_path_beside(commit->path, meta_slice_of_string("LATEST"));
    g_autofree char *text = g_strdup_printf(ID, commit->id - 1);
    g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
    g_autofree char *digest = meta_content_digest(commit->stored->bytes);
    return meta_workshop_write(undo->workshop, hint, bytes, error) &&
           meta_workshop_swap(undo->workshop, commit->path, digest, NULL, error);
}

/* The lists and manifests of its commits, which a later repair could take for those of a lost one. */
static gboolean remove_manifests(const Undo *undo, GError **error)
{
    MetaStorage *storage = undo->workshop->table->storage;
    const char *uuid = meta_json_text(undo->lines->pdata[0], "uuid");
    g_autoptr(GPtrArray) entries =
        meta_storage_list(storage, META_MANIFEST_DIRECTORY, META_LIST_NAMES, error);
    for (guint i = 0; entries != NULL && i < entries->len; i++) {
        const char *name = ((const MetaDirEntry *)entries->pdata[i])->name;
        g_autofree char *path = strstr(name, uuid) != NULL ? meta_manifest_path(name) : NULL;
        if (path != NULL && !meta_storage_delete(storage, path, error))
            return FALSE;
    }
    return entries != NULL;
}

gboolean meta_plan_undo(MetaTable *table, const char *id, GPtrArray *paths, GError **error)
{
    g_autoptr(MetaWorkshop) workshop = meta_workshop_open(table, id, FALSE, error);
    g_autofree char *user = g_strconcat(META_PLAN_USER, id, NULL);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func((GDestroyNotify)meta_json_free);
    g_autoptr(GPtrArray) commits = g_ptr_array_new_with_free_func((GDestroyNotify)meta_snapshot_unref);
    g_autoptr(GHashTable) touched = g_hash_table_new(g_str_hash, g_str_equal);
    Undo undo = {workshop, user, lines, commits, touched, paths};
    g_autoptr(MetaMishapWatch) watch = meta_mishap_watch_open();
    if (workshop == NULL || !load_journal(&undo, error) || !examine_branches(&undo, error) ||
        !revert_edits(&undo, TRUE, error) || !meta_mishap_rule_out(watch, error))
        return FALSE;
    for (guint i = 0; i < commits->len; i++)
        if (!withdraw_commit(&undo, commits->pdata[i], error))
            return FALSE;
    return remove_manifests(&undo, error) && revert_edits(&undo, FALSE, error);
}
