/* What one run of either program shares: its options, its caches, and its table or catalog. */
#pragma once

#include "fs/base/source.h"
#include "meta/table/table.h"

/* The parts of cache_size. The rest is for the program, its inodes and the readers at work. */
#define FS_METADATA_MEMORY(options) ((options)->cache_size / 4 * 3)
#define FS_CONTENT_MEMORY(options) ((options)->cache_size / 16)
/* The capacity of the cache of rendered files. Each costs its fraction of their memory or of spill_size. */
#define FS_CONTENT_SHARES ((gsize)1 << 40)

typedef struct FsMount FsMount;

/* A table, with the state that the mount keeps for it. It lasts as long as the mount. */
typedef struct {
    char *database; /* these two are NULL unless it is a catalog's */
    char *name;
    /* NULL until opened. Replaced when the catalog changes; `opened` keeps the old ones alive. */
    MetaTable *_Atomic meta;
    GPtrArray *opened; /* guarded by the mount's lock */
    struct FsErrorLog *errors;
    struct FsJobs *jobs;
    struct FsBackupLog *backups;
    _Atomic gint64 rows_read_at; /* µs since 1970: when a child last finished reading its data files */
} FsTable;

struct FsMount {
    const FsOptions *options;
    FsSource source;
    MetaConfig config;
    MetaCache *contents; /* rendered files */
    struct FsRenderers *renderers;
    MetaCatalog *catalog; /* NULL for a table that was given by its location */
    FsTable *top;         /* the table; or for a whole catalog one that is never opened, for its error log */
    gboolean is_catalog;  /* it shows all of the catalog's tables */
    gboolean is_remote;   /* it is more than a local directory */
    gint64 mtime;         /* of its root, in µs */
    char *point;          /* where it is mounted, if it is */

    GMutex lock;           /* guards the rest */
    GHashTable *tables;    /* those of a whole catalog that have been used, by "database/table" */
    GHashTable *listed_at; /* by database: when it was last listed, in monotonic seconds; 0 for never */
};

/* `options` must outlive the mount. Starts no thread, so the daemon can still fork afterwards. */
FsMount *fs_mount_new(const FsOptions *options, const char *location, GError **error);
void fs_mount_free(FsMount *mount);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FsMount, fs_mount_free)

/* A whole catalog's table, opened. Nothing of it is read, so a broken one opens too. */
FsTable *fs_mount_open_table(FsMount *mount, const char *database, const char *name, GError **error);

/* The same, but left unopened after a recent listing, so that `ls -l` makes no request for each table. */
FsTable *fs_mount_find_table(FsMount *mount, const char *database, const char *name, GError **error);
void fs_mount_note_listing(FsMount *mount, const char *database);

/* Whether the database has ever been listed, or a table of it used. */
gboolean fs_mount_uses_database(FsMount *mount, const char *database);

/* Opens the table, or opens it anew if the catalog now says something else of it. */
gboolean fs_mount_refresh_table(FsMount *mount, FsTable *table, GError **error);

/* The table that `path` is in, if it has been used; else `top`. */
FsTable *fs_mount_table_of(FsMount *mount, const char *path);

/* Returns when the catalog and the storage have each given any answer, or have been given up. */
void fs_mount_ping(FsMount *mount);

/* EINVAL if a local directory is inside the mount point or above it: the daemon would read itself. */
gboolean fs_mount_check_apart(const FsMount *mount, const char *location, GError **error);
