#include "meta/audit/cleanup.h"

#include "meta/audit/roots.h"
#include "meta/base/name.h"
#include "meta/base/parallel.h"
#include "meta/commit/authority.h"
#include "meta/commit/loss.h"
#include "meta/statistics/statistics.h"

#define MAX_LISTINGS 20

/* The tables are sets of strings. */
typedef struct {
    MetaTable *table;
    MetaProgress *progress;
    GHashTable *read_roots; /* paths */
    GHashTable *statistics; /* the names of those to keep */
    GHashTable *required;   /* those of them that expiry cannot have removed */
    GHashTable *sidecars;   /* the names of those to keep */
    GPtrArray *unread;      /* MetaRoot, borrowed from the listing in hand */
} Survey;

static gboolean read_root(gsize index, gpointer user, GError **error G_GNUC_UNUSED)
{
    Survey *survey = user;
    g_autoptr(MetaSnapshot) snapshot G_GNUC_UNUSED = meta_root_read(survey->unread->pdata[index]);
    survey->progress->done++;
    return TRUE;
}

/* Reads the roots that earlier listings did not show. Sets `*vanished` to the failure of one that is gone. */
static gboolean read_new_roots(Survey *survey, GError **vanished, GError **error)
{
    g_autoptr(GPtrArray) roots = meta_roots_list(survey->table, error);
    g_autoptr(GPtrArray) unread = survey->unread = g_ptr_array_new();
    if (roots == NULL)
        return FALSE;
    for (guint i = 0; i < roots->len; i++) {
        MetaRoot *root = roots->pdata[i];
        /* A tag can be replaced, and a rollback reuses the newest ids. */
        if (root->newest || root->series == META_TAGS ||
            !g_hash_table_contains(survey->read_roots, root->path))
            g_ptr_array_add(unread, root);
    }
    meta_progress_begin(survey->progress, unread->len, "snapshots");
    if (!meta_parallel_for(unread->len, meta_storage_parallelism(survey->table->storage), read_root, survey,
                           error))
        return FALSE;

    for (guint i = 0; i < unread->len; i++) {
        MetaRoot *root = unread->pdata[i];
        if (meta_error_is_missing(root->failure)) {
            g_clear_error(vanished);
            *vanished = g_steal_pointer(&root->failure);
            continue;
        }
        if (root->failure != NULL)
            return meta_pass_on(&root->failure, error);
        g_hash_table_add(survey->read_roots, g_strdup(root->path));
        if (root->statistics != NULL)
            g_hash_table_add(survey->statistics, g_strdup(root->statistics));
        if (root->statistics != NULL && (root->newest || root->series == META_TAGS))
            g_hash_table_add(survey->required, g_strdup(root->statistics));
    }
    return TRUE;
}

/* One listing is never enough: it is not atomic, and can miss a tag that is being renamed. */
static gboolean read_roots(Survey *survey, GError **error)
{
    for (int listings = 1;; listings++) {
        g_autoptr(GError) vanished = NULL;
        if (!read_new_roots(survey, &vanished, error))
            return FALSE;
        if (vanished == NULL && listings > 1)
            return TRUE;
        if (listings == MAX_LISTINGS) {
            g_propagate_prefixed_error(error, g_steal_pointer(&vanished),
                                       "after %d listings, one still could not be followed: ", listings);
            return FALSE;
        }
    }
}

/* A lost snapshot may yet be restored, and a branch with no schema and no snapshot may be half made. */
static gboolean check_branches(MetaTable *table, GError **error)
{
    g_autoptr(GPtrArray) branches = meta_branches_list(table, error);
    for (guint i = 0; branches != NULL && i < branches->len; i++) {
        MetaBranch *branch = branches->pdata[i];
        if (!meta_loss_check(branch, error))
            return FALSE;
        g_autoptr(MetaIds) schemas = meta_branch_ids(branch, META_SCHEMAS, error);
        g_autoptr(MetaIds) snapshots =
            schemas != NULL ? meta_branch_ids(branch, META_SNAPSHOTS, error) : NULL;
        if (snapshots == NULL)
            return FALSE;
        if (schemas->count == 0 && snapshots->count == 0) {
            meta_damaged(error, "the branch has no schema, so its snapshots may be out of sight");
            return meta_blame(error, branch->directory);
        }
    }
    return branches != NULL;
}

static gboolean find_sidecars(Survey *survey, GError **error)
{
    GHashTableIter iter;
    gpointer name = NULL;
    for (g_hash_table_iter_init(&iter, survey->statistics); g_hash_table_iter_next(&iter, &name, NULL);) {
        g_autoptr(GError) failure = NULL;
        g_autoptr(MetaStatistics) statistics =
            meta_keep_going(&failure) ? meta_statistics_load(survey->table, name, &failure) : NULL;
        /* Expiry deletes statistics before the snapshots that name them, and leaves changelogs without. */
        if (meta_error_is_missing(failure) && !g_hash_table_contains(survey->required, name))
            continue;
        if (statistics == NULL)
            return meta_pass_on(&failure, error);
        for (guint i = 0; i < statistics->blobs->len; i++)
            g_hash_table_add(survey->sidecars,
                             g_strdup(g_array_index(statistics->blobs, MetaBlob, i).sidecar));
    }
    return TRUE;
}

static gboolean is_statistics(const char *name)
{
    return g_str_has_prefix(name, META_STATISTICS_PREFIX) && !g_str_has_prefix(name, META_SIDECAR_PREFIX) &&
           !g_str_has_prefix(name, META_PART_PREFIX);
}

/* A dot marks a person's file, such as a copy; but the hidden ones are what a killed commit was writing. */
static gboolean is_candidate(const MetaDirEntry *file)
{
    return !file->stat.is_directory &&
           ((g_str_has_prefix(file->name, META_STATISTICS_PREFIX) && strchr(file->name, '.') == NULL) ||
            (g_str_has_prefix(file->name, "." META_STATISTICS_PREFIX) &&
             g_str_has_suffix(file->name, ".tmp")));
}

static gboolean choose_orphans(MetaCleanup *cleanup, MetaTable *table, GTimeSpan age, MetaProgress *progress,
                               GError **error)
{
    /* Listed before the roots are read, so that a file committed in between is no candidate. */
    gint64 old_until = g_get_real_time() - age;
    g_autoptr(GPtrArray) files =
        meta_storage_list(table->storage, META_STATISTICS_DIRECTORY, META_LIST_STATS, error);
    if (files == NULL)
        return FALSE;

    g_autoptr(GHashTable) roots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) statistics = g_hash_table_new_similar(roots);
    g_autoptr(GHashTable) required = g_hash_table_new_similar(roots);
    g_autoptr(GHashTable) sidecars = g_hash_table_new_similar(roots);
    Survey survey = {table, progress, roots, statistics, required, sidecars, NULL};
    for (guint i = 0; i < files->len; i++) {
        const MetaDirEntry *file = files->pdata[i];
        if (is_candidate(file) && is_statistics(file->name) && file->stat.mtime > old_until)
            g_hash_table_add(statistics, g_strdup(file->name));
    }
    if (!read_roots(&survey, error) || !check_branches(table, error) || !find_sidecars(&survey, error))
        return FALSE;

    for (guint i = 0; i < files->len; i++) {
        const MetaDirEntry *file = files->pdata[i];
        g_autofree char *path = meta_statistics_path(file->name);
        if (is_candidate(file) && file->stat.mtime <= old_until &&
            !g_hash_table_contains(statistics, file->name) && !g_hash_table_contains(sidecars, file->name))
            g_ptr_array_add(cleanup->removed, meta_dir_entry_new(path, &file->stat));
        else
            cleanup->kept_count += !file->stat.is_directory;
    }
    return TRUE;
}

/* Statistics go first, so that a run that is cut short leaves none without its sidecar. */
static gboolean delete_orphans(const GPtrArray *orphans, MetaTable *table, MetaProgress *progress,
                               GError **error)
{
    meta_progress_begin(progress, orphans->len, "files");
    for (int statistics = TRUE; statistics >= FALSE; statistics--) {
        for (guint i = 0; i < orphans->len; i++) {
            const char *path = ((const MetaDirEntry *)orphans->pdata[i])->name;
            if (is_statistics(meta_path_name(path)) != statistics)
                continue;
            if (!meta_keep_going(error) || !meta_storage_delete(table->storage, path, error)) {
                g_prefix_error(error, "stopped after deleting %" G_GINT64_FORMAT " of %u files: ",
                               (gint64)progress->done, orphans->len);
                return FALSE;
            }
            progress->done++;
        }
    }
    return TRUE;
}

MetaCleanup meta_cleanup_new(void)
{
    return (MetaCleanup){.removed = g_ptr_array_new_with_free_func(g_free)};
}

gboolean meta_cleanup_run(MetaCleanup *cleanup, MetaTable *table, GTimeSpan age, gboolean dry_run,
                          MetaProgress *progress, GError **error)
{
    if (!dry_run && !meta_table_check_writable(table, error))
        return FALSE;
    g_autoptr(GError) failure = NULL;
    g_autoptr(MetaLock) lock = meta_storage_lock(table->storage, META_STATISTICS_DIRECTORY, &failure);
    if (meta_error_is_missing(failure))
        return TRUE;
    if (lock == NULL || !choose_orphans(cleanup, table, age, progress, &failure)) {
        g_propagate_prefixed_error(error, g_steal_pointer(&failure), "nothing was deleted: ");
        return FALSE;
    }
    return dry_run || delete_orphans(cleanup->removed, table, progress, error);
}

void meta_cleanup_clear(MetaCleanup *cleanup)
{
    g_clear_pointer(&cleanup->removed, g_ptr_array_unref);
}
