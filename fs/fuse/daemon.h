/* The FUSE session, as the handlers see it. */
#pragma once

#define FUSE_USE_VERSION 312

#include "fs/tree/node.h"

#include <fuse_lowlevel.h>

/* See sharing.h. A number is -1 unless the options give or imply it. */
typedef struct {
    gboolean is_shared; /* allow_other or allow_root */
    gint64 uid;
    gint64 gid;
    gint64 umask;
} FsSharing;

typedef struct {
    FsMount *mount;
    struct FsInodes *inodes;
    struct FsCopies *copies;
    struct FsStall *stall;
    FsSharing sharing;
} FsDaemon;

static inline FsDaemon *fs_daemon_of(fuse_req_t request)
{
    return fuse_req_userdata(request);
}

extern const struct fuse_lowlevel_ops fs_operations;

/* Mounts, and serves until unmounted or signalled. Without `foreground` it forks once it has mounted. */
gboolean fs_daemon_run(FsMount *mount, const char *mountpoint, gboolean foreground, GError **error);
