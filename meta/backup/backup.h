/* One snapshot as a table of its own: which files a copy has, and where each comes from. Immutable. */
#pragma once

#include "meta/audit/snapshot-files.h"
#include "meta/base/path-index.h"

typedef struct {
    const char *path; /* in the copy; borrowed from whoever asked for it */
    gint64 size;      /* as recorded, or META_ABSENT */
    MetaFileKind kind;
} MetaBackupFile;

typedef struct {
    MetaBranch *branch;
    MetaPathIndex *paths; /* of the copy */
    GArray *external;     /* MetaNamedFile, sorted by path: what stays where it is */
    GArray *ties;         /* MetaBackupTie */
    GBytes *snapshot_json;

    GStringChunk *strings;
} MetaBackup;

/* An option of the copy's newest schema that leads Paimon to something which the copy does not have. */
typedef struct {
    const char *option;
    const char *value;
} MetaBackupTie;

/*
 * Cached. The copy has every schema up to the highest that the snapshot names, or up to `last_schema_id` if
 * that is higher.
 */
MetaBackup *meta_backup_load(MetaSnapshot *snapshot, gint64 last_schema_id, GError **error);
void meta_backup_unref(MetaBackup *backup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaBackup, meta_backup_unref)

/* Fails, with the reason, if the copy would depend on anything outside itself. */
gboolean meta_backup_check_stands_alone(const MetaBackup *backup, GError **error);

/* ENOENT if the copy has no such file. */
gboolean meta_backup_find(const MetaBackup *backup, const char *path, MetaBackupFile *file, GError **error);

/* The files in a directory of the copy, without the optional ones that are gone. */
gboolean meta_backup_list_files(const MetaBackup *backup, const char *path, MetaNameSink *names,
                                GError **error);

/* Both fail if the stored file is not of the recorded size. For any but the snapshot's own JSON. */
gboolean meta_backup_stat(const MetaBackup *backup, const MetaBackupFile *file, MetaStat *stat,
                          GError **error);
MetaFile *meta_backup_open(const MetaBackup *backup, const MetaBackupFile *file, GError **error);
