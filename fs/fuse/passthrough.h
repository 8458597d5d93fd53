/*
 * A large rendered file is in a temporary file already. For root, Linux 6.9 reads from there directly, which
 * saves a request for each 128 kB and a second copy in the page cache. A table's own files never go this way:
 * one that shrinks must give an error, and not an early end.
 *
 * The kernel fails an open that differs from those of the same inode that are still open, so the first
 * decides.
 */
#pragma once

#include "fs/fuse/daemon.h"

typedef struct FsPassthrough FsPassthrough;

FsPassthrough *fs_passthrough_new(struct fuse_session *session);
void fs_passthrough_free(FsPassthrough *passthrough);

/* Before each answer to an open. `fd` is the temporary file, or -1. */
void fs_passthrough_open(FsPassthrough *passthrough, fuse_ino_t id, int fd);
/* Once that open is released, or its answer was not taken. */
void fs_passthrough_release(FsPassthrough *passthrough, fuse_ino_t id);
