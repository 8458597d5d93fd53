/* log/: each commit that changed a matching row. */
#include "fs/views/row-change.h"
#include "fs/views/views.h"

static const char readme[] =
    "CONDITION.jsonl here has a line for each change to a row that meets the condition before or after it,\n"
    "oldest commit first. Conditions are those of latest/where/, or all. It is not listed; ask by name:\n"
    "\n"
    "  jq -c '[.snapshotId, .commitUser, .op, .after]' id=4711.jsonl\n"
    "  jq -c 'select(.op == \"delete\")' \"status='paid'.jsonl\"\n"
    "\n"
    "If the first line's `op` is expired, what happened up to and in that snapshot is no longer known.\n"
    "After \"Input/output error\", errors.jsonl at the top of the mount says what is wrong.\n";

static gboolean is_all(const char *stem)
{
    g_autofree char *word = g_strstrip(g_strdup(stem));
    return g_ascii_strcasecmp(word, "all") == 0;
}

/* Sets `*condition` to NULL for all rows. It borrows from `newest`. */
static gboolean parse(const char *stem, const MetaSchema *newest, MetaCondition **condition, GError **error)
{
    return is_all(stem) || (*condition = meta_condition_parse(stem, newest, error)) != NULL;
}

/* A rollback reuses ids, so the bytes of both ends count too. What cannot be read is left for the read. */
static void depend_on_snapshots(FsNode *node, const MetaIds *ids)
{
    node->version =
        meta_hash_extend(node->version, (MetaSlice){(const guint8 *)ids->ids, ids->count * sizeof(gint64)});
    for (int end = 0; end < 2 && ids->count > 0; end++) {
        g_autofree char *path =
            meta_branch_id_path(node->branch, META_SNAPSHOTS, ids->ids[end * (ids->count - 1)]);
        g_autoptr(MetaStored) stored = meta_table_read(node->table->meta, path, NULL);
        if (stored == NULL)
            continue;
        node->version = meta_hash_extend(node->version, meta_slice_of_bytes(stored->bytes));
        node->mtime = MAX(node->mtime, stored->stat.mtime);
    }
}

static gboolean bind_log(FsNode *node, const char *stem, GError **error)
{
    g_autoptr(MetaIds) ids = meta_branch_ids(node->branch, META_SNAPSHOTS, error);
    if (ids == NULL)
        return FALSE;
    fs_node_set_item(node, stem);
    node->follows_tip = TRUE;
    depend_on_snapshots(node, ids);
    fs_depend_on_newest_schema(node);
    g_autoptr(MetaSchema) newest = meta_schema_load_latest(node->branch, NULL);
    g_autoptr(MetaCondition) condition = NULL;
    return newest == NULL || parse(stem, newest, &condition, error);
}

static gboolean write_change(gpointer user, const MetaRowChange *change, GError **error)
{
    FsOutput *out = user;
    const MetaSnapshot *snapshot = change->snapshot;
    meta_out_open(out->text, NULL);
    meta_out_int(out->text, "snapshotId", snapshot->id);
    meta_out_string(out->text, "commitUser", snapshot->commit_user);
    meta_out_instant(out->text, "commitTime", snapshot->time_millis);
    return fs_finish_row_change(out, change, error);
}

static gboolean render_log(const FsNode *node, FsOutput *out, GError **error)
{
    g_autoptr(MetaSchema) newest = meta_schema_load_latest(node->branch, error);
    g_autoptr(MetaCondition) condition = NULL;
    return newest != NULL && parse(node->item, newest, &condition, error) &&
           meta_row_log(node->branch, condition, write_change, out, error);
}

const FsSpec fs_log_rows[] = {
    {.name = "README", .flags = FS_FIXED, .text = readme},
    {.suffix = ".jsonl", .flags = FS_FIXED | FS_READS_ROWS, .bind = bind_log, .render = render_log},
    {0},
};
