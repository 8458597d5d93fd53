/*
 * Unless it is told otherwise, the kernel lets one lookup at a time into a directory, so one slow snapshot
 * file holds up every path through snapshots/. libfuse 3.14 accepts FUSE_CAP_PARALLEL_DIROPS and then leaves
 * it out of its answer to INIT. So the flag is added as that answer is written.
 */
#pragma once

#include "fs/fuse/daemon.h"

/* Once the session is mounted. */
gboolean fs_parallel_lookups_prepare(struct fuse_session *session);

/* From the handler of INIT. */
void fs_parallel_lookups_request(const struct fuse_conn_info *connection);
