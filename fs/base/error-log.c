#include "fs/base/error-log.h"

#include "meta/base/out.h"

#define MAX_LINES 1000

struct FsErrorLog {
    GMutex lock;  /* guards the rest */
    GQueue lines; /* oldest first */
    gint64 last_time;
};

FsErrorLog *fs_error_log_new(void)
{
    FsErrorLog *log = g_new0(FsErrorLog, 1);
    g_mutex_init(&log->lock);
    return log;
}

void fs_error_log_free(FsErrorLog *log)
{
    g_queue_clear_full(&log->lines, g_free);
    g_mutex_clear(&log->lock);
    g_free(log);
}

void fs_error_log_add(FsErrorLog *log, const char *path, const GError *error)
{
    gint64 now = g_get_real_time();
    GString *line = g_string_new("{");
    meta_out_instant(line, "time", now / 1000);
    meta_out_string(line, "path", path);
    meta_out_string(line, "file", meta_error_file(error));
    meta_out_string(line, "message", error->message);
    meta_out_close_line(line);
    /* The root's name would only puzzle. */
    if (g_str_equal(path, "."))
        g_message("%s", error->message);
    else
        g_message("%s: %s", path, error->message);

    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&log->lock);
    g_queue_push_tail(&log->lines, g_string_free(line, FALSE));
    if (log->lines.length > MAX_LINES)
        g_free(g_queue_pop_head(&log->lines));
    log->last_time = now;
}

gint64 fs_error_log_write(FsErrorLog *log, GString *text)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&log->lock);
    for (const GList *line = log->lines.head; line != NULL; line = line->next)
        g_string_append(text, line->data);
    return log->last_time;
}
