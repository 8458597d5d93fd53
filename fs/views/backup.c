/* backup/: a snapshot or a tag as a whole table. Below one, a node's `item` is its path in the copy. */
#include "meta/backup/backup.h"
#include "fs/tree/backup-log.h"
#include "fs/views/views.h"
#include "meta/base/name.h"
#include "meta/table/rejections.h"

static const char readme[] =
    "ID/ and tag-NAME/ here are whole Paimon tables that have only that snapshot, data files included.\n"
    "They are not listed; ask for one by name, and copy it with any tool:\n"
    "\n"
    "  tar -C 12 -cf /backups/orders-12.tar .\n"
    "  rsync -a tag-month-end/ /backups/month-end/\n"
    "\n"
    "Trust a copy only if the tool exits with 0. A file that expires meanwhile gives \"Input/output "
    "error\",\n"
    "so where snapshots expire soon, copy a tag. There is no `latest`, since it could move during a copy:\n"
    "table.json has the id. errors.jsonl, at the top of the mount, says why a backup was refused.\n";

static MetaBackup *load_backup(const FsNode *node, GError **error)
{
    MetaBackup *backup = meta_backup_load(node->snapshot, node->last_schema_id, error);
    if (backup == NULL)
        meta_deny_absence(error);
    return backup;
}

/* Paimon reads the latest snapshot under the latest schema, which may be newer; any other under its own. */
static gboolean find_last_schema(FsNode *node, GError **error)
{
    gint64 latest = META_ABSENT;
    node->last_schema_id = node->snapshot->schema_id;
    if (node->snapshot->series == META_SNAPSHOTS &&
        !meta_branch_latest_id(node->branch, META_SNAPSHOTS, &latest, error))
        return FALSE;
    return latest != node->snapshot->id ||
           meta_branch_latest_id(node->branch, META_SCHEMAS, &node->last_schema_id, error);
}

/* All that can be known to go wrong fails here, before a tool has copied anything. */
static gboolean bind_backup(FsNode *node, const char *stem, GError **error)
{
    if (!fs_bind_version(node, stem, error))
        return fs_backup_log_fail(node->table->backups, node->path, error);
    if (!fs_node_check_needs(node, error) || !find_last_schema(node, error) ||
        !meta_rejections_check_own_schema(node->branch, error))
        return meta_deny_absence(error);
    fs_backup_log_use(node->table->backups, node->path, node->version, &node->last_schema_id);
    fs_node_set_item(node, "");
    g_autoptr(MetaBackup) backup = load_backup(node, error);
    if (backup == NULL)
        return FALSE;
    if (node->mount->options->partial_backup || meta_backup_check_stands_alone(backup, error))
        return TRUE;
    g_prefix_error(error, "refused without -o partial_backup, because ");
    return FALSE;
}

static gboolean list_directories(const FsNode *parent, MetaNameSink *stems, GError **error)
{
    g_autoptr(MetaBackup) backup = load_backup(parent, error);
    return backup != NULL &&
           meta_path_index_list(backup->paths, META_INDEXED_DIRECTORY, parent->item, stems, error);
}

static gboolean list_files(const FsNode *parent, MetaNameSink *stems, GError **error)
{
    g_autoptr(MetaBackup) backup = load_backup(parent, error);
    return backup != NULL && meta_backup_list_files(backup, parent->item, stems, error);
}

static MetaBackup *enter(FsNode *node, const char *stem, GError **error)
{
    g_autofree char *path = meta_path_join(node->item, stem);
    fs_node_set_item(node, path);
    return load_backup(node, error);
}

static gboolean bind_directory(FsNode *node, const char *stem, GError **error)
{
    g_autoptr(MetaBackup) backup = enter(node, stem, error);
    return backup != NULL &&
           meta_path_index_find(backup->paths, META_INDEXED_DIRECTORY, node->item, NULL, error);
}

/* A file has its stored time in every backup, by which rsync and restic know that they have it. */
static gboolean bind_file(FsNode *node, const char *stem, GError **error)
{
    g_autoptr(MetaBackup) backup = enter(node, stem, error);
    MetaBackupFile file;
    if (backup == NULL || !meta_backup_find(backup, node->item, &file, error))
        return FALSE;
    MetaStat stat = {.size = (gint64)g_bytes_get_size(backup->snapshot_json), .mtime = node->mtime};
    /* A file that is lost still has its name; opening it tells what is wrong. */
    if (file.kind == META_FILE_ROOT || meta_backup_stat(backup, &file, &stat, NULL)) {
        node->size = stat.size;
        node->mtime = stat.mtime;
    }
    return TRUE;
}

static MetaFile *open_file(const FsNode *node, GError **error)
{
    g_autoptr(MetaBackup) backup = load_backup(node, error);
    if (backup == NULL)
        return NULL;
    MetaBackupFile file;
    MetaFile *opened = NULL;
    g_autoptr(GError) failure = NULL;
    if (!meta_backup_find(backup, node->item, &file, &failure)) {
        if (meta_forgive_missing(failure, error))
            meta_fail(error, EIO, "the snapshot's files have changed");
    } else if (file.kind == META_FILE_ROOT) {
        opened = meta_file_new_from_bytes(node->snapshot->path, backup->snapshot_json);
        opened->stat.mtime = node->mtime;
    } else if ((opened = meta_backup_open(backup, &file, error)) == NULL) {
        meta_deny_absence(error);
    }
    return opened;
}

static gboolean bind_left_out(FsNode *node, const char *stem G_GNUC_UNUSED, GError **error)
{
    g_autoptr(MetaBackup) backup = load_backup(node, error);
    return backup != NULL && (!meta_backup_check_stands_alone(backup, NULL) || fs_no_such_name(error));
}

static gboolean render_left_out(const FsNode *node, FsOutput *out, GError **error)
{
    g_autoptr(MetaBackup) backup = load_backup(node, error);
    if (backup == NULL)
        return FALSE;
    for (guint i = 0; i < backup->external->len; i++) {
        const MetaNamedFile *file = &g_array_index(backup->external, MetaNamedFile, i);
        meta_out_open(out->text, NULL);
        meta_out_string(out->text, "kind", meta_file_kind_name(file->kind));
        meta_out_string(out->text, "path", file->path);
        meta_out_string(out->text, "externalPath", file->external);
        meta_out_optional(out->text, "fileSize", file->size);
        meta_out_close_line(out->text);
        if (!fs_output_flush_if_large(out, error))
            return FALSE;
    }
    for (guint i = 0; i < backup->ties->len; i++) {
        const MetaBackupTie *tie = &g_array_index(backup->ties, MetaBackupTie, i);
        meta_out_open(out->text, NULL);
        meta_out_string(out->text, "kind", "option");
        meta_out_string(out->text, "option", tie->option);
        meta_out_string(out->text, "value", tie->value);
        meta_out_close_line(out->text);
    }
    return TRUE;
}

static const FsSpec stored_rows[] = {
    {.suffix = "",
     .kind = FS_DIRECTORY,
     .flags = FS_COPYABLE,
     .list = list_directories,
     .bind = bind_directory,
     .children = stored_rows},
    {.suffix = "", .flags = FS_COPYABLE, .list = list_files, .bind = bind_file, .open = open_file},
    {0},
};

static const FsSpec top_rows[] = {
    {.name = "external-files.jsonl", .flags = FS_COPYABLE, .bind = bind_left_out, .render = render_left_out},
    {.include = stored_rows},
    {0},
};

const FsSpec fs_backup_rows[] = {
    {.name = "README", .flags = FS_FIXED, .text = readme},
    {.suffix = "",
     .kind = FS_DIRECTORY,
     .flags = FS_BACKUP | FS_COPYABLE | FS_NEEDS_SCHEMA,
     .bind = bind_backup,
     .children = top_rows},
    {0},
};
