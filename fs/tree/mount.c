#include "fs/tree/mount.h"

#include "fs/base/error-log.h"
#include "fs/jobs/jobs.h"
#include "fs/tree/backup-log.h"
#include "fs/tree/renderers.h"

/* The storage does not know which path in the mount is waiting. */
static void log_retry(gpointer errors, const GError *failure)
{
    fs_error_log_add(errors, ".", failure);
}

/* Takes `meta`. */
static FsTable *table_new(const FsMount *mount, MetaTable *meta)
{
    FsTable *table = g_new(FsTable, 1);
    *table = (FsTable){.meta = meta, .errors = fs_error_log_new(), .backups = fs_backup_log_new()};
    table->jobs = fs_jobs_new(meta, table->errors, mount->options);
    meta->storage->on_retry = log_retry;
    meta->storage->listener = table->errors;
    return table;
}

static void table_free(gpointer data)
{
    FsTable *table = data;
    fs_jobs_free(table->jobs);
    fs_backup_log_free(table->backups);
    fs_error_log_free(table->errors);
    meta_table_unref(table->meta);
    g_free(table);
}

static gboolean has_database(MetaTable *top)
{
    g_autoptr(MetaDirectories) directories = meta_table_directories(top, "", NULL);
    for (guint i = 0; directories != NULL && i < directories->all->names->len; i++)
        if (g_str_has_suffix(directories->all->names->pdata[i], FS_DATABASE_SUFFIX))
            return TRUE;
    return FALSE;
}

static gboolean recognize(FsMount *mount, GError **error)
{
    MetaTable *top = mount->top->meta;
    g_autoptr(GError) failure = NULL;
    if (meta_table_recognize(top, &failure))
        return TRUE;
    if (!g_error_matches(failure, META_ERROR, EMEDIUMTYPE)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return FALSE;
    }
    mount->is_warehouse = has_database(top);
    return mount->is_warehouse ||
           meta_fail(error, EMEDIUMTYPE, "%s; %s", failure->message,
                     g_str_has_suffix(top->storage->location, FS_DATABASE_SUFFIX)
                         ? "for a database, give one of its tables or the warehouse above it"
                         : "nor a warehouse: it has no <database>" FS_DATABASE_SUFFIX " directory");
}

FsMount *fs_mount_new(const FsOptions *options, const char *location, GError **error)
{
    g_autoptr(FsMount) mount = g_new0(FsMount, 1);
    mount->options = options;
    mount->config = (MetaConfig){.cache = meta_cache_new(FS_METADATA_MEMORY(options)),
                                 .refresh = options->refresh,
                                 .external = (GStrv)options->external->pdata,
                                 .state = options->state,
                                 .read_only = options->read_only,
                                 .direct_commit = options->direct_commit};
    mount->contents = meta_cache_new(FS_CONTENT_SHARES);
    mount->renderers = fs_renderers_new();
    mount->tables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, table_free);
    g_mutex_init(&mount->lock);

    MetaTable *top = meta_table_new(&mount->config, location, error);
    if (top == NULL)
        return NULL;
    mount->top = table_new(mount, top);
    return recognize(mount, error) ? g_steal_pointer(&mount) : NULL;
}

void fs_mount_free(FsMount *mount)
{
    g_hash_table_unref(mount->tables);
    g_mutex_clear(&mount->lock);
    g_clear_pointer(&mount->top, table_free);
    fs_renderers_free(mount->renderers);
    meta_cache_free(mount->contents);
    meta_cache_free(mount->config.cache);
    g_free(mount);
}

char *fs_mount_stored_path(const char *path)
{
    int database = (int)strcspn(path, "/");
    return g_strdup_printf("%.*s%s%s", database, path, database > 0 ? FS_DATABASE_SUFFIX : "",
                           path + database);
}

FsTable *fs_mount_table_of(FsMount *mount, const char *path)
{
    const char *slash = mount->is_warehouse ? strchr(path, '/') : NULL;
    if (slash == NULL)
        return mount->top;
    g_autofree char *key = g_strndup(path, strchrnul(slash + 1, '/') - path);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&mount->lock);
    FsTable *table = g_hash_table_lookup(mount->tables, key);
    return table != NULL ? table : mount->top;
}

FsTable *fs_mount_open_table(FsMount *mount, const char *path, GError **error)
{
    FsTable *table = fs_mount_table_of(mount, path);
    if (table != mount->top)
        return table;
    /* Without the lock, so that a slow table holds up no other. */
    g_autofree char *stored = fs_mount_stored_path(path);
    g_autofree char *location = g_build_path("/", mount->top->meta->storage->location, stored, NULL);
    g_autoptr(MetaTable) meta = meta_table_new(&mount->config, location, error);
    if (meta == NULL)
        return NULL;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&mount->lock);
    if (!g_hash_table_contains(mount->tables, path))
        g_hash_table_insert(mount->tables, g_strdup(path), table_new(mount, g_steal_pointer(&meta)));
    return g_hash_table_lookup(mount->tables, path);
}
