/*
 * Starting another program. This is not GSubprocess, which starts a thread that GLib keeps for good: the
 * daemon runs a credential_process before it forks into the background, and would lose that thread.
 */
#pragma once

#include "meta/base/error.h"
#include "meta/base/slice.h"

/* The descriptor under which a process finds `extra`. */
#define META_PROCESS_EXTRA_FD 3

/* Descriptors stay the caller's. The process inherits no others. */
typedef struct {
    char **argv;        /* a program without a slash is looked for in PATH */
    char **environment; /* NULL for ours */
    int input;          /* its standard input; 0 for /dev/null */
    int extra;          /* 0 for none */
    gboolean is_quiet;  /* its standard error goes to /dev/null, and not to ours */
} MetaLaunch;

typedef struct MetaProcess MetaProcess;

/* A process that stays beside its caller. Its standard output goes to /dev/null. */
MetaProcess *meta_process_start(const MetaLaunch *launch, GError **error);
/* Kills it unless it has ended, and frees it. Returns its wait status. */
int meta_process_stop(MetaProcess *process);

typedef struct {
    /* Is given the standard output as it comes. FALSE has the process killed. */
    gboolean (*take)(MetaSlice output, gpointer user, GError **error);
    gpointer user;
    int limit_seconds; /* until it is killed, with ETIMEDOUT; 0 for never */
    int grace_seconds; /* between SIGTERM and SIGKILL, once meta_keep_going() fails */
} MetaListener;

/* Returns when the process is gone. TRUE gives its wait status, also where it was cancelled. */
gboolean meta_process_run(const MetaLaunch *launch, const MetaListener *listener, int *status,
                          GError **error);
