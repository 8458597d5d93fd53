/* What each branch has; the default branch's is the root itself. */
#include "fs/views/health.h"
#include "fs/views/views.h"
#include "meta/base/name.h"

gboolean fs_list_names(MetaNames *names, MetaNameSink *stems)
{
    g_autoptr(MetaNames) owned = names;
    for (guint i = 0; owned != NULL && i < owned->names->len; i++) {
        g_autofree char *stem = meta_name_encode(owned->names->pdata[i]);
        if (meta_name_is_plain(meta_slice_of_string(stem)))
            stems->add(stems, stem);
    }
    return owned != NULL;
}

void fs_list_number(gint64 number, MetaNameSink *stems)
{
    g_autofree char *stem = g_strdup_printf("%" G_GINT64_FORMAT, number);
    stems->add(stems, stem);
}

gboolean fs_render_stored(const FsNode *node, const char *path, FsOutput *out, GError **error)
{
    g_autoptr(MetaStored) stored = meta_table_read(node->table->meta, path, error);
    if (stored == NULL)
        return FALSE;
    out->mtime = stored->stat.mtime;
    return fs_output_write(out, meta_slice_of_bytes(stored->bytes), error);
}

static gboolean list_ids(const FsNode *parent, MetaSeries series, MetaNameSink *stems, GError **error)
{
    g_autoptr(MetaIds) ids = meta_branch_ids(parent->branch, series, error);
    for (gsize i = 0; ids != NULL && i < ids->count; i++)
        fs_list_number(ids->ids[i], stems);
    return ids != NULL;
}

static gboolean list_schemas(const FsNode *parent, MetaNameSink *stems, GError **error)
{
    return list_ids(parent, META_SCHEMAS, stems, error);
}

static gboolean list_snapshots(const FsNode *parent, MetaNameSink *stems, GError **error)
{
    return list_ids(parent, META_SNAPSHOTS, stems, error);
}

static gboolean list_changelogs(const FsNode *parent, MetaNameSink *stems, GError **error)
{
    return list_ids(parent, META_CHANGELOGS, stems, error);
}

static gboolean list_tags(const FsNode *parent, MetaNameSink *stems, GError **error)
{
    return fs_list_names(meta_branch_names(parent->branch, META_TAGS, error), stems);
}

static gboolean check_is_id(const char *stem, GError **error)
{
    return meta_name_parse_id(stem, "", &(gint64){0}) || fs_no_such_name(error);
}

static gboolean bind_schema(FsNode *node, const char *stem, GError **error)
{
    MetaStat stat;
    g_autofree char *path = meta_branch_path(node->branch, META_SCHEMAS, stem);
    g_autoptr(GError) failure = NULL;
    fs_node_set_item(node, path);
    return check_is_id(stem, error) && (meta_table_stat(node->table->meta, path, &stat, &failure) ||
                                        !meta_error_is_missing(failure) || fs_no_such_name(error));
}

static gboolean render_schema(const FsNode *node, FsOutput *out, GError **error)
{
    return fs_render_stored(node, node->item, out, error);
}

gboolean fs_bind_snapshot_id(FsNode *node, const char *stem, GError **error)
{
    return check_is_id(stem, error) && fs_bind_snapshot(node, META_SNAPSHOTS, stem, error);
}

static gboolean bind_listed_snapshot(FsNode *node, const char *stem, GError **error)
{
    node->reading = FS_READS_TABLE_IF_LATEST;
    return fs_bind_snapshot_id(node, stem, error);
}

static gboolean bind_changelog(FsNode *node, const char *stem, GError **error)
{
    return check_is_id(stem, error) && fs_bind_snapshot(node, META_CHANGELOGS, stem, error);
}

static gboolean bind_tag(FsNode *node, const char *stem, GError **error)
{
    g_autoptr(MetaNames) tags = meta_branch_names(node->branch, META_TAGS, error);
    g_autofree char *name = meta_name_decode(stem);
    return tags != NULL && (meta_names_contain(tags, name) || fs_no_such_name(error)) &&
           fs_bind_snapshot(node, META_TAGS, name, error);
}

gboolean fs_bind_version(FsNode *node, const char *stem, GError **error)
{
    return g_str_has_prefix(stem, "tag-") ? bind_tag(node, stem + strlen("tag-"), error)
                                          : fs_bind_snapshot_id(node, stem, error);
}

gboolean fs_bind_link(FsNode *node, const char *prefix, gint64 id, const char *suffix, GError **error)
{
    if (id == META_ABSENT)
        return fs_no_such_name(error);
    g_autofree char *target = g_strdup_printf("%s%" G_GINT64_FORMAT "%s", prefix, id, suffix);
    fs_node_set_item(node, target);
    node->version = meta_hash_extend(node->version, meta_slice_of_string(target));
    return TRUE;
}

static gboolean bind_latest_schema(FsNode *node, const char *stem G_GNUC_UNUSED, GError **error)
{
    gint64 id = 0;
    return meta_branch_latest_id(node->branch, META_SCHEMAS, &id, error) &&
           fs_bind_link(node, "", id, ".json", error);
}

/* Done for each row, since `control` and `errors.jsonl` must work while the storage does not. */
gboolean fs_bind_branch(FsNode *node, const char *stem G_GNUC_UNUSED, GError **error)
{
    if (node->branch->named)
        return TRUE;
    meta_branch_unref(node->branch);
    node->branch = meta_branch_open(node->table->meta, NULL, error);
    if (node->branch == NULL)
        return FALSE;
    if (!meta_branch_is_main(node->branch))
        node->version = meta_hash_extend(node->version, meta_slice_of_string(node->branch->name));
    return TRUE;
}

gboolean fs_render_link(const FsNode *node, FsOutput *out, GError **error)
{
    return fs_output_write(out, meta_slice_of_string(node->item), error);
}

static const FsSpec schemas_rows[] = {
    {.suffix = ".json", .list = list_schemas, .bind = bind_schema, .render = render_schema},
    {.name = "latest.json",
     .kind = FS_LINK,
     .flags = FS_FIXED,
     .bind = bind_latest_schema,
     .render = fs_render_link},
    {0},
};

static const FsSpec snapshots_rows[] = {
    {.suffix = "",
     .kind = FS_DIRECTORY,
     .list = list_snapshots,
     .bind = bind_listed_snapshot,
     .children = fs_snapshot_rows},
    {0},
};

static const FsSpec tags_rows[] = {
    {.suffix = "", .kind = FS_DIRECTORY, .list = list_tags, .bind = bind_tag, .children = fs_snapshot_rows},
    {0},
};

static const FsSpec changelogs_rows[] = {
    {.suffix = "",
     .kind = FS_DIRECTORY,
     .list = list_changelogs,
     .bind = bind_changelog,
     .children = fs_snapshot_rows},
    {0},
};

const FsSpec fs_branch_rows[] = {
    {.name = "table.json", .flags = FS_INDENT, .bind = fs_bind_branch, .render = fs_render_table},
    {.name = "health.json", .flags = FS_INDENT | FS_UNLISTED, .render = fs_render_health},
    {.name = "schemas", .kind = FS_DIRECTORY, .bind = fs_bind_branch, .children = schemas_rows},
    {.name = "snapshots.jsonl", .bind = fs_bind_branch, .render = fs_render_snapshots},
    {.name = "snapshots", .kind = FS_DIRECTORY, .bind = fs_bind_branch, .children = snapshots_rows},
    {.include = fs_latest_rows},
    {.name = "tags.jsonl", .bind = fs_bind_branch, .render = fs_render_tags},
    {.name = "tags", .kind = FS_DIRECTORY, .bind = fs_bind_branch, .children = tags_rows},
    {.name = "changelogs", .kind = FS_DIRECTORY, .bind = fs_bind_branch, .children = changelogs_rows},
    {.name = "consumers.jsonl", .bind = fs_bind_branch, .render = fs_render_consumers},
    {.name = "manifests",
     .kind = FS_DIRECTORY,
     .flags = FS_UNLISTED_IN_BRANCH | FS_SHOWS_VALUES,
     .bind = fs_bind_branch,
     .children = fs_manifest_rows},
    {.name = "diff", .kind = FS_DIRECTORY, .bind = fs_bind_branch, .children = fs_diff_rows},
    {.name = "log",
     .kind = FS_DIRECTORY,
     .flags = FS_UNLISTED,
     .bind = fs_bind_branch,
     .children = fs_log_rows},
    {.name = "backup",
     .kind = FS_DIRECTORY,
     .flags = FS_SHOWS_VALUES,
     .bind = fs_bind_branch,
     .children = fs_backup_rows},
    {0},
};
