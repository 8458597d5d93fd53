/* The commands of one mount: their queue and their records. One job runs at a time. Thread-safe. */
#pragma once

#include "fs/base/error-log.h"
#include "fs/base/options.h"
#include "meta/base/name.h"
#include "meta/base/out.h"
#include "meta/table/table.h"

typedef struct FsJobs FsJobs;

/* Its arguments must outlive it. Starts no thread, so the daemon can still fork afterwards. */
FsJobs *fs_jobs_new(MetaTable *table, FsErrorLog *errors, const FsOptions *options);
/* Cancels every job, and waits for the child. Nobody may be inside fs_jobs_submit(). */
void fs_jobs_free(FsJobs *jobs);

/*
 * Runs a line without its newline, and waits for the job unless it has --background. Cancelling the thread's
 * current GCancellable meanwhile cancels the job.
 */
gboolean fs_jobs_submit(FsJobs *jobs, MetaSlice line, GError **error);

/* Oldest first. */
void fs_jobs_list(FsJobs *jobs, MetaNameSink *ids);
/* NULL before the first command. */
char *fs_jobs_last_id(FsJobs *jobs);
/* FALSE if there is no such job. Else gives the time (µs) of its last change, and its record unless `out` is
 * NULL. */
gboolean fs_jobs_describe(FsJobs *jobs, const char *id, GString *out, gint64 *mtime);
