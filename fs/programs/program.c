#include "fs/programs/program.h"

#include "meta/base/terminal.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void print_message(const char *message)
{
    g_autofree char *safe = meta_printable(meta_slice_of_string(message));
    (void)fprintf(stderr, "%s: %s\n", g_get_prgname(), safe);
}

static void log_to_stderr(const char *domain G_GNUC_UNUSED, GLogLevelFlags level, const char *message,
                          gpointer user G_GNUC_UNUSED)
{
    if (!(level & (G_LOG_LEVEL_DEBUG | G_LOG_LEVEL_INFO)))
        print_message(message);
}

void fs_program_init(const char *name)
{
    g_set_prgname(name);
    g_log_set_default_handler(log_to_stderr, NULL);
    /* Past `ulimit -f` a write then fails like any other, and what it had begun is cleaned up. */
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

GStrv fs_program_arguments(char **argv)
{
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    for (; *argv != NULL; argv++) {
        gboolean attached = g_str_has_prefix(*argv, "-o") && (*argv)[2] != '\0';
        if (attached)
            g_strv_builder_add(arguments, "-o");
        g_strv_builder_add(arguments, *argv + (attached ? 2 : 0));
    }
    return g_strv_builder_end(arguments);
}

static gpointer await_closing(gpointer unused G_GNUC_UNUSED)
{
    /* A program that has written all that it had needs this long at most to end by itself. */
    const gulong grace = 500 * G_TIME_SPAN_MILLISECOND;
    if (TEMP_FAILURE_RETRY(poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, -1)) <= 0)
        return NULL;
    g_usleep(grace);
    (void)raise(SIGPIPE);
    _exit(FS_EXIT_FAILED);
}

void fs_program_end_with_reader(void)
{
    static GThread *watcher;
    if (watcher == NULL)
        watcher = g_thread_try_new("watcher", await_closing, NULL, NULL);
}

void fs_program_print_version(void)
{
    g_print("%s %s\n", g_get_prgname(), PAIMONFS_VERSION);
}

int fs_program_fail(const GError *error)
{
    print_message(error->message);
    if (error->domain != G_OPTION_ERROR)
        return FS_EXIT_FAILED;
    g_printerr("Try '%s --help'.\n", g_get_prgname());
    return FS_EXIT_USAGE;
}
