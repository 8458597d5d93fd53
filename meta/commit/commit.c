/*
 * A commit is a series of attempts under the lock on statistics/. Each builds on the latest snapshot, and is
 * given up with META_OVERTAKEN if another writer changes that before ours is final.
 */
#include "meta/commit/commit.h"

#include "meta/commit/hint.h"
#include "meta/commit/loss.h"
#include "meta/commit/successor.h"
#include "meta/commit/tip.h"
#include "meta/manifest/records.h"
#include "meta/statistics/engines.h"

#define MAX_ATTEMPTS 100
#define MAX_BACKOFF_MILLIS 50
/* With two clocks that are each up to 15 minutes off the store's, this stays under cleanup's hour. */
#define MAX_UNLOCKED_AGE (20 * G_TIME_SPAN_MINUTE)

typedef struct {
    MetaBranch *branch; /* of a MetaLiveView */
    MetaStorage *storage;
    const MetaDraft *draft; /* NULL to commit no statistics */

    char *statistics;       /* the name of the draft's file, once that is written */
    guint serial;           /* how often it has been */
    GPtrArray *unpublished; /* the paths that were written and that no snapshot can have named */
    GCancellable *shield;   /* current, and never cancelled, from when a snapshot may have been seen */

    /* Of this attempt. */
    MetaSnapshot *previous;
    MetaSchema *schema;
} Commit;

static void remove_unpublished(Commit *commit, guint keep)
{
    /* What cannot be deleted is an orphan, and harms nobody. */
    for (guint i = commit->unpublished->len; i > keep; i--)
        meta_storage_delete(commit->storage, commit->unpublished->pdata[i - 1], NULL);
    g_ptr_array_set_size(commit->unpublished, (int)MIN(keep, commit->unpublished->len));
}

static gboolean write_file(Commit *commit, const char *path, MetaSlice bytes, GError **error)
{
    const MetaNewFile file = {.path = path, .bytes = bytes, .like = &commit->previous->stored->stat};
    if (!meta_keep_going(error))
        return FALSE;
    MetaCreation outcome = meta_storage_create(commit->storage, &file, error);
    if (outcome == META_CREATED || outcome == META_MAYBE_CREATED)
        g_ptr_array_add(commit->unpublished, g_strdup(path));
    return outcome == META_CREATED;
}

/* A statistics file that Java cannot load would stop every writer, so ours is held to that test first. */
static gboolean check_readable(MetaSlice statistics, const MetaSchema *schema, GError **error)
{
    /* A parsed name ends at a NUL, and Java would not know the rest as a column. */
    g_autofree char *schema_text = meta_slice_dup(meta_slice_of_bytes(schema->stored->bytes));
    if (g_regex_match_simple("\"name\"\\s*:\\s*\"([^\"\\\\]|\\\\.)*?\\\\u0000", schema_text, G_REGEX_RAW, 0))
        return meta_fail(error, ENOTSUP, "cannot commit: a column's name has a NUL character");
    g_autoptr(cJSON) json = meta_json_parse(statistics, error);
    if (json != NULL && meta_statistics_check_json(json, schema, error))
        return TRUE;
    g_prefix_error(error, "the new statistics would not be readable: ");
    return FALSE;
}

/* Takes `failure`. The files of a snapshot that is no longer the latest may well have expired. */
static gboolean fail_unless_overtaken(const Commit *commit, GError **failure, GError **error)
{
    if (meta_tip_confirm(commit->previous, error))
        g_propagate_error(error, g_steal_pointer(failure));
    return FALSE;
}

static gboolean write_statistics(Commit *commit, GError **error)
{
    MetaAudience audience = META_FOR_ENGINES;
    g_autoptr(GError) failure = NULL;
    if (!meta_engines_audience(commit->previous, commit->schema, &audience, &failure))
        return fail_unless_overtaken(commit, &failure, error);
    g_autofree char *name =
        g_strdup_printf(META_STATISTICS_PREFIX "%s-%u", commit->draft->uuid, commit->serial);
    g_autofree char *sidecar_name = meta_sidecar_name(commit->draft->uuid, commit->serial++);
    g_autofree char *path = meta_statistics_path(name);
    g_autofree char *sidecar_path = meta_statistics_path(sidecar_name);
    g_autoptr(GBytes) statistics = meta_draft_encode_statistics(commit->draft, audience, sidecar_name);
    g_autoptr(GBytes) sidecar =
        audience != META_FOR_STRICT_ENGINES ? meta_draft_encode_sidecar(commit->draft, sidecar_name) : NULL;
    if (!check_readable(meta_slice_of_bytes(statistics), commit->schema, error) ||
        (sidecar != NULL && !write_file(commit, sidecar_path, meta_slice_of_bytes(sidecar), error)) ||
        !write_file(commit, path, meta_slice_of_bytes(statistics), error))
        return FALSE;
    commit->statistics = g_steal_pointer(&name);
    return TRUE;
}

static gboolean write_lists(Commit *commit, MetaNewLists *lists, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (!meta_new_lists_build(lists, commit->previous, &failure))
        return fail_unless_overtaken(commit, &failure, error);
    for (MetaListKind kind = META_BASE_LIST; kind <= META_DELTA_LIST; kind++) {
        g_autofree char *path = meta_manifest_path(lists->names[kind]);
        if (!write_file(commit, path, meta_slice_of_text(lists->bytes[kind]), error))
            return FALSE;
    }
    return TRUE;
}

static gboolean check_draft_is_current(const Commit *commit, GError **error)
{
    const MetaSchema *schema = commit->draft->schema;
    if (!meta_hash_equal(schema->stored->hash, commit->schema->stored->hash))
        return meta_fail(error, ESTALE,
                         "the schema changed after the rows were read under schema %" G_GINT64_FORMAT,
                         schema->id);
    return meta_tip_check_descends(commit->branch, commit->draft->analyzed, error);
}

/* An object store has no lock to keep cleanup away from new statistics: only their youth does. */
static gboolean check_safe_from_cleanup(const Commit *commit, GError **error)
{
    if (!commit->storage->remote || commit->statistics == NULL)
        return TRUE;
    g_autofree char *path = meta_statistics_path(commit->statistics);
    MetaStat stat;
    if (!meta_storage_stat(commit->storage, path, &stat, error))
        return FALSE;
    return g_get_real_time() - stat.mtime < MAX_UNLOCKED_AGE ||
           meta_fail(error, ETIMEDOUT, "the commit has taken so long that cleanup could delete %s", path);
}

/* The last look before the snapshot gets its name. */
static gboolean confirm(gpointer user, GError **error)
{
    const Commit *commit = user;
    g_autoptr(MetaSchema) schema = meta_schema_load_latest(commit->branch, error);
    return schema != NULL &&
           (meta_hash_equal(schema->stored->hash, commit->schema->stored->hash) || meta_overtaken(error)) &&
           meta_keep_going(error) && check_safe_from_cleanup(commit, error) &&
           meta_tip_confirm(commit->previous, error);
}

/*
 * From here on a reader, a tag or another commit may hold on to our files, even if our snapshot is replaced.
 * They are kept, and not used again: expiry assumes that no snapshot returns to an earlier statistics file.
 */
static void mark_published(Commit *commit)
{
    g_ptr_array_set_size(commit->unpublished, 0);
    g_clear_pointer(&commit->statistics, g_free);
    if (commit->shield == NULL)
        g_cancellable_push_current(commit->shield = g_cancellable_new());
}

/*
 * A rollback that had chosen its victims before our snapshot appeared leaves it stranded beyond a gap. Later
 * commits would close the gap, and then be lost behind it.
 */
static gboolean withdraw_if_stranded(const Commit *commit, const char *path, GError **error)
{
    gboolean stranded = FALSE;
    return meta_hint_shows_rollback(commit->previous, &stranded, error) &&
           (!stranded || (meta_storage_delete(commit->storage, path, error) && meta_overtaken(error)));
}

/* Finds out whether a snapshot that may have been created is there to stay. `doubt` is why it may not be. */
static gboolean read_back(Commit *commit, const MetaNewFile *file, const GError *doubt, GError **error)
{
    gint64 id = commit->previous->id + 1;
    MetaComparison comparison = META_GONE;
    if (!meta_tip_await_writers(commit->branch, id, id, error) ||
        !meta_tip_compare(commit->branch, id, file->bytes, &comparison, error))
        return FALSE;
    if (comparison == META_GONE && doubt != NULL) {
        g_propagate_error(error, g_error_copy(doubt));
        return FALSE;
    }
    return comparison == META_SAME ? withdraw_if_stranded(commit, file->path, error) : meta_overtaken(error);
}

static gboolean publish(Commit *commit, const MetaNewLists *lists, GError **error)
{
    gint64 id = commit->previous->id + 1;
    g_autofree char *path = meta_branch_id_path(commit->branch, META_SNAPSHOTS, id);
    g_autoptr(GString) json =
        meta_successor_encode(commit->previous, commit->schema->id, lists, commit->statistics);
    const MetaNewFile file = {.path = path,
                              .bytes = meta_slice_of_text(json),
                              .like = &commit->previous->stored->stat,
                              .confirm = confirm,
                              .user = commit};
    g_autoptr(GError) failure = NULL;
    MetaCreation outcome = meta_storage_create(commit->storage, &file, &failure);
    if (outcome == META_NAME_TAKEN)
        return meta_overtaken(error);
    if (outcome == META_NOT_CREATED) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return FALSE;
    }
    mark_published(commit);
    if (!read_back(commit, &file, failure, error)) {
        g_prefix_error(error, "snapshot %" G_GINT64_FORMAT " may or may not be committed: ", id);
        return FALSE;
    }
    /* The commit stands without it, and the next one mends a hint that is behind. */
    meta_hint_update(commit->previous, NULL);
    return TRUE;
}

static gboolean attempt(Commit *commit, gint64 *snapshot_id, GError **error)
{
    g_clear_pointer(&commit->previous, meta_snapshot_unref);
    g_clear_pointer(&commit->schema, meta_schema_unref);
    if (!meta_loss_check_hint(commit->branch, error) ||
        !meta_tip_load(commit->branch, &commit->previous, error) ||
        (commit->schema = meta_schema_load_latest(commit->branch, error)) == NULL ||
        !meta_commit_check_metadata(commit->schema, commit->previous, error) ||
        !meta_tip_await_writers(commit->branch, commit->previous->id, commit->previous->id + 1, error))
        return FALSE;
    if (commit->draft == NULL && commit->previous->statistics == NULL)
        return TRUE;
    if ((commit->draft != NULL && !check_draft_is_current(commit, error)) ||
        !meta_hint_catch_up(commit->previous, error) ||
        (commit->draft != NULL && commit->statistics == NULL && !write_statistics(commit, error)))
        return FALSE;

    /* The statistics serve the next attempt too, but the lists do not. */
    guint reusable = commit->unpublished->len;
    g_auto(MetaNewLists) lists = {0};
    if (!write_lists(commit, &lists, error) || !publish(commit, &lists, error)) {
        remove_unpublished(commit, reusable);
        return FALSE;
    }
    *snapshot_id = commit->previous->id + 1;
    return TRUE;
}

static gboolean attempt_repeatedly(Commit *commit, gint64 *snapshot_id, GError **error)
{
    for (int count = 1; count <= MAX_ATTEMPTS; count++) {
        g_autoptr(GError) failure = NULL;
        if (attempt(commit, snapshot_id, &failure))
            return TRUE;
        if (!g_error_matches(failure, META_ERROR, META_OVERTAKEN)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return FALSE;
        }
        g_usleep(g_random_int_range(0, MIN(count, MAX_BACKOFF_MILLIS)) * G_TIME_SPAN_MILLISECOND);
    }
    return meta_fail(error, EBUSY, "other writers came first in each of %d attempts to commit", MAX_ATTEMPTS);
}

/* Makes statistics/ if there is none, and waits for the lock that its writers share. */
static MetaLock *lock_statistics(const MetaBranch *branch, GError **error)
{
    MetaStorage *storage = branch->table->storage;
    MetaStat like = {0};
    return (storage->remote || meta_storage_stat(storage, META_MANIFEST_DIRECTORY, &like, error)) &&
                   meta_storage_make_directory(storage, META_STATISTICS_DIRECTORY, &like, error)
               ? meta_storage_lock(storage, META_STATISTICS_DIRECTORY, error)
               : NULL;
}

static gboolean run_commit(MetaBranch *branch, const MetaDraft *draft, gint64 *snapshot_id, GError **error)
{
    *snapshot_id = META_ABSENT;
    g_autoptr(MetaLock) lock = meta_commit_check(branch, error) ? lock_statistics(branch, error) : NULL;
    if (lock == NULL)
        return FALSE;
    g_autoptr(MetaLiveView) view = meta_live_view_new(branch);
    g_autoptr(GPtrArray) unpublished = g_ptr_array_new_with_free_func(g_free);
    Commit commit = {.branch = view->branch,
                     .storage = branch->table->storage,
                     .draft = draft,
                     .unpublished = unpublished};
    gboolean committed = attempt_repeatedly(&commit, snapshot_id, error);

    remove_unpublished(&commit, 0);
    if (commit.shield != NULL)
        g_cancellable_pop_current(commit.shield);
    g_clear_object(&commit.shield);
    g_clear_pointer(&commit.previous, meta_snapshot_unref);
    g_clear_pointer(&commit.schema, meta_schema_unref);
    g_free(commit.statistics);
    meta_cache_expire(branch->table->config->cache);
    return committed;
}

gboolean meta_commit_statistics(const MetaDraft *draft, gint64 *snapshot_id, GError **error)
{
    return run_commit(draft->analyzed->branch, draft, snapshot_id, error);
}

gboolean meta_commit_no_statistics(MetaBranch *branch, gint64 *snapshot_id, GError **error)
{
    g_autoptr(MetaLiveView) view = meta_live_view_new(branch);
    g_autoptr(MetaSnapshot) latest = NULL;
    *snapshot_id = META_ABSENT;
    return meta_commit_check_authority(branch->table, error) && meta_loss_check(view->branch, error) &&
           meta_tip_load(view->branch, &latest, error) &&
           (latest == NULL || latest->statistics == NULL || run_commit(branch, NULL, snapshot_id, error));
}
