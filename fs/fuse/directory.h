/* The FUSE handlers for an open directory, whose entries are those that it had when it was opened. */
#pragma once

#include "fs/fuse/daemon.h"

void fs_directory_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file);
void fs_directory_read(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                       struct fuse_file_info *file);
void fs_directory_release(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file);
