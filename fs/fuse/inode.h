/*
 * What the kernel holds node ids for. An inode lives from a lookup until the kernel has forgotten each of its
 * lookups, so a handler may use the one that its request names.
 *
 * The page cache belongs to the node id, so each version of a file gets an id of its own; one that is not
 * FS_FIXED gets a new one at every lookup. A directory keeps its id, so that it can be a working directory.
 * An inode remembers only its path: holding the node would pin snapshots and schemas outside the cache.
 */
#pragma once

#include "fs/fuse/daemon.h"

#include <sys/stat.h>

typedef struct FsInodes FsInodes;

/* Immutable. */
typedef struct {
    const FsSpec *spec;
    const char *path;
    const char *target; /* of a link, unless it is to be found when it is read */
    MetaHash version;
} FsInode;

FsInodes *fs_inodes_new(FsMount *mount);
void fs_inodes_free(FsInodes *inodes);

/*
 * Left alone, the kernel keeps every inode that a `find` has touched. Between these calls a thread asks it
 * to drop the oldest. That can wait for a request's answer, so stop it while requests are still served.
 */
void fs_inodes_start_trimming(FsInodes *inodes, struct fuse_session *session);
void fs_inodes_stop_trimming(FsInodes *inodes);

/* Counts a lookup of `node` in `parent`, and returns its id. */
fuse_ino_t fs_inodes_remember(FsInodes *inodes, fuse_ino_t parent, const FsNode *node, const char *target);
void fs_inodes_forget(FsInodes *inodes, fuse_ino_t id, guint64 lookups);

const FsInode *fs_inodes_get(FsInodes *inodes, fuse_ino_t id);

/* FALSE while a file's size is unknown. It then shows as 1, since tar would not open an empty file. */
gboolean fs_inodes_stat(FsInodes *inodes, fuse_ino_t id, struct stat *status);

/* Records a file's size and time. FALSE if it had another size: the next lookup then gives a new id. */
gboolean fs_inodes_settle(FsInodes *inodes, fuse_ino_t id, const MetaStat *content);

/* A path has the same number on every mount of the table. */
ino_t fs_inode_number(const char *path);
mode_t fs_inode_type(FsKind kind);
