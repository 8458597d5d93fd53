/*
 * Which version of a backup each process is copying. A rollback or a replaced tag gives a backup's name to
 * another snapshot, and a tool that goes by paths would carry on in that one, however long it had paused.
 *
 * A copy begins by listing the backup's top directory. From then on the process is held to that version. A
 * process that lists nothing, such as a `cp` under `xargs`, is held to what was last read under its nearest
 * ancestor. Thread-safe.
 */
#pragma once

#include "fs/fuse/daemon.h"

typedef struct FsCopies FsCopies;

FsCopies *fs_copies_new(void);
void fs_copies_free(FsCopies *copies);

/* `path` is the backup's top directory. `thread` is 0 for any caller outside our pid namespace. */
void fs_copies_begin(FsCopies *copies, const char *path, MetaHash version, pid_t thread);
/* EIO if the caller's copy is of another version. */
gboolean fs_copies_continue(FsCopies *copies, const char *path, MetaHash version, pid_t thread,
                            GError **error);
