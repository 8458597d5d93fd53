/*
 * A job in a child paimonctl, so that a crash spares the mount and the job's memory goes back.
 *
 * The child reports on its standard output, in lines of a word and a JSON object: "progress" several times a
 * second, then perhaps "result", then "end". When a line cannot be written, the daemon is gone and the child
 * cancels itself.
 */
#pragma once

#include "fs/base/options.h"
#include "fs/jobs/record.h"
#include "meta/base/process.h"

/* Set in the environment of a child. */
#define FS_CHILD_VARIABLE "PAIMONFS_CHILD"
/* How long a cancelled job has to remove its unfinished files, before it is killed. */
#define FS_GRACE_SECONDS 5

/* The paimonctl beside this program, with our options, to run `words` on the table at `location`. */
GStrv fs_child_argv(const FsOptions *options, const char *location, char **words);

/* The daemon's side. Returns when the child is gone; `*result` may be set even when it fails. */
gboolean fs_child_run(char **argv, GCancellable *cancellable, MetaProgress *progress, char **result,
                      GError **error);
/* For a child that writes to META_PROCESS_EXTRA_FD, which is `output`. It is cancelled with this thread. */
gboolean fs_child_run_into(char **argv, int output, GError **error);

/* The child's side. FALSE if the daemon is gone. */
gboolean fs_child_report_progress(const MetaProgress *progress);
gboolean fs_child_report_end(const FsJobRecord *record);
