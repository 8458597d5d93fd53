/*
 * What the kernel offers and libfuse 3.14 cannot ask for. It is added to an answer as libfuse writes it.
 *
 * Parallel lookups: otherwise the kernel lets one lookup at a time into a directory, and one slow snapshot
 * file holds up every path through snapshots/. libfuse accepts FUSE_CAP_PARALLEL_DIROPS and then leaves it
 * out. Passthrough: see passthrough.h.
 */
#pragma once

#include "fs/fuse/daemon.h"

/* Once the session is mounted. */
gboolean fs_answers_prepare(struct fuse_session *session);

/* Each amends the next answer that this thread writes. */
void fs_answers_amend_init(const struct fuse_conn_info *connection);
void fs_answers_amend_open(gint32 backing_id);
