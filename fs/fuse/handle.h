/* Open files and directories. The kernel releases none once the mount has gone, so the daemon keeps count. */
#pragma once

#include "fs/fuse/daemon.h"

/* Replies to an open or an opendir with `handle` as its `fh`, and takes it. FALSE if the caller is gone. */
gboolean fs_handle_reply(fuse_req_t request, struct fuse_file_info *file, gpointer handle,
                         GDestroyNotify destroy);

/* Replies to a release or a releasedir. */
void fs_handle_release(fuse_req_t request, const struct fuse_file_info *file);

void fs_handles_release_all(void);

gpointer fs_handle_of(const struct fuse_file_info *file);
