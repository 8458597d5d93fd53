/*
 * Other users in the mount. The daemon reads with its owner's rights, and its caches mix what many files say.
 * So another user gets a local table whole or not at all: only if they could read every file of it
 * themselves. An object store does not know our users, and there the options uid=, gid= and umask= decide.
 */
#pragma once

#include "fs/fuse/inode.h"

/* Takes uid=, gid= and umask= from `options`, and appends the rest to `for_fuse`, each after a ",". */
gboolean fs_sharing_parse(FsSharing *sharing, const GPtrArray *options, GString *for_fuse, GError **error);

/* Amends the owner, group and mode, which the kernel enforces. */
void fs_sharing_describe(const FsDaemon *daemon, const FsInode *inode, struct stat *status);

/* Whether the caller may have what is at `path`, and list it if `lists`. If not, this has replied. */
gboolean fs_sharing_admit(fuse_req_t request, const char *path, gboolean lists);
