#include "fs/tree/backup-log.h"

/* A backup that nobody has asked for in this long goes back to the schemas that it needs. */
#define QUIET_TIME (5 * G_TIME_SPAN_MINUTE)

typedef struct {
    MetaHash version;
    gint64 last_schema_id;
    gint64 quiet_at; /* monotonic */
} Use;

struct FsBackupLog {
    GMutex lock;
    GTree *uses; /* Use, by the backup's path with a "/" after it */
};

static int compare_paths(gconstpointer a, gconstpointer b, gpointer user G_GNUC_UNUSED)
{
    return strcmp(a, b);
}

FsBackupLog *fs_backup_log_new(void)
{
    FsBackupLog *log = g_new(FsBackupLog, 1);
    g_mutex_init(&log->lock);
    log->uses = g_tree_new_full(compare_paths, NULL, g_free, g_free);
    return log;
}

void fs_backup_log_free(FsBackupLog *log)
{
    g_tree_unref(log->uses);
    g_mutex_clear(&log->lock);
    g_free(log);
}

void fs_backup_log_use(FsBackupLog *log, const char *path, MetaHash version, gint64 *last_schema_id)
{
    g_autofree char *key = g_strconcat(path, "/", NULL);
    gint64 now = g_get_monotonic_time();
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&log->lock);
    const Use *before = g_tree_lookup(log->uses, key);
    if (before != NULL && now < before->quiet_at && meta_hash_equal(before->version, version))
        *last_schema_id = MAX(*last_schema_id, before->last_schema_id);
    Use use = {version, *last_schema_id, now + QUIET_TIME};
    g_tree_replace(log->uses, g_steal_pointer(&key), g_memdup2(&use, sizeof use));
}

gboolean fs_backup_log_fail(FsBackupLog *log, const char *path, GError **error)
{
    g_autofree char *prefix = g_strconcat(path, "/", NULL);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&log->lock);
    GTreeNode *first = g_tree_lower_bound(log->uses, prefix);
    if (error == NULL || !meta_error_is_missing(*error) || first == NULL ||
        !g_str_has_prefix(g_tree_node_key(first), prefix))
        return FALSE;
    g_clear_error(error);
    return meta_fail(error, EIO, "%s has expired or been deleted since a backup was read from it", path);
}
