#include "fs/jobs/jobs.h"

#include "fs/jobs/arguments.h"
#include "fs/jobs/child.h"
#include "meta/base/limits.h"

#define MAX_RECORDS 1000
/* What `check` finds can be large, so the oldest records also go when together they hold more than this. */
#define MAX_RECORDS_SIZE (64 * META_MIB)
#define MAX_QUEUED 100
/* How much its record shows of a line that is no command at all. */
#define MAX_SHOWN_LENGTH 200

/* A g_atomic_rc_box. The queue's lock guards `record`, apart from its progress. */
typedef struct {
    FsJobRecord record;
    gint64 changed_at;
    GStrv argv; /* of its child */
    GCancellable *cancellable;
} Job;

struct FsJobs {
    const FsSource *source;
    char *table_option;
    MetaCache *cache;
    FsErrorLog *errors;

    GMutex lock;   /* guards the rest */
    GCond changed; /* a job was queued or has ended, or `stopping` was set */
    GQueue all;    /* Job, oldest first; each is a reference */
    GQueue queued; /* Job, borrowed from `all`, which drops only those that have ended */
    GThread *runner;
    guint64 last_number;
    gboolean stopping;
};

static void job_clear(gpointer data)
{
    Job *job = data;
    fs_job_record_clear(&job->record);
    g_strfreev(job->argv);
    g_object_unref(job->cancellable);
}

static void job_unref(Job *job)
{
    g_atomic_rc_box_release_full(job, job_clear);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_unref)

FsJobs *fs_jobs_new(const FsSource *source, char *table_option, MetaCache *cache, FsErrorLog *errors)
{
    FsJobs *jobs = g_new0(FsJobs, 1);
    jobs->source = source;
    jobs->table_option = table_option;
    jobs->cache = cache;
    jobs->errors = errors;
    g_mutex_init(&jobs->lock);
    g_cond_init(&jobs->changed);
    return jobs;
}

/* From here to fs_jobs_submit(), the caller holds the lock unless a function takes it itself. */

static Job *find_job(FsJobs *jobs, const char *id)
{
    for (GList *link = jobs->all.tail; link != NULL; link = link->prev) {
        Job *job = link->data;
        if (g_str_equal(job->record.id, id))
            return job;
    }
    return NULL;
}

static void forget_old_jobs(FsJobs *jobs)
{
    gsize count = 0;
    gsize size = 0;
    for (GList *link = jobs->all.tail, *older; link != NULL; link = older) {
        Job *job = link->data;
        older = link->prev;
        gboolean too_old = ++count > MAX_RECORDS || size > MAX_RECORDS_SIZE;
        size += strlen(job->record.command) + meta_slice_of_string(job->record.result).size;
        if (too_old && fs_job_record_has_ended(&job->record)) {
            g_queue_delete_link(&jobs->all, link);
            job_unref(job);
        }
    }
}

/* Returns a new reference. Without an `id`, the job gets the next number that is free. */
static Job *add_job(FsJobs *jobs, const char *id, const char *command)
{
    char number[sizeof "18446744073709551615"];
    while (id == NULL) {
        g_snprintf(number, sizeof number, "%" G_GUINT64_FORMAT, ++jobs->last_number);
        id = find_job(jobs, number) == NULL ? number : NULL;
    }
    Job *job = g_atomic_rc_box_new0(Job);
    fs_job_record_init(&job->record, id, command);
    job->changed_at = g_get_real_time();
    job->cancellable = g_cancellable_new();
    g_queue_push_tail(&jobs->all, g_atomic_rc_box_acquire(job));
    forget_old_jobs(jobs);
    return job;
}

/* Takes `result` and `error`. */
static void finish_job(FsJobs *jobs, Job *job, char *result, GError *error)
{
    fs_job_record_finish(&job->record, result, error);
    job->changed_at = g_get_real_time();
    g_clear_pointer(&job->argv, g_strfreev);
    if (job->record.state == FS_JOB_FAILED) {
        g_autofree char *path = g_strdup_printf("jobs/%s.json", job->record.id);
        fs_error_log_add(jobs->errors, path, error);
    }
    g_cond_broadcast(&jobs->changed);
}

static void cancel_job(FsJobs *jobs, Job *job)
{
    if (g_queue_remove(&jobs->queued, job))
        finish_job(jobs, job, NULL, g_error_new_literal(META_ERROR, ECANCELED, "cancelled"));
    else
        g_cancellable_cancel(job->cancellable);
}

static void wait_for_job(FsJobs *jobs, const Job *job)
{
    while (!fs_job_record_has_ended(&job->record))
        g_cond_wait(&jobs->changed, &jobs->lock);
}

static gpointer run_queue(gpointer data)
{
    FsJobs *jobs = data;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&jobs->lock);
    while (!jobs->stopping) {
        Job *job = g_queue_pop_head(&jobs->queued);
        if (job == NULL) {
            g_cond_wait(&jobs->changed, &jobs->lock);
            continue;
        }
        fs_job_record_start(&job->record);
        g_mutex_unlock(&jobs->lock);

        char *result = NULL;
        GError *error = NULL;
        fs_child_run(jobs->source, job->argv, job->cancellable, &job->record.progress, &result, &error);
        /* Before anyone learns that the job has ended; and after a failure too, which may follow a commit. */
        meta_cache_expire(jobs->cache);

        g_mutex_lock(&jobs->lock);
        finish_job(jobs, job, result, error);
    }
    return NULL;
}

static gboolean queue_job(FsJobs *jobs, Job *job, char **words, GError **error)
{
    if (jobs->queued.length >= MAX_QUEUED)
        return meta_fail(error, EBUSY, "%d jobs are queued already", MAX_QUEUED);
    if (jobs->runner == NULL)
        jobs->runner = g_thread_try_new("jobs", run_queue, jobs, error);
    if (jobs->runner == NULL)
        return FALSE;
    job->argv = fs_child_argv(jobs->source, jobs->table_option, words);
    g_queue_push_tail(&jobs->queued, job);
    g_cond_broadcast(&jobs->changed);
    return TRUE;
}

/* The target may end before the signal reaches it, so the result says how it did end. */
static gboolean run_cancel(FsJobs *jobs, Job *job, const FsArguments *arguments, GError **error)
{
    Job *found = find_job(jobs, arguments->operand);
    /* Only an older job can be found, so no two of these wait for each other. */
    if (found == NULL || found == job)
        return meta_fail(error, EINVAL, "there is no job \"%s\"", arguments->operand);
    g_autoptr(Job) target = g_atomic_rc_box_acquire(found);
    fs_job_record_start(&job->record);
    cancel_job(jobs, target);
    if (!fs_arguments_flag(arguments, "background"))
        wait_for_job(jobs, target);

    GString *result = g_string_new("{");
    meta_out_string(result, "id", target->record.id);
    meta_out_string(result, "state", fs_job_state_name(target->record.state));
    meta_out_close(result);
    finish_job(jobs, job, g_string_free(result, FALSE), NULL);
    return TRUE;
}

/*
 * Makes a record, and starts the job unless there is a `refusal`, which it takes. Returns a new reference.
 * Takes the lock.
 */
static Job *start_job(FsJobs *jobs, const char *command, char **words, const FsArguments *arguments,
                      GError *refusal)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&jobs->lock);
    gboolean used = arguments->id != NULL && find_job(jobs, arguments->id) != NULL;
    if (used) {
        g_clear_error(&refusal);
        meta_fail(&refusal, EINVAL, "there is a job \"%s\" already", arguments->id);
    }
    Job *job = add_job(jobs, used ? NULL : arguments->id, command);
    if (refusal == NULL && arguments->command == &fs_command_cancel)
        run_cancel(jobs, job, arguments, &refusal);
    else if (refusal == NULL)
        queue_job(jobs, job, words, &refusal);
    if (refusal != NULL)
        finish_job(jobs, job, NULL, refusal);
    return job;
}

typedef struct {
    FsJobs *jobs;
    Job *job;
} Waiter;

static void on_writer_cancelled(GCancellable *cancellable G_GNUC_UNUSED, gpointer data)
{
    const Waiter *waiter = data;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&waiter->jobs->lock);
    cancel_job(waiter->jobs, waiter->job);
}

static gboolean await_outcome(FsJobs *jobs, Job *job, gboolean background, GError **error)
{
    GCancellable *writer = background ? NULL : g_cancellable_get_current();
    Waiter waiter = {jobs, job};
    gulong handler =
        writer != NULL ? g_cancellable_connect(writer, G_CALLBACK(on_writer_cancelled), &waiter, NULL) : 0;
    g_mutex_lock(&jobs->lock);
    if (!background)
        wait_for_job(jobs, job);
    /* In the background, only a refusal counts, however soon a job that did start fails. */
    gboolean failed = job->record.error != NULL && (!background || job->record.started_at == META_ABSENT);
    if (failed)
        meta_fail_as(job->record.error, error);
    g_mutex_unlock(&jobs->lock);
    g_cancellable_disconnect(writer, handler);
    return !failed;
}

gboolean fs_jobs_submit(FsJobs *jobs, MetaSlice line, GError **error)
{
    GError *refusal = NULL;
    g_auto(GStrv) words = fs_line_split(line, &refusal);
    if (words != NULL && words[0] == NULL)
        return TRUE;
    g_auto(FsArguments) arguments = {0};
    gboolean background = words != NULL && fs_arguments_parse(&arguments, words, &refusal) &&
                          fs_arguments_check_allowed(&arguments, jobs->source->options, &refusal) &&
                          fs_arguments_flag(&arguments, "background");
    g_autofree char *command =
        words != NULL ? fs_line_join(words)
                      : g_utf8_make_valid((const char *)line.data, (gssize)MIN(line.size, MAX_SHOWN_LENGTH));
    g_autoptr(Job) job = start_job(jobs, command, words, &arguments, refusal);
    return await_outcome(jobs, job, background, error);
}

void fs_jobs_list(FsJobs *jobs, MetaNameSink *ids)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&jobs->lock);
    for (GList *link = jobs->all.head; link != NULL; link = link->next)
        ids->add(ids, ((Job *)link->data)->record.id);
}

char *fs_jobs_last_id(FsJobs *jobs)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&jobs->lock);
    const Job *job = g_queue_peek_tail(&jobs->all);
    return job != NULL ? g_strdup(job->record.id) : NULL;
}

gboolean fs_jobs_describe(FsJobs *jobs, const char *id, GString *out, gint64 *mtime)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&jobs->lock);
    const Job *job = find_job(jobs, id);
    if (job == NULL)
        return FALSE;
    *mtime = job->record.state == FS_JOB_RUNNING ? g_get_real_time() : job->changed_at;
    if (out != NULL)
        fs_out_job_record(out, &job->record);
    return TRUE;
}

void fs_jobs_free(FsJobs *jobs)
{
    g_mutex_lock(&jobs->lock);
    jobs->stopping = TRUE;
    for (GList *link = jobs->all.head; link != NULL; link = link->next)
        cancel_job(jobs, link->data);
    GThread *runner = g_steal_pointer(&jobs->runner);
    g_cond_broadcast(&jobs->changed);
    g_mutex_unlock(&jobs->lock);
    if (runner != NULL)
        g_thread_join(runner);

    g_queue_clear_full(&jobs->all, (GDestroyNotify)job_unref);
    g_cond_clear(&jobs->changed);
    g_mutex_clear(&jobs->lock);
    g_free(jobs->table_option);
    g_free(jobs);
}
