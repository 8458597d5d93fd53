/* The command has a thread of its own, while the main one shows its progress and waits for signals. */
#include "fs/programs/execute.h"

#include "fs/jobs/arguments.h"
#include "fs/jobs/child.h"
#include "fs/programs/all-tables.h"
#include "fs/programs/help.h"
#include "fs/programs/outcome.h"
#include "fs/programs/program.h"
#include "fs/programs/progress-bar.h"
#include "meta/catalog/lock.h"
#include "meta/commit/authority.h"

#include <stdio.h>

#define TICK_NANOS 100000000
/* A command that ends sooner shows no bar. */
#define QUIET_TIME (200 * G_TIME_SPAN_MILLISECOND)
/* How the command's thread wakes the main one. */
#define DONE_SIGNAL SIGUSR1

typedef struct {
    FsOptions options;
    const FsInvocation *invocation;
    const FsArguments *arguments;
    FsJobRecord *record;
    gboolean keeps_result;    /* even after a failure */
    const char *commit_terms; /* for the command that is suggested next */
    GCancellable *cancellable;
    pthread_t watcher;
    _Atomic gboolean done;
} Run;

static gboolean call_command(Run *run, GString *result, GError **error)
{
    g_autoptr(FsMount) mount = fs_program_open(&run->options, run->invocation->location, error);
    if (mount == NULL)
        return FALSE;
    MetaTable *table = mount->top->meta;
    if (mount->is_catalog && !(run->arguments->command->flags & FS_COMMAND_ON_TABLES))
        return fs_program_need_table(mount, run->arguments->command->name, error);
    if (mount->is_catalog) {
        gsize empty = result->len;
        gboolean ok = fs_run_on_all_tables(mount, run->arguments, run->invocation->words,
                                           &run->record->progress, result, error);
        run->keeps_result = result->len > empty;
        return ok;
    }
    if (fs_arguments_flag(run->arguments, "tables"))
        return meta_fail(error, EINVAL, "--tables needs a whole warehouse or catalog, but %s is one table",
                         table->storage->location);
    run->commit_terms = run->options.direct_commit ? NULL : meta_direct_commit_terms(table);
    g_autoptr(MetaBranch) branch =
        meta_branch_open(table, fs_arguments_value(run->arguments, "branch"), error);
    if (branch == NULL)
        return FALSE;
    if ((run->arguments->command->flags & FS_COMMAND_ON_BRANCH) && !meta_branch_is_main(branch))
        meta_out_string(result, "branch", branch->name);
    FsCall call = {run->arguments, table, branch, &run->record->progress, result};
    return meta_keep_going(error) && run->arguments->command->run(&call, error);
}

static gpointer run_command(gpointer data)
{
    Run *run = data;
    GError *error = NULL;
    GString *result = g_string_new("{");
    g_cancellable_push_current(run->cancellable);
    gboolean has_result = call_command(run, result, &error) || run->keeps_result ||
                          g_error_matches(error, META_ERROR, FS_FOUND_PROBLEMS);
    g_cancellable_pop_current(run->cancellable);
    meta_out_close(result);
    fs_job_record_finish(run->record, g_string_free(result, !has_result), error);
    run->done = TRUE;
    pthread_kill(run->watcher, DONE_SIGNAL);
    return NULL;
}

static sigset_t watched_signals(gboolean is_child)
{
    static const int stopping[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP};
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, DONE_SIGNAL);
    for (gsize i = 0; i < G_N_ELEMENTS(stopping); i++) {
        /* What nohup or a shell's "&" has turned off stays off, but the daemon must be able to cancel. */
        struct sigaction action;
        if (sigaction(stopping[i], NULL, &action) != 0 || action.sa_handler != SIG_IGN ||
            (is_child && stopping[i] == SIGTERM))
            sigaddset(&signals, stopping[i]);
    }
    return signals;
}

/*
 * Has the signal's usual effect, once no catalog's lock is held. A shell ends a script or a loop on Ctrl-C
 * only if the program died of it.
 */
static void obey_signal(int signal_number)
{
    sigset_t only;
    meta_table_locks_await_release();
    sigemptyset(&only);
    sigaddset(&only, signal_number);
    (void)signal(signal_number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    (void)raise(signal_number);
    pthread_sigmask(SIG_BLOCK, &only, NULL);
}

/* Returns when the command has ended; TRUE if Ctrl-C was pressed meanwhile. */
static gboolean watch(Run *run, const sigset_t *signals, gboolean is_child)
{
    /* Not from the background, where it would draw over the user's prompt. */
    gboolean has_bar = !is_child && tcgetpgrp(STDERR_FILENO) == getpgrp();
    gboolean interrupted = FALSE;
    gint64 started = g_get_monotonic_time();
    gint64 deadline = G_MAXINT64;
    while (!run->done) {
        int received = sigtimedwait(signals, NULL, &(struct timespec){.tv_nsec = TICK_NANOS});
        gint64 now = g_get_monotonic_time();
        gboolean orphaned = is_child && !fs_child_report_progress(&run->record->progress);
        if (orphaned)
            deadline = MIN(deadline, now + FS_GRACE_SECONDS * G_TIME_SPAN_SECOND);
        if (now > deadline)
            obey_signal(SIGTERM);
        if (received == SIGINT && interrupted)
            obey_signal(SIGINT);
        interrupted |= received == SIGINT;
        if (orphaned || (received > 0 && received != DONE_SIGNAL && received != SIGTSTP))
            g_cancellable_cancel(run->cancellable);
        if (received == SIGTSTP || received == SIGQUIT)
            obey_signal(received);
        if (has_bar && now - started >= QUIET_TIME)
            fs_progress_bar_draw(g_cancellable_is_cancelled(run->cancellable) ? "cancelling"
                                                                              : run->arguments->command->name,
                                 &run->record->progress, now - started);
    }
    if (has_bar && (interrupted || g_get_monotonic_time() - started >= QUIET_TIME))
        fs_progress_bar_erase();
    return interrupted;
}

static gboolean execute(Run *run, gboolean is_child)
{
    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    sigset_t signals = watched_signals(is_child);
    sigset_t before;
    pthread_sigmask(SIG_BLOCK, &signals, &before);
    run->cancellable = cancellable;
    run->watcher = pthread_self();
    run->options.refresh = 0;
    fs_job_record_start(run->record);

    GThread *thread = g_thread_new("command", run_command, run);
    gboolean interrupted = watch(run, &signals, is_child);
    g_thread_join(thread);
    /* Printing can block for ever, so a user must be able to end that too. */
    sigaddset(&before, DONE_SIGNAL);
    if (!is_child)
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    return interrupted;
}

static gboolean check_needs_no_mount(const FsArguments *arguments, GError **error)
{
    if (arguments->command == &fs_command_cancel)
        return meta_fail(error, EINVAL,
                         "jobs belong to a mount: write \"cancel %s\" to its control file, or stop a running "
                         "paimonctl with Ctrl-C or kill",
                         arguments->operand);
    return !fs_arguments_flag(arguments, "background") ||
           meta_fail(error, EINVAL, "--background needs a mount to run the job; use the shell's & instead");
}

int fs_command_main(const FsInvocation *invocation)
{
    const FsOptions *options = invocation->options;
    char **argv = invocation->words;
    gboolean is_child = g_getenv(FS_CHILD_VARIABLE) != NULL;
    if (is_child)
        (void)signal(SIGPIPE, SIG_IGN);
    GError *refusal = NULL;
    g_auto(FsArguments) arguments = {0};
    gboolean understood = fs_arguments_parse_among(&arguments, fs_help_commands(), argv, &refusal) &&
                          (is_child || check_needs_no_mount(&arguments, &refusal));

    g_autofree char *command = fs_line_join(argv);
    g_auto(FsJobRecord) record = {0};
    fs_job_record_init(&record, arguments.id != NULL ? arguments.id : "1", command);
    gboolean interrupted = FALSE;
    Run run = {.options = *options, .invocation = invocation, .arguments = &arguments, .record = &record};
    if (understood && fs_arguments_check_allowed(&arguments, options, &refusal))
        interrupted = execute(&run, is_child);
    else
        fs_job_record_finish(&record, NULL, refusal);

    gboolean reported = is_child ? fs_child_report_end(&record)
                                 : fs_outcome_print(invocation, &arguments, &record, run.commit_terms);
    if (interrupted && record.state == FS_JOB_CANCELLED)
        obey_signal(SIGINT);
    if (!understood)
        return FS_EXIT_USAGE;
    if (g_error_matches(record.error, META_ERROR, FS_FOUND_PROBLEMS))
        return FS_EXIT_PROBLEMS;
    return reported && record.error == NULL ? EXIT_SUCCESS : FS_EXIT_FAILED;
}
