#include "meta/base/process.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#define SHELL(script) ((char *[]){"sh", "-c", script, NULL})

static gboolean collect(MetaSlice printed, gpointer output, GError **error G_GNUC_UNUSED)
{
    g_string_append_len(output, (const char *)printed.data, (gssize)printed.size);
    return TRUE;
}

static char *output_of(const MetaLaunch *launch, int exit_status)
{
    GString *output = g_string_new(NULL);
    int status = -1;
    g_assert_true(
        meta_process_run(launch, &(MetaListener){collect, output, .limit_seconds = 60}, &status, NULL));
    g_assert_true(WIFEXITED(status));
    g_assert_cmpint(WEXITSTATUS(status), ==, exit_status);
    return g_string_free(output, FALSE);
}

static void assert_no_child_is_left(void)
{
    g_assert_true(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
}

static void test_output(void)
{
    g_autofree char *large = output_of(&(MetaLaunch){.argv = SHELL("cat; yes | head -c 1000000; exit 3")}, 3);
    g_assert_cmpuint(strlen(large), ==, 1000000);
    g_autofree char *late =
        output_of(&(MetaLaunch){.argv = SHELL("printf a; exec >&-; sleep 0.1; exit 4")}, 4);
    g_assert_cmpstr(late, ==, "a");
    assert_no_child_is_left();
}

static void test_descriptors(void)
{
    int ends[2];
    g_assert_cmpint(pipe(ends), ==, 0);
    int other = fcntl(ends[0], F_DUPFD, 50);
    g_assert_cmpint(other, ==, 50);
    g_autofree char *output = output_of(&(MetaLaunch){SHELL("printf $WORD >&3; [ ! -e /proc/$$/fd/50 ]"),
                                                      (char *[]){"WORD=x", NULL}, .extra = ends[1]},
                                        0);
    char word[2] = "";
    g_assert_cmpint(read(ends[0], word, 1), ==, 1);
    g_assert_cmpstr(word, ==, "x");
    g_assert_cmpstr(output, ==, "");
    close(other);
    close(ends[0]);
    close(ends[1]);
}

/* The grandchild keeps the output open until the pipe that it reads is closed. */
static void test_grandchild(void)
{
    int ends[2];
    g_assert_cmpint(pipe(ends), ==, 0);
    g_autofree char *output = output_of(&(MetaLaunch){SHELL("cat <&3 & printf a"), .extra = ends[0]}, 0);
    g_assert_cmpstr(output, ==, "a");
    close(ends[0]);
    close(ends[1]);
}

static gboolean refuse(MetaSlice printed G_GNUC_UNUSED, gpointer user G_GNUC_UNUSED, GError **error)
{
    return meta_fail(error, E2BIG, "too much");
}

static void test_failures(void)
{
    int status = 0;
    g_autoptr(GError) missing = NULL;
    g_assert_false(meta_process_run(&(MetaLaunch){.argv = (char *[]){"/proc/nowhere", NULL}},
                                    &(MetaListener){.take = refuse}, &status, &missing));
    g_assert_nonnull(strstr(missing->message, "/proc/nowhere"));

    g_autoptr(GError) refused = NULL;
    g_assert_false(meta_process_run(&(MetaLaunch){.argv = SHELL("exec yes")}, &(MetaListener){.take = refuse},
                                    &status, &refused));
    g_assert_error(refused, META_ERROR, E2BIG);

    g_autoptr(GError) late = NULL;
    g_assert_false(meta_process_run(&(MetaLaunch){.argv = SHELL("exec sleep 600")},
                                    &(MetaListener){refuse, .limit_seconds = 1}, &status, &late));
    g_assert_error(late, META_ERROR, ETIMEDOUT);
    assert_no_child_is_left();
}

static gboolean cancel(MetaSlice printed G_GNUC_UNUSED, gpointer cancellable, GError **error G_GNUC_UNUSED)
{
    g_cancellable_cancel(cancellable);
    return TRUE;
}

/* The signal that ends a script which is cancelled once it has printed. */
static int signal_after_cancelling(char *script, int grace_seconds)
{
    g_autoptr(GCancellable) work = g_cancellable_new();
    int status = 0;
    g_cancellable_push_current(work);
    g_assert_true(meta_process_run(&(MetaLaunch){.argv = SHELL(script)},
                                   &(MetaListener){cancel, work, .grace_seconds = grace_seconds}, &status,
                                   NULL));
    g_cancellable_pop_current(work);
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

static void test_cancelling(void)
{
    g_assert_cmpint(signal_after_cancelling("echo; exec sleep 600", 60), ==, SIGTERM);
    g_assert_cmpint(signal_after_cancelling("trap '' TERM; echo; exec sleep 600", 0), ==, SIGKILL);
    assert_no_child_is_left();
}

/* libfuse's threads block the signals that end a process. */
static void test_blocked_signals(void)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    g_autofree char *output =
        output_of(&(MetaLaunch){.argv = (char *[]){"grep", "SigBlk", "/proc/self/status", NULL}}, 0);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    g_assert_cmpstr(output, ==, "SigBlk:\t0000000000000000\n");
}

static void test_stop(void)
{
    int status = meta_process_stop(meta_process_start(&(MetaLaunch){.argv = SHELL("exec sleep 600")}, NULL));
    g_assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    assert_no_child_is_left();
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/process/output", test_output);
    g_test_add_func("/process/descriptors", test_descriptors);
    g_test_add_func("/process/grandchild", test_grandchild);
    g_test_add_func("/process/failures", test_failures);
    g_test_add_func("/process/cancelling", test_cancelling);
    g_test_add_func("/process/blocked-signals", test_blocked_signals);
    g_test_add_func("/process/stop", test_stop);
    return g_test_run();
}
