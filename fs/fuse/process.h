/* What /proc says of a caller. A request names a thread. */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* Whether it has a terminating signal pending, or is gone. */
gboolean fs_process_wants_out(pid_t thread);

/* The thread's own id where /proc does not say. */
pid_t fs_process_of(pid_t thread);
/* 0 where there is none, or /proc does not say. */
pid_t fs_process_parent(pid_t process);
