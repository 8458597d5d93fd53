/*
 * `latest`. The kernel follows the link itself, so the directory that it leads to must have the table's rows.
 * That is the newest of snapshots/, unless a stored option has other rows read: then it is in current/.
 * as-of/ has each snapshot's own rows in any case.
 */
#include "fs/views/views.h"
#include "meta/rows/scope.h"

#define CURRENT "current"

static gboolean bind_latest(FsNode *node, const char *stem, GError **error)
{
    gint64 id = 0;
    gboolean leaves = FALSE;
    return fs_bind_branch(node, stem, error) &&
           meta_branch_latest_id(node->branch, META_SNAPSHOTS, &id, error) &&
           (id == META_ABSENT || meta_scope_may_leave_tip(node->branch, &leaves, error)) &&
           fs_bind_link(node, leaves ? CURRENT "/" : "snapshots/", id, "", error);
}

/* It is found at any time, and listed while `latest` leads there, so that the link holds in a copy. */
static gboolean list_current(const FsNode *parent, MetaNameSink *stems, GError **error G_GNUC_UNUSED)
{
    g_autoptr(FsNode) link = fs_node_bind_child(parent, fs_latest_rows, "latest", "latest", NULL);
    if (link != NULL && g_str_has_prefix(link->item, CURRENT))
        stems->add(stems, CURRENT);
    return TRUE;
}

static gboolean bind_current(FsNode *node, const char *stem, GError **error)
{
    node->reading = FS_READS_TABLE;
    return (g_str_equal(stem, CURRENT) || fs_no_such_name(error)) && fs_bind_branch(node, stem, error);
}

static gboolean list_latest_id(const FsNode *parent, MetaNameSink *stems, GError **error)
{
    gint64 id = 0;
    if (!meta_branch_latest_id(parent->branch, META_SNAPSHOTS, &id, error))
        return FALSE;
    if (id != META_ABSENT)
        fs_list_number(id, stems);
    return TRUE;
}

static const FsSpec current_rows[] = {
    {.suffix = "",
     .kind = FS_DIRECTORY,
     .list = list_latest_id,
     .bind = fs_bind_snapshot_id,
     .children = fs_snapshot_rows},
    {0},
};

static const FsSpec as_of_rows[] = {
    {.suffix = "", .kind = FS_DIRECTORY, .bind = fs_bind_snapshot_id, .children = fs_snapshot_rows},
    {0},
};

const FsSpec fs_latest_rows[] = {
    {.name = "latest", .kind = FS_LINK, .flags = FS_FIXED, .bind = bind_latest, .render = fs_render_link},
    {.suffix = "",
     .kind = FS_DIRECTORY,
     .list = list_current,
     .bind = bind_current,
     .children = current_rows},
    {.name = "as-of",
     .kind = FS_DIRECTORY,
     .flags = FS_UNLISTED,
     .bind = fs_bind_branch,
     .children = as_of_rows},
    {0},
};
