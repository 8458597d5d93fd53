/* libfuse's threads serve requests, while the main thread runs GLib's loop for signals and timers. */
#include "fs/fuse/copies.h"
#include "fs/fuse/handle.h"
#include "fs/fuse/inode.h"
#include "fs/fuse/interrupt.h"
#include "fs/fuse/parallel-lookups.h"
#include "fs/fuse/sharing.h"
#include "fs/fuse/stall.h"
#include "meta/base/heap.h"

#include <glib-unix.h>
#include <pthread.h>
#include <syslog.h>

/* A waiting request keeps its thread and must not hold up others, so there is no limit to speak of. */
#define MAX_THREADS 100000
#define MAX_IDLE_THREADS 32
#define WAKE_INTERVAL_MS 20

typedef struct {
    FsDaemon daemon;
    struct fuse_session *session;
    GMainLoop *main_loop;
    pthread_t server;
    int status; /* the server's, once it has ended */
} Run;

static gboolean quit_main_loop(gpointer loop)
{
    g_main_loop_quit(loop);
    return G_SOURCE_REMOVE;
}

static void *serve(void *user)
{
    Run *run = user;
    struct fuse_loop_config *config = fuse_loop_cfg_create();
    fuse_loop_cfg_set_max_threads(config, MAX_THREADS);
    fuse_loop_cfg_set_idle_threads(config, MAX_IDLE_THREADS);
    run->status = fuse_session_loop_mt(run->session, config);
    fuse_loop_cfg_destroy(config);
    g_idle_add(quit_main_loop, run->main_loop);
    return NULL;
}

static void do_nothing(int number G_GNUC_UNUSED)
{
}

/* libfuse's loop looks at its exit flag only when a signal breaks its wait. */
static gboolean wake_server(gpointer run)
{
    pthread_kill(((Run *)run)->server, SIGUSR1);
    return G_SOURCE_CONTINUE;
}

static gboolean on_signal(gpointer user)
{
    Run *run = user;
    fs_interrupt_all();
    fs_inodes_stop_trimming(run->daemon.inodes);
    fuse_session_exit(run->session);
    g_timeout_add(WAKE_INTERVAL_MS, wake_server, run);
    return G_SOURCE_CONTINUE;
}

/* After a forced unmount libfuse waits for its threads, and one of them may be waiting for a job. */
static gboolean notice_lost_connection(gpointer run)
{
    if (fuse_session_exited(((Run *)run)->session))
        fs_interrupt_all();
    return G_SOURCE_CONTINUE;
}

static gboolean serve_until_stopped(Run *run, GError **error)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    g_unix_signal_add(SIGINT, on_signal, run);
    g_unix_signal_add(SIGTERM, on_signal, run);
    g_unix_signal_add(SIGHUP, on_signal, run);
    g_timeout_add_seconds(1, notice_lost_connection, run);

    g_autoptr(GMainLoop) main_loop = run->main_loop = g_main_loop_new(NULL, FALSE);
    int failure = pthread_create(&run->server, NULL, serve, run);
    if (failure == 0) {
        fs_inodes_start_trimming(run->daemon.inodes, run->session);
        g_main_loop_run(main_loop);
        pthread_join(run->server, NULL);
        fs_inodes_stop_trimming(run->daemon.inodes);
        failure = MAX(-run->status, 0);
    }
    return failure == 0 || meta_fail(error, failure, "serving the mount failed: %s", g_strerror(failure));
}

static void log_to_syslog(const char *domain G_GNUC_UNUSED, GLogLevelFlags level, const char *message,
                          gpointer user G_GNUC_UNUSED)
{
    if (!(level & (G_LOG_LEVEL_DEBUG | G_LOG_LEVEL_INFO)))
        syslog(LOG_DAEMON | LOG_WARNING, "%s", message);
}

static struct fuse_session *session_new(FsDaemon *daemon, GError **error)
{
    g_autofree char *source = fs_options_escape(daemon->mount->source.location);
    /* With default_permissions the kernel asks for a file's size before open, as mmap and splice need. */
    g_autoptr(GString) options = g_string_new("-odefault_permissions,subtype=paimonfs,fsname=");
    g_string_append(options, source);
    if (!fs_sharing_parse(&daemon->sharing, daemon->mount->options->others, options, error))
        return NULL;

    char *arguments[] = {"paimonfs", options->str, NULL};
    struct fuse_args args = FUSE_ARGS_INIT(2, arguments);
    struct fuse_session *session = fuse_session_new(&args, &fs_operations, sizeof fs_operations, daemon);
    fuse_opt_free_args(&args);
    if (session == NULL)
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION,
                    "an option given with -o is neither ours nor FUSE's");
    return session;
}

gboolean fs_daemon_run(FsMount *mount, const char *mountpoint, gboolean foreground, GError **error)
{
    meta_heap_keep_tight();

    Run run = {.daemon = {.mount = mount}};
    run.session = session_new(&run.daemon, error);
    if (run.session == NULL)
        return FALSE;
    gboolean ok =
        fuse_session_mount(run.session, mountpoint) == 0 ||
        meta_fail(error, EIO, "%s: cannot mount here; without FUSE, use paimonctl TABLE ls|cat PATH",
                  mountpoint);
    if (ok) {
        ok = (fs_parallel_lookups_prepare(run.session) || meta_fail_errno(error, ENOMEM, mountpoint)) &&
             (fuse_daemonize(foreground) == 0 || meta_fail(error, EIO, "cannot go into the background"));
        if (ok && !foreground)
            g_log_set_default_handler(log_to_syslog, NULL);
        run.daemon.inodes = fs_inodes_new(mount);
        run.daemon.copies = fs_copies_new();
        run.daemon.stall = fs_stall_new(mount);
        ok = ok && serve_until_stopped(&run, error);
        fuse_session_unmount(run.session);
        fs_handles_release_all();
        fs_stall_free(run.daemon.stall);
        fs_copies_free(run.daemon.copies);
        fs_inodes_free(run.daemon.inodes);
    }
    fuse_session_destroy(run.session);
    return ok;
}
