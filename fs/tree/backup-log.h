/*
 * Which backups a mount has served. A copy takes many requests, and this is what ties them together: it turns
 * a snapshot that goes in the middle of one into an error that no tool forgives. Thread-safe.
 */
#pragma once

#include "meta/base/error.h"
#include "meta/base/hash.h"

typedef struct FsBackupLog FsBackupLog;

FsBackupLog *fs_backup_log_new(void);
void fs_backup_log_free(FsBackupLog *log);

/* Notes a use of the backup at `path`. A copy keeps its schemas, so `*last_schema_id` can be raised. */
void fs_backup_log_use(FsBackupLog *log, const char *path, MetaHash version, gint64 *last_schema_id);

/* For a `bind` that has failed: turns ENOENT into EIO if a backup at or below `path` has been served. */
gboolean fs_backup_log_fail(FsBackupLog *log, const char *path, GError **error);
