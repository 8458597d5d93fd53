/* The commands of one table: their queue and their records. One job runs at a time. Thread-safe. */
#pragma once

#include "fs/base/error-log.h"
#include "fs/base/source.h"
#include "meta/base/cache.h"
#include "meta/base/name.h"
#include "meta/base/out.h"

typedef struct FsJobs FsJobs;

/*
 * Takes `table_option`, which names the table in the source, or is NULL; the rest must outlive it. Starts no
 * thread, so the daemon can still fork afterwards.
 */
FsJobs *fs_jobs_new(const FsSource *source, char *table_option, MetaCache *cache, FsErrorLog *errors);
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
/* Gives the job's last change in µs, and its record unless `out` is NULL. FALSE for an unknown job. */
gboolean fs_jobs_describe(FsJobs *jobs, const char *id, GString *out, gint64 *mtime);
