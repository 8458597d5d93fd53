/* The latest failures of a table, for errors.jsonl. Thread-safe. */
#pragma once

#include "meta/base/error.h"

typedef struct FsErrorLog FsErrorLog;

FsErrorLog *fs_error_log_new(void);
void fs_error_log_free(FsErrorLog *log);

/* `path` is what failed, in the mount. The message also goes to GLib's log. */
void fs_error_log_add(FsErrorLog *log, const char *path, const GError *error);

/* Appends its lines, and returns the time of the last in µs. */
gint64 fs_error_log_write(FsErrorLog *log, GString *text);
