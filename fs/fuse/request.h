/* What the handlers share. */
#pragma once

#include "fs/fuse/inode.h"

const FsInode *fs_request_inode(fuse_req_t request, fuse_ino_t id);

/* fs_node_resolve() for the caller, whose copy of a backup keeps to one version. */
FsNode *fs_request_resolve(fuse_req_t request, const char *path, GError **error);

/* The one place where a failure is logged and becomes an errno. ENOENT is for a name that the tree lacks. */
void fs_request_fail(fuse_req_t request, const char *path, const GError *error);
