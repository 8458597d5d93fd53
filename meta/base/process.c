#include "meta/base/process.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#define TICK_MILLIS 20
#define READ_SIZE 65536

struct MetaProcess {
    GPid pid;
    GThread *reaper;
    GMutex lock; /* guards the rest; while `has_ended` is unset, `pid` is no other process's */
    GCond ended;
    gboolean has_ended;
    int status;
};

static gpointer reap(gpointer data)
{
    MetaProcess *process = data;
    TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)process->pid, &(siginfo_t){0}, WEXITED | WNOWAIT));
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&process->lock);
    waitpid(process->pid, &process->status, WNOHANG);
    process->has_ended = TRUE;
    g_cond_signal(&process->ended);
    return NULL;
}

static void send_signal(MetaProcess *process, int number)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&process->lock);
    if (!process->has_ended)
        kill(process->pid, number);
}

static gboolean ends_within(MetaProcess *process, int millis)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&process->lock);
    if (!process->has_ended && millis > 0)
        g_cond_wait_until(&process->ended, &process->lock,
                          g_get_monotonic_time() + millis * G_TIME_SPAN_MILLISECOND);
    return process->has_ended;
}

int meta_process_stop(MetaProcess *process)
{
    send_signal(process, SIGKILL);
    if (process->reaper != NULL)
        g_thread_join(process->reaper);
    else
        reap(process);
    int status = process->status;
    g_cond_clear(&process->ended);
    g_mutex_clear(&process->lock);
    g_free(process);
    return status;
}

/* In the child, which would inherit the mask of a thread that libfuse has shielded from SIGTERM. */
static void unblock_signals(gpointer unused G_GNUC_UNUSED)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static MetaProcess *start(const MetaLaunch *launch, int *output, GError **error)
{
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES |
                        (output == NULL ? G_SPAWN_STDOUT_TO_DEV_NULL : 0) |
                        (launch->is_quiet ? G_SPAWN_STDERR_TO_DEV_NULL : 0);
    GPid pid = 0;
    if (!g_spawn_async_with_pipes_and_fds(
            NULL, (const char *const *)launch->argv, (const char *const *)launch->environment, flags,
            unblock_signals, NULL, launch->input > 0 ? launch->input : -1, -1, -1, &launch->extra,
            (const int[]){META_PROCESS_EXTRA_FD}, launch->extra > 0 ? 1 : 0, &pid, NULL, output, NULL, error))
        return NULL;
    MetaProcess *process = g_new0(MetaProcess, 1);
    process->pid = pid;
    g_mutex_init(&process->lock);
    g_cond_init(&process->ended);
    process->reaper = g_thread_try_new("reaper", reap, process, error);
    if (process->reaper != NULL)
        return process;
    meta_process_stop(process);
    if (output != NULL)
        close(*output);
    return NULL;
}

MetaProcess *meta_process_start(const MetaLaunch *launch, GError **error)
{
    return start(launch, NULL, error);
}

static gint64 seconds_from_now(int seconds)
{
    return g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND;
}

/* Reads until the process has ended, which may be before a child of its own closes the pipe. */
static gboolean listen_to(MetaProcess *process, int output, const MetaListener *listener, GError **error)
{
    g_autofree guint8 *buffer = g_malloc(READ_SIZE);
    gint64 limit = listener->limit_seconds > 0 ? seconds_from_now(listener->limit_seconds) : G_MAXINT64;
    gint64 end_of_grace = G_MAXINT64;
    for (gboolean is_open = TRUE;;) {
        gboolean has_ended = ends_within(process, is_open ? 0 : TICK_MILLIS);
        if (is_open && poll(&(struct pollfd){output, POLLIN, 0}, 1, has_ended ? 0 : TICK_MILLIS) > 0) {
            gssize size = TEMP_FAILURE_RETRY(read(output, buffer, READ_SIZE));
            is_open = size > 0;
            if (is_open && !listener->take((MetaSlice){buffer, size}, listener->user, error))
                return FALSE;
        } else if (has_ended) {
            return TRUE;
        }
        if (end_of_grace == G_MAXINT64 && !meta_keep_going(NULL)) {
            send_signal(process, SIGTERM);
            send_signal(process, SIGCONT);
            end_of_grace = seconds_from_now(listener->grace_seconds);
        }
        if (g_get_monotonic_time() >= end_of_grace)
            return TRUE;
        if (g_get_monotonic_time() >= limit)
            return meta_fail(error, ETIMEDOUT, "it took more than %d seconds", listener->limit_seconds);
    }
}

gboolean meta_process_run(const MetaLaunch *launch, const MetaListener *listener, int *status, GError **error)
{
    int output = -1;
    MetaProcess *process = start(launch, &output, error);
    if (process == NULL)
        return FALSE;
    gboolean ok = listen_to(process, output, listener, error);
    *status = meta_process_stop(process);
    close(output);
    return ok;
}
