/* The FUSE session, as the handlers see it. */
#pragma once

#define FUSE_USE_VERSION 312

#include "fs/tree/node.h"

#include <fuse_lowlevel.h>

typedef struct {
    FsMount *mount;
    struct FsInodes *inodes;
    struct FsPassthrough *passthrough;
    gboolean shared; /* with other users: allow_other or allow_root */
} FsDaemon;

extern const struct fuse_lowlevel_ops fs_operations;

/* Mounts, and serves until it is unmounted or signalled. Without `foreground` the caller's process exits once
 * mounted. */
gboolean fs_daemon_run(FsMount *mount, const char *mountpoint, gboolean foreground, GError **error);
