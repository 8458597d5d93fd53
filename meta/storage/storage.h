/*
 * The only way to a table's files. Paths are relative to the storage's root, "" being the root itself,
 * and never lead out of it. Every error blames its path; a missing file is ENOENT. All of it is thread-safe.
 */
#pragma once

#include "meta/net/service.h"
#include "meta/storage/context.h"

typedef struct {
    gint64 size;
    gint64 mtime; /* µs since 1970 */
    gboolean is_directory;
    guint32 mode; /* permission bits */
    guint32 uid;  /* on HDFS, this and `gid` are the GQuarks of names, or 0 for whoever writes */
    guint32 gid;
    gboolean is_link; /* only in a listing, which does not follow symbolic links */
} MetaStat;

typedef struct {
    MetaStat stat; /* only is_directory and is_link, unless listed with META_LIST_STATS */
    char name[];
} MetaDirEntry;

typedef enum { META_LIST_NAMES, META_LIST_STATS } MetaListDetail;

/* Takes a directory's entries as they come. A user embeds it first. */
typedef struct MetaDirSink MetaDirSink;
struct MetaDirSink {
    void (*add)(MetaDirSink *sink, const char *name, const MetaStat *stat);
};

/* An open file. Implementations embed this first in a g_atomic_rc_box. */
typedef struct MetaFile MetaFile;
struct MetaFile {
    gboolean (*read)(MetaFile *file, gint64 offset, gsize size, void *buffer, GError **error);
    void (*clear)(MetaFile *file);
    char *path; /* what errors blame */
    MetaStat stat;
    int fd; /* for splicing; -1 unless the file is on a local disk */
};

/* A file to write. Readers see all of it or none, and it is on stable storage when the call succeeds. */
typedef struct {
    const char *path;
    MetaSlice bytes;
    const MetaStat *like; /* whose owner, group and mode it takes, where the storage has those */
    /* Optional: asked as late as possible before the file appears, which FALSE prevents. */
    gboolean (*confirm)(gpointer user, GError **error);
    gpointer user;
    gboolean is_rewritten; /* Java rewrites it in place, so its writers need more than to read it */
} MetaNewFile;

static inline gboolean meta_new_file_confirm(const MetaNewFile *file, GError **error)
{
    return file->confirm == NULL || file->confirm(file->user, error);
}

typedef enum {
    META_CREATED,
    /* The rest come with an error. */
    META_NAME_TAKEN,    /* EEXIST: the file that is there is surely not this one */
    META_NOT_CREATED,   /* and it never will be */
    META_MAYBE_CREATED, /* read it back to know; if it is absent, it can still appear */
} MetaCreation;

typedef struct MetaStorage MetaStorage;
typedef struct {
    gboolean (*list)(MetaStorage *storage, const char *path, MetaListDetail detail, MetaDirSink *sink,
                     GError **error);
    gboolean (*stat)(MetaStorage *storage, const char *path, MetaStat *stat, GError **error);
    MetaFile *(*open)(MetaStorage *storage, const char *path, GError **error);
    /* Optional, where a whole file takes fewer requests than open and read. `stat` may be NULL. */
    GBytes *(*read)(MetaStorage *storage, const char *path, gsize limit, MetaStat *stat, GError **error);
    void (*clear)(MetaStorage *storage);

    /* Never replaces a file. After a retry of its own, a taken name is META_MAYBE_CREATED. */
    MetaCreation (*create)(MetaStorage *storage, const MetaNewFile *file, GError **error);
    gboolean (*replace)(MetaStorage *storage, const MetaNewFile *file, GError **error);
    /* Succeeds if there is no such file. */
    gboolean (*remove)(MetaStorage *storage, const char *path, GError **error);
    /* Optional, as an object store has no directories. Succeeds if it exists. */
    gboolean (*make_directory)(MetaStorage *storage, const char *path, const MetaStat *like, GError **error);
    /* Optional. A descriptor that holds the lock until it is closed, or -1. */
    int (*lock)(MetaStorage *storage, const char *directory, GError **error);
} MetaStorageOps;

/* Implementations embed this first in a g_atomic_rc_box. */
struct MetaStorage {
    const MetaStorageOps *ops;
    char *location;              /* as meta_location_resolve() gives it */
    MetaStorageContext *context; /* that it was opened with, for the places that its files lead to */
    gboolean remote;             /* each call is a request that takes time and costs money */
    gboolean has_directories;
    gboolean rename_spares_files; /* a rename onto a name that is taken fails, so Java's commit is atomic */
    MetaRetryListener listener;   /* set it before the first call */
};

/*
 * The one spelling of a directory or URI: an absolute path for a path or a `file:` URI, else
 * "scheme://authority/path"; never with a trailing slash. s3a and s3n become s3.
 */
char *meta_location_normalize(const char *location, GError **error);
/* The same, with what only the context knows: the default NameNode, and whether oss means the S3 store. */
char *meta_location_resolve(MetaStorageContext *context, const char *location, GError **error);
/* EACCES for a path with a "." or ".." in it, which a server might resolve. */
gboolean meta_path_check_plain(const char *path, GError **error);

MetaStorage *meta_storage_new(MetaStorageContext *context, const char *location, GError **error);
void meta_storage_unref(MetaStorage *storage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaStorage, meta_storage_unref)

#define META_REMOTE_PARALLELISM 64
/* How many files to work on at once: the cores, or enough requests to hide a store's latency. */
guint meta_storage_parallelism(const MetaStorage *storage);

/*
 * MetaDirEntry, sorted by name. A directory that does not exist is empty, as on an object store. The files
 * "<directory>_$folder$", with which some of Hadoop's clients mark a directory, are left out.
 */
GPtrArray *meta_storage_list(MetaStorage *storage, const char *path, MetaListDetail detail, GError **error);
/* The same in no order, for a directory that may hold millions. */
gboolean meta_storage_list_each(MetaStorage *storage, const char *path, MetaListDetail detail,
                                MetaDirSink *sink, GError **error);
/* On an object store no directory exists, but for the root. */
gboolean meta_storage_stat(MetaStorage *storage, const char *path, MetaStat *stat, GError **error);
/* Only ENOENT counts as absent; any other failure is an error. */
gboolean meta_storage_exists(MetaStorage *storage, const char *path, gboolean *exists, GError **error);
MetaFile *meta_storage_open(MetaStorage *storage, const char *path, GError **error);
/* The whole file, refused if over `limit` bytes. `stat` may be NULL. */
GBytes *meta_storage_read(MetaStorage *storage, const char *path, gsize limit, MetaStat *stat,
                          GError **error);

/*
 * A new hidden name beside `path`: .<name>.paimonfs-<uuid>.tmp. Paimon passes over such files, and removes
 * old ones as orphans; the mark tells ours from those of a writer that may be about to rename.
 */
#define META_TEMPORARY_MARK ".paimonfs-"
char *meta_temporary_path(const char *path);

/* Writing. These do not consult `ro`: call meta_table_check_writable() first. */
MetaCreation meta_storage_create(MetaStorage *storage, const MetaNewFile *file, GError **error);
gboolean meta_storage_replace(MetaStorage *storage, const MetaNewFile *file, GError **error);
/* A file, or a symbolic link itself. One that is gone already is no error. */
gboolean meta_storage_delete(MetaStorage *storage, const char *path, GError **error);
gboolean meta_storage_make_directory(MetaStorage *storage, const char *path, const MetaStat *like,
                                     GError **error);

/* Whether those who had the `needed` rights (as "other" bits) on `like` have them under these owners. */
gboolean meta_stat_keeps_access(guint32 uid, guint32 gid, const MetaStat *like, guint32 needed);

/*
 * Creates a scratch file at `path` twice, and deletes it. ENOTSUP unless the second attempt is refused and
 * leaves the first content: some stores and file systems accept the request and ignore its condition.
 */
gboolean meta_storage_prove_create(MetaStorage *storage, const char *path, const MetaStat *like,
                                   GError **error);

/*
 * Waits for the exclusive lock on a directory, until meta_keep_going() fails. It ends with its process.
 * ENOENT if there is no such directory. Only a mounted file system has locks: elsewhere this excludes nobody.
 */
typedef struct MetaLock MetaLock;
MetaLock *meta_storage_lock(MetaStorage *storage, const char *directory, GError **error);
void meta_lock_release(MetaLock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaLock, meta_lock_release)

/* One block, for g_free(). */
MetaDirEntry *meta_dir_entry_new(const char *name, const MetaStat *stat);

/* Exactly `size` bytes: a range past the end is damage. */
gboolean meta_file_read(MetaFile *file, gint64 offset, gsize size, void *buffer, GError **error);
GBytes *meta_file_read_bytes(MetaFile *file, gint64 offset, gsize size, GError **error);
MetaFile *meta_file_new_from_bytes(const char *path, GBytes *bytes);
/* Takes `fd`, even on failure. */
MetaFile *meta_file_new_from_fd(const char *path, int fd, GError **error);
#define meta_file_ref(file) g_atomic_rc_box_acquire(file)
void meta_file_unref(MetaFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaFile, meta_file_unref)
