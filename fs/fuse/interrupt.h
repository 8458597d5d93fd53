/*
 * Ctrl-C. The kernel interrupts a request for any signal that its caller handles, SIGCHLD and SIGWINCH too,
 * and only once. So from then on the caller is watched, and the work is cancelled when it has a terminating
 * signal pending or is gone. The watching runs in the default main context.
 */
#pragma once

#include "fs/fuse/daemon.h"

typedef struct FsInterruptible FsInterruptible;

/* Between these calls the thread's current GCancellable is the request's. End before replying. */
FsInterruptible *fs_interruptible_begin(fuse_req_t request);
void fs_interruptible_end(FsInterruptible *work);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FsInterruptible, fs_interruptible_end)

/* Starts the watching now, for a request that the kernel may never interrupt. */
void fs_interruptible_watch_caller(FsInterruptible *work);

/* Limits on a store's silence: the short for work that can do without it, the long for work that fails. */
#define FS_SHORT_SILENCE (300 * G_TIME_SPAN_MILLISECOND)
#define FS_LONG_SILENCE (1500 * G_TIME_SPAN_MILLISECOND)

/* Cancels the work too once an object store has been silent for that long; see stall.h. */
void fs_interruptible_limit(FsInterruptible *work, gint64 longest_silence);
/* Whether that limit caused `*error`, which is then replaced by one that says so. */
gboolean fs_interruptible_explain(FsInterruptible *work, GError **error);

/* Cancels the work in hand and all that follows, for shutting down. */
void fs_interrupt_all(void);
