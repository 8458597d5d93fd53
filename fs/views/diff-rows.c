/* diff/rows/: the rows that differ between two snapshots. */
#include "fs/views/row-change.h"
#include "fs/views/sides.h"
#include "fs/views/views.h"

static const char readme[] =
    "A..B.jsonl here has each row that differs between two snapshots: `op` is insert, update or delete,\n"
    "`before` is the row in A and `after` the row in B. Each side is an id, tag-NAME or latest.\n"
    "It is not listed; ask by name:\n"
    "\n"
    "  jq -c 'select(.op == \"delete\").before' 3..7.jsonl\n"
    "  jq -r .op tag-month-end..latest.jsonl | sort | uniq -c\n";

static gboolean bind_diff(FsNode *node, const char *stem, GError **error)
{
    if (!fs_bind_sides(node, stem, error))
        return FALSE;
    fs_depend_on_newest_schema(node);
    return TRUE;
}

static gboolean write_change(gpointer user, const MetaRowChange *change, GError **error)
{
    FsOutput *out = user;
    meta_out_open(out->text, NULL);
    return fs_finish_row_change(out, change, error);
}

static gboolean render_diff(const FsNode *node, FsOutput *out, GError **error)
{
    g_auto(FsSides) sides = {0};
    return fs_sides_load(&sides, node, error) &&
           meta_row_diff(sides.from->snapshot, sides.to->snapshot, write_change, out, error);
}

const FsSpec fs_diff_rows_rows[] = {
    {.name = "README", .flags = FS_FIXED, .text = readme},
    {.suffix = ".jsonl", .flags = FS_FIXED | FS_READS_ROWS, .bind = bind_diff, .render = render_diff},
    {0},
};
