#include "fs/fuse/request.h"

#include "fs/base/error-log.h"
#include "fs/fuse/copies.h"

const FsInode *fs_request_inode(fuse_req_t request, fuse_ino_t id)
{
    return fs_inodes_get(fs_daemon_of(request)->inodes, id);
}

static gboolean check_copy(const FsNode *directory, gpointer request, GError **error)
{
    return !(directory->spec->flags & FS_BACKUP) ||
           fs_copies_continue(fs_daemon_of(request)->copies, directory->path, directory->version,
                              fuse_req_ctx(request)->pid, error);
}

FsNode *fs_request_resolve(fuse_req_t request, const char *path, GError **error)
{
    return fs_node_resolve_checked(fs_daemon_of(request)->mount, path, check_copy, request, error);
}

void fs_request_fail(fuse_req_t request, const char *path, const GError *error)
{
    int code = meta_error_errno(error);
    if (code != ENOENT && code != ESTALE && code != ECANCELED) {
        fs_error_log_add(fs_mount_table_of(fs_daemon_of(request)->mount, path)->errors, path, error);
        code = EIO;
    }
    fuse_reply_err(request, code == ECANCELED ? EINTR : code);
}
