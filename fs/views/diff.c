/* diff/: the net change between two snapshots or tags. */
#include "fs/views/record.h"
#include "fs/views/views.h"

#define SEPARATOR ".."

static const char readme[] =
    "A..B.jsonl here has the files that are live in only one of two snapshots: `kind` is DELETE for those "
    "in\n"
    "A and ADD for those in B. Each side is an id or tag-NAME. It is not listed; ask by name:\n"
    "\n"
    "  jq -r '[.kind, .level, .path] | @tsv' 3..7.jsonl\n"
    "  jq -s 'map(select(.kind == \"ADD\").fileSize) | add' tag-month-end..12.jsonl\n";

/* Each is the node of the diff, as if it stood in that snapshot's directory. */
typedef struct {
    FsNode *from;
    FsNode *to;
} Sides;

static void sides_clear(Sides *sides)
{
    g_clear_pointer(&sides->from, fs_node_unref);
    g_clear_pointer(&sides->to, fs_node_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sides, sides_clear)

static FsNode *bind_side(const FsNode *node, const char *name, GError **error)
{
    static const FsSpec side = {.flags = FS_NEEDS_SCHEMA, .bind = fs_bind_version};
    return fs_node_bind_child(node, &side, name, name, error);
}

/* A tag's name can hold the separator too, so each one is tried. */
static gboolean bind_sides(const FsNode *node, Sides *sides, GError **error)
{
    for (const char *at = strstr(node->item, SEPARATOR); at != NULL; at = strstr(at + 1, SEPARATOR)) {
        g_autofree char *from = g_strndup(node->item, at - node->item);
        g_autoptr(GError) failure = NULL;
        sides->from = bind_side(node, from, &failure);
        sides->to = sides->from != NULL ? bind_side(node, at + strlen(SEPARATOR), &failure) : NULL;
        if (sides->to != NULL)
            return TRUE;
        sides_clear(sides);
        if (!meta_forgive_missing(failure, error))
            return FALSE;
    }
    fs_no_such_name(error);
    return FALSE;
}

static MetaHash version_of(const Sides *sides)
{
    return meta_hash_extend(sides->from->version,
                            (MetaSlice){(const guint8 *)&sides->to->version, sizeof(MetaHash)});
}

static gboolean bind_diff(FsNode *node, const char *stem, GError **error)
{
    g_auto(Sides) sides = {0};
    fs_node_set_item(node, stem);
    if (!bind_sides(node, &sides, error))
        return FALSE;
    node->version = version_of(&sides);
    node->mtime = MAX(sides.from->mtime, sides.to->mtime);
    return TRUE;
}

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
    g_auto(Sides) sides = {0};
    if (!bind_sides(node, &sides, NULL) || !meta_hash_equal(version_of(&sides), node->version))
        return meta_fail(error, EIO, "one of the two snapshots has just expired or been replaced");
    return fs_node_check_needs(sides.from, error) && fs_node_check_needs(sides.to, error) &&
           render_only_in(sides.from, sides.to, META_DELETE, out, error) &&
           render_only_in(sides.to, sides.from, META_ADD, out, error);
}

const FsSpec fs_diff_rows[] = {
    {.name = "README", .flags = FS_FIXED, .text = readme},
    {.suffix = ".jsonl", .flags = FS_FIXED, .bind = bind_diff, .render = render_diff},
    {0},
};
