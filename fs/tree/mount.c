#include "fs/tree/mount.h"

#include "fs/base/error-log.h"
#include "fs/jobs/jobs.h"
#include "fs/tree/backup-log.h"
#include "fs/tree/renderers.h"

/* For how long after a listing its names are taken for the tables that there are. */
#define BROWSING_SECONDS 60

/* The storage does not know which path in the mount is waiting. */
static void log_retry(gpointer errors, const GError *failure)
{
    fs_error_log_add(errors, ".", failure);
}

static FsTable *table_new(const FsMount *mount, const char *database, const char *name)
{
    FsTable *table = g_new(FsTable, 1);
    *table = (FsTable){.database = g_strdup(database),
                       .name = g_strdup(name),
                       .opened = g_ptr_array_new_with_free_func((GDestroyNotify)meta_table_unref),
                       .errors = fs_error_log_new(),
                       .backups = fs_backup_log_new()};
    table->jobs = fs_jobs_new(&mount->source, name != NULL ? fs_options_name_table(database, name) : NULL,
                              mount->config.cache, table->errors);
    return table;
}

static void table_free(gpointer data)
{
    FsTable *table = data;
    fs_jobs_free(table->jobs);
    fs_backup_log_free(table->backups);
    fs_error_log_free(table->errors);
    g_ptr_array_unref(table->opened);
    g_free(table->database);
    g_free(table->name);
    g_free(table);
}

/* Takes `meta`. */
static void table_install(FsMount *mount, FsTable *table, MetaTable *meta)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&mount->lock);
    if (table->meta != NULL && g_str_equal(table->meta->key, meta->key)) {
        meta_table_unref(meta);
        return;
    }
    meta->storage->listener = (MetaRetryListener){log_retry, table->errors};
    g_ptr_array_add(table->opened, meta);
    table->meta = meta;
}

static gboolean are_nested(const char *a, const char *b)
{
    return b != NULL && (meta_path_is_within(a, b) || meta_path_is_within(b, a));
}

gboolean fs_mount_check_apart(const FsMount *mount, const char *location, GError **error)
{
    g_autofree char *normal = mount->point != NULL ? meta_location_normalize(location, NULL) : NULL;
    if (normal == NULL || *normal != '/')
        return TRUE;
    /* By its name first, since to resolve a path within the mount would be to read that. */
    g_autofree char *real = are_nested(mount->point, normal) ? g_strdup(normal) : realpath(normal, NULL);
    return !are_nested(mount->point, real) ||
           meta_fail(error, EINVAL, "mount point %s: it must be neither inside the table nor above it",
                     mount->point);
}

/* TRUE with no `*meta` if `current` is what the catalog says. */
static gboolean open_if_changed(FsMount *mount, const char *database, const char *name,
                                const MetaTable *current, MetaTable **meta, GError **error)
{
    g_autoptr(MetaRegistration) registration = meta_catalog_describe(mount->catalog, database, name, error);
    if (registration == NULL)
        return FALSE;
    g_autofree char *key = meta_registration_key(registration);
    return (current != NULL && g_str_equal(current->key, key)) ||
           (fs_mount_check_apart(mount, registration->location, error) &&
            (*meta = meta_table_new_registered(&mount->config, registration, error)) != NULL);
}

gboolean fs_mount_refresh_table(FsMount *mount, FsTable *table, GError **error)
{
    /* A directory's place never changes. */
    if (table->meta != NULL && (mount->catalog == NULL || mount->catalog->ops == &meta_filesystem_catalog))
        return TRUE;
    MetaTable *meta = NULL;
    if (!open_if_changed(mount, table->database, table->name, table->meta, &meta, error))
        return FALSE;
    if (meta != NULL)
        table_install(mount, table, meta);
    return TRUE;
}

static gboolean open_catalog(FsMount *mount, MetaProperties *options, GError **error)
{
    mount->catalog = meta_catalog_open(options, mount->config.cache, mount->config.refresh,
                                       (MetaRetryListener){log_retry, mount->top->errors}, error);
    if (mount->catalog == NULL)
        return FALSE;
    mount->catalog->is_declared = mount->source.catalog != NULL;
    mount->config.context = mount->catalog->context;
    mount->is_remote = mount->catalog->is_remote;
    mount->is_catalog = mount->options->table == NULL;
    if (!mount->is_catalog)
        return fs_mount_refresh_table(mount, mount->top, error);
    g_autoptr(MetaCatalogListing) databases = meta_catalog_list(mount->catalog, NULL, error);
    return databases != NULL;
}

static gboolean open_warehouse(FsMount *mount, GError **error)
{
    g_autoptr(MetaProperties) options = meta_properties_new();
    /* Not through meta_properties_set(), since a directory's name can end in a space. */
    g_hash_table_insert(options, g_strdup("warehouse"), g_strdup(mount->source.location));
    return open_catalog(mount, options, error);
}

static gboolean has_database(FsMount *mount)
{
    g_autoptr(MetaCatalogListing) databases =
        mount->catalog != NULL ? meta_catalog_list(mount->catalog, NULL, NULL) : NULL;
    return databases != NULL && databases->names->names->len > 0;
}

static gboolean open_directory(FsMount *mount, GError **error)
{
    const char *location = mount->source.location;
    g_autoptr(GError) failure = NULL;
    if (mount->options->table != NULL) {
        if (open_warehouse(mount, &failure))
            return TRUE;
        return meta_error_is_missing(failure) && mount->catalog != NULL && !has_database(mount)
                   ? meta_fail(error, EMEDIUMTYPE, "%s: -o table= needs a warehouse or a catalog's file",
                               location)
                   : meta_pass_on(&failure, error);
    }
    g_autoptr(MetaTable) table = meta_table_new(&mount->config, location, error);
    if (table == NULL)
        return FALSE;
    table->storage->listener = (MetaRetryListener){log_retry, mount->top->errors};
    if (meta_table_recognize(table, &failure)) {
        mount->is_remote = table->storage->remote;
        table_install(mount, mount->top, g_steal_pointer(&table));
        return TRUE;
    }
    if (!g_error_matches(failure, META_ERROR, EMEDIUMTYPE))
        return meta_pass_on(&failure, error);
    return (open_warehouse(mount, NULL) && has_database(mount)) ||
           meta_fail(error, EMEDIUMTYPE, "%s; %s", failure->message,
                     g_str_has_suffix(location, META_DATABASE_SUFFIX)
                         ? "for a database, give one of its tables or the warehouse above it"
                         : "nor a warehouse: it has no <database>" META_DATABASE_SUFFIX " directory");
}

static gboolean open_source(FsMount *mount, GError **error)
{
    if (mount->source.catalog == NULL)
        return open_directory(mount, error);
    if (open_catalog(mount, mount->source.catalog, error))
        return TRUE;
    g_prefix_error(error, "%s: ", mount->source.location);
    return FALSE;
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
    mount->listed_at = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_mutex_init(&mount->lock);
    mount->top = table_new(mount, options->database, options->table);
    if (!fs_source_init(&mount->source, options, location, error) || !open_source(mount, error))
        return NULL;
    mount->mtime = mount->is_catalog ? mount->catalog->mtime : mount->top->meta->root.mtime;
    return g_steal_pointer(&mount);
}

void fs_mount_free(FsMount *mount)
{
    g_hash_table_unref(mount->tables);
    g_hash_table_unref(mount->listed_at);
    g_mutex_clear(&mount->lock);
    table_free(mount->top);
    fs_renderers_free(mount->renderers);
    meta_cache_free(mount->contents);
    meta_cache_free(mount->config.cache);
    g_clear_pointer(&mount->catalog, meta_catalog_free);
    fs_source_clear(&mount->source);
    g_free(mount->point);
    g_free(mount);
}

FsTable *fs_mount_table_of(FsMount *mount, const char *path)
{
    const char *slash = mount->is_catalog ? strchr(path, '/') : NULL;
    if (slash == NULL)
        return mount->top;
    g_autofree char *key = g_strndup(path, strchrnul(slash + 1, '/') - path);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&mount->lock);
    FsTable *table = g_hash_table_lookup(mount->tables, key);
    return table != NULL ? table : mount->top;
}

static FsTable *get_table(FsMount *mount, const char *database, const char *name, gboolean adds)
{
    g_autofree char *key = g_strconcat(database, "/", name, NULL);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&mount->lock);
    FsTable *table = g_hash_table_lookup(mount->tables, key);
    if (table == NULL && adds)
        g_hash_table_insert(mount->tables, g_steal_pointer(&key), table = table_new(mount, database, name));
    if (adds && !g_hash_table_contains(mount->listed_at, database))
        g_hash_table_insert(mount->listed_at, g_strdup(database), NULL);
    return table;
}

FsTable *fs_mount_open_table(FsMount *mount, const char *database, const char *name, GError **error)
{
    const FsTable *known = get_table(mount, database, name, FALSE);
    MetaTable *meta = NULL;
    /* Without the lock, so that a slow table holds up no other. */
    if (!open_if_changed(mount, database, name, known != NULL ? known->meta : NULL, &meta, error))
        return NULL;
    FsTable *table = get_table(mount, database, name, TRUE);
    if (meta != NULL)
        table_install(mount, table, meta);
    return table;
}

/* Starts at BROWSING_SECONDS, so that a listing at 0, which stands for never, is always too old. */
static guint seconds_now(void)
{
    return (guint)(g_get_monotonic_time() / G_TIME_SPAN_SECOND) + BROWSING_SECONDS;
}

void fs_mount_note_listing(FsMount *mount, const char *database)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&mount->lock);
    g_hash_table_insert(mount->listed_at, g_strdup(database), GUINT_TO_POINTER(seconds_now()));
}

gboolean fs_mount_uses_database(FsMount *mount, const char *database)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&mount->lock);
    return g_hash_table_contains(mount->listed_at, database);
}

static gboolean is_being_browsed(FsMount *mount, const char *database)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&mount->lock);
    return seconds_now() - GPOINTER_TO_UINT(g_hash_table_lookup(mount->listed_at, database)) <
           BROWSING_SECONDS;
}

FsTable *fs_mount_find_table(FsMount *mount, const char *database, const char *name, GError **error)
{
    FsTable *known = get_table(mount, database, name, FALSE);
    if (mount->is_remote && (known == NULL || known->meta == NULL) && is_being_browsed(mount, database) &&
        meta_catalog_check_listed(mount->catalog, database, name, NULL))
        return get_table(mount, database, name, TRUE);
    g_autoptr(GError) failure = NULL;
    FsTable *table = fs_mount_open_table(mount, database, name, &failure);
    /* Its errors.jsonl and its jobs stay within reach while the catalog is down. */
    if (table == NULL &&
        (known == NULL || !mount->is_remote || meta_error_is_missing(failure) || !meta_keep_going(NULL))) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    return table != NULL ? table : known;
}

void fs_mount_ping(FsMount *mount)
{
    if (mount->is_catalog || (mount->catalog != NULL && mount->catalog->ops != &meta_filesystem_catalog))
        meta_catalog_ping(mount->catalog);
    /* A refusal is an answer too, so it does not matter whether there is such a file. */
    g_autoptr(GError) failure = NULL;
    if (!mount->is_catalog)
        meta_storage_stat(mount->top->meta->storage, "snapshot/LATEST", &(MetaStat){0}, &failure);
}
