/* diff/: the net change between two snapshots or tags. */
#include "fs/views/record.h"
#include "fs/views/sides.h"
#include "fs/views/views.h"

static const char readme[] =
    "A..B.jsonl here has the files that are live in only one of two snapshots: `kind` is DELETE for those "
    "in\n"
    "A and ADD for those in B. Each side is an id, tag-NAME or latest. It is not listed; ask by name:\n"
    "\n"
    "  jq -r '[.kind, .level, .path] | @tsv' 3..7.jsonl\n"
    "  jq -s 'map(select(.kind == \"ADD\").fileSize) | add' tag-month-end..12.jsonl\n"
    "\n"
    "rows/A..B.jsonl has the rows that differ.\n";

typedef struct {
    MetaEntryKind kind;
    MetaIdentities others; /* of the other side's files */
} Pass;

static gboolean change_line(FsRecordWriter *writer, const MetaEntry *entry, GError **error)
{
    const Pass *pass = writer->user;
    if (meta_hash_set_contains(&pass->others.set, meta_entry_identity(entry)))
        return TRUE;
    meta_out_open(writer->text, NULL);
    fs_write_kind(writer->text, pass->kind);
    gboolean ok = fs_write_file(writer, entry, error);
    meta_out_close_line(writer->text);
    return ok;
}

/* A line of `kind` for each file that `side` has and `other` has not. */
static gboolean render_only_in(const FsNode *side, const FsNode *other, MetaEntryKind kind, FsOutput *out,
                               GError **error)
{
    Pass pass = {kind, {.reservation.cache = side->mount->config.cache}};
    gboolean ok = meta_snapshot_scan_live(other->snapshot, &meta_identity_collector, &pass.others, error) &&
                  fs_render_live_lines(side, (FsLines){.line = change_line, .user = &pass}, out, error);
    meta_identities_clear(&pass.others);
    return ok;
}

static gboolean render_diff(const FsNode *node, FsOutput *out, GError **error)
{
    g_auto(FsSides) sides = {0};
    return fs_sides_load(&sides, node, error) &&
           render_only_in(sides.from, sides.to, META_DELETE, out, error) &&
           render_only_in(sides.to, sides.from, META_ADD, out, error);
}

const FsSpec fs_diff_rows[] = {
    {.name = "README", .flags = FS_FIXED, .text = readme},
    {.suffix = ".jsonl", .flags = FS_FIXED, .bind = fs_bind_sides, .render = render_diff},
    {.name = "rows", .kind = FS_DIRECTORY, .flags = FS_UNLISTED, .children = fs_diff_rows_rows},
    {0},
};
