#include "fs/fuse/process.h"

#include <signal.h>

#define SIGNAL_BIT(number) (G_GUINT64_CONSTANT(1) << ((number)-1))

static char *read_status(pid_t thread, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", thread);
    g_autofree char *status = NULL;
    return g_file_get_contents(path, &status, NULL, error) ? g_steal_pointer(&status) : NULL;
}

static guint64 field(const char *status, const char *label, guint base)
{
    const char *line = status != NULL ? strstr(status, label) : NULL;
    return line != NULL ? g_ascii_strtoull(line + strlen(label), NULL, base) : 0;
}

gboolean fs_process_wants_out(pid_t thread)
{
    /* Any signal that kills by default shows up as SIGKILL. */
    const guint64 terminating = SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGTERM) | SIGNAL_BIT(SIGHUP) |
                                SIGNAL_BIT(SIGQUIT) | SIGNAL_BIT(SIGKILL);
    g_autoptr(GError) error = NULL;
    g_autofree char *status = read_status(thread, &error);
    if (status == NULL)
        return g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOENT);
    return ((field(status, "\nSigPnd:", 16) | field(status, "\nShdPnd:", 16)) &
            ~field(status, "\nSigBlk:", 16) & terminating) != 0;
}

pid_t fs_process_of(pid_t thread)
{
    g_autofree char *status = read_status(thread, NULL);
    return status != NULL ? (pid_t)field(status, "\nTgid:", 10) : thread;
}

pid_t fs_process_parent(pid_t process)
{
    g_autofree char *status = read_status(process, NULL);
    return (pid_t)field(status, "\nPPid:", 10);
}
