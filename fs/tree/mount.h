/* What one run of either program shares: its options, its caches, and the table or warehouse that it shows.
 */
#pragma once

#include "fs/base/options.h"
#include "meta/table/table.h"

/* The parts of cache_size. The rest is for the program, its inodes and the readers at work. */
#define FS_METADATA_MEMORY(options) ((options)->cache_size / 4 * 3)
#define FS_CONTENT_MEMORY(options) ((options)->cache_size / 16)
/* The limit of the cache of rendered files, in which one costs its share of their memory, or of spill_size.
 */
#define FS_CONTENT_SHARES ((gsize)1 << 40)

typedef struct FsMount FsMount;

/* A table, with the state that the mount keeps for it. It lasts as long as the mount. */
typedef struct {
    MetaTable *meta;
    struct FsErrorLog *errors;
    struct FsJobs *jobs;
    struct FsBackupLog *backups;
    _Atomic gint64 rows_read_at; /* µs since 1970: when a child last finished reading its data files */
} FsTable;

struct FsMount {
    const FsOptions *options;
    MetaConfig config;
    MetaCache *contents; /* rendered files */
    struct FsRenderers *renderers;
    FsTable *top; /* the table; or the warehouse, for its storage and its error log */
    gboolean is_warehouse;

    GMutex lock;        /* guards `tables` */
    GHashTable *tables; /* those of a warehouse that have been used, by "database/table" */
};

/* What a database's directory has after its name. */
#define FS_DATABASE_SUFFIX ".db"

/* `options` must outlive the mount. Starts no thread, so the daemon can still fork afterwards. */
FsMount *fs_mount_new(const FsOptions *options, const char *location, GError **error);
void fs_mount_free(FsMount *mount);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FsMount, fs_mount_free)

/* In a warehouse: the directory behind "", "database" or "database/table". */
char *fs_mount_stored_path(const char *path);

/* The warehouse's table at "database/table". Nothing of it is read, so a broken one opens too. */
FsTable *fs_mount_open_table(FsMount *mount, const char *path, GError **error);

/* The open table that `path` is in; else `top`. */
FsTable *fs_mount_table_of(FsMount *mount, const char *path);
