/* A snapshot directory: that of a snapshot, a tag or a decoupled changelog. */
#include "fs/views/views.h"
#include "meta/manifest/list.h"

/* Past this, a damaged timeMillis would overflow as microseconds. */
#define MAX_TIME_MILLIS (G_MAXINT64 / 1000)

/* Loads what it can. Damage must not hide the directory: snapshot.json may be all that is left to look at. */
gboolean fs_bind_snapshot(FsNode *node, MetaSeries series, const char *name, GError **error)
{
    g_autofree char *path = meta_branch_path(node->branch, series, name);
    node->stored = meta_branch_read(node->branch, series, name, &node->failure);
    if (node->stored == NULL)
        return !meta_error_is_missing(node->failure) || fs_no_such_name(error);
    node->version = node->stored->hash;
    node->mtime = node->stored->stat.mtime;

    node->snapshot = meta_snapshot_from_stored(node->branch, series, path, node->stored, &node->failure);
    if (node->snapshot == NULL)
        return TRUE;
    node->mtime = CLAMP(node->snapshot->time_millis, 0, MAX_TIME_MILLIS) * 1000;

    node->schema = meta_schema_load(node->branch, node->snapshot->schema_id, &node->failure);
    if (node->schema != NULL)
        node->version =
            meta_hash_extend(node->schema->stored->hash, meta_slice_of_bytes(node->stored->bytes));
    return TRUE;
}

gboolean fs_bind_if_has_files(FsNode *node, const char *stem G_GNUC_UNUSED, GError **error)
{
    gboolean keeps = TRUE;
    return (node->snapshot == NULL ||
            meta_snapshot_keeps_list(node->snapshot, META_BASE_LIST, &keeps, error)) &&
           (keeps || fs_no_such_name(error));
}

/* A tag's or a changelog's lists can expire while its JSON stays the same. */
static gboolean bind_kept_lists(FsNode *node, const char *stem G_GNUC_UNUSED, GError **error)
{
    gboolean keeps[META_LIST_KINDS] = {0};
    for (MetaListKind kind = 0; node->snapshot != NULL && kind < META_LIST_KINDS; kind++)
        if (!meta_snapshot_keeps_list(node->snapshot, kind, &keeps[kind], error))
            return FALSE;
    node->version = meta_hash_extend(node->version, (MetaSlice){(const guint8 *)keeps, sizeof keeps});
    return TRUE;
}

/* Expiry takes a changelog's index manifest with the snapshot, even where it leaves the lists. */
gboolean fs_bind_if_has_indexes(FsNode *node, const char *stem, GError **error)
{
    const MetaSnapshot *snapshot = node->snapshot;
    if (snapshot == NULL || snapshot->series != META_CHANGELOGS || snapshot->index_manifest == NULL)
        return fs_bind_if_has_files(node, stem, error);
    MetaStat stat;
    g_autofree char *path = meta_manifest_path(snapshot->index_manifest);
    return fs_bind_if_has_files(node, stem, error) && meta_table_stat(node->table->meta, path, &stat, error);
}

static gboolean render_snapshot(const FsNode *node, FsOutput *out, GError **error)
{
    return node->stored != NULL ? fs_output_write(out, meta_slice_of_bytes(node->stored->bytes), error)
                                : meta_fail_as(node->failure, error);
}

static gboolean render_schema(const FsNode *node, FsOutput *out, GError **error)
{
    g_autofree char *path = meta_branch_id_path(node->branch, META_SCHEMAS, node->snapshot->schema_id);
    return fs_render_stored(node, path, out, error);
}

#define LIVE_FILES .flags = FS_FIXED | FS_NEEDS_SCHEMA, .bind = fs_bind_if_has_files

const FsSpec fs_snapshot_rows[] = {
    {.name = "snapshot.json", .flags = FS_FIXED, .render = render_snapshot},
    {.name = "schema.json", .flags = FS_NEEDS_SNAPSHOT, .render = render_schema},
    {.name = "summary.json",
     .flags = FS_FIXED | FS_NEEDS_SCHEMA | FS_INDENT,
     .bind = fs_bind_if_has_files,
     .render = fs_render_summary},
    {.name = "manifests.jsonl",
     .flags = FS_FIXED | FS_NEEDS_SNAPSHOT,
     .bind = bind_kept_lists,
     .render = fs_render_manifests},
    {.name = "files.jsonl", LIVE_FILES, .render = fs_render_files},
    {.name = "file-stats.jsonl",
     .flags = FS_FIXED | FS_NEEDS_SCHEMA | FS_SHOWS_VALUES,
     .bind = fs_bind_if_has_files,
     .render = fs_render_file_stats},
    {.name = "column-sequences.jsonl", LIVE_FILES, .render = fs_render_column_sequences},
    {.name = "files",
     .kind = FS_DIRECTORY,
     .flags = FS_FIXED | FS_NEEDS_SCHEMA | FS_UNLISTED | FS_SHOWS_VALUES,
     .bind = fs_bind_if_has_files,
     .children = fs_file_rows},
    {.name = "where",
     .kind = FS_DIRECTORY,
     .flags = FS_SHOWS_VALUES,
     .bind = fs_bind_if_has_files,
     .children = fs_where_rows},
    {.name = "changes.jsonl",
     .flags = FS_FIXED | FS_NEEDS_SCHEMA,
     .bind = bind_kept_lists,
     .render = fs_render_changes},
    {.name = "partitions.jsonl", LIVE_FILES, .render = fs_render_partitions},
    {.name = "buckets.jsonl", LIVE_FILES, .render = fs_render_buckets},
    {.name = "indexes.jsonl",
     .flags = FS_FIXED | FS_NEEDS_SCHEMA,
     .bind = fs_bind_if_has_indexes,
     .render = fs_render_indexes},
    {.name = "row-ranges.jsonl", LIVE_FILES, .render = fs_render_row_ranges},
    {.include = fs_index_content_rows},
    {.include = fs_row_rows},
    {.include = fs_stored_record_rows},
    {.include = fs_snapshot_statistics_rows},
    {.include = fs_analysis_rows},
    {0},
};
