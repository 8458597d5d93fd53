/* deletions.jsonl and file-indexes.jsonl: what is inside a snapshot's indexes. */
#include "fs/views/record.h"
#include "fs/views/views.h"
#include "meta/index/container.h"
#include "meta/rows/selection.h"

static void write_range(gpointer text, gint64 first, gint64 last)
{
    meta_out_open_array(text, NULL);
    meta_out_int(text, NULL, first);
    meta_out_int(text, NULL, last);
    meta_out_close_array(text);
}

static gboolean write_deletion(FsOutput *out, MetaTable *table, const MetaSource *source, GError **error)
{
    g_autoptr(MetaDeletionVector) vector = NULL;
    if (!meta_keep_going(error) || !meta_source_read_vector(source, table, &vector, error))
        return FALSE;
    g_autofree char *path = meta_data_file_path(source->file);
    meta_out_open(out->text, NULL);
    meta_out_string(out->text, "path", path);
    meta_out_int(out->text, "cardinality", meta_deletion_vector_cardinality(vector));
    meta_out_open_array(out->text, "ranges");
    meta_deletion_vector_visit_runs(vector, write_range, out->text);
    meta_out_close_array(out->text);
    meta_out_close_line(out->text);
    return fs_output_flush_if_large(out, error);
}

static gboolean render_deletions(const FsNode *node, FsOutput *out, GError **error)
{
    if (node->snapshot->index_manifest == NULL)
        return TRUE;
    g_autoptr(MetaFileSet) files = meta_file_set_load(node->snapshot, node->schema, NULL, NULL, error);
    g_autoptr(MetaDeletions) deletions =
        files != NULL ? meta_deletions_load(node->snapshot, node->schema, error) : NULL;
    for (guint i = 0; deletions != NULL && i < files->files->len; i++) {
        const MetaDataFile *file = &g_array_index(files->files, MetaDataFile, i);
        MetaSource source = {.file = file, .deletions = meta_deletions_find(deletions, file)};
        if (source.deletions != NULL && !write_deletion(out, node->branch->table, &source, error))
            return FALSE;
    }
    return deletions != NULL;
}

/* Like statistics, an index has its column's present name, and is left out once that is dropped. */
static gboolean write_index(FsRecordWriter *writer, const MetaEntry *entry, MetaIndexContainer *container,
                            MetaIndexPart *part, GError **error)
{
    const MetaField *field =
        part->field != NULL ? meta_schema_field_with_id(writer->schema, part->field->id) : NULL;
    if (part->field != NULL && field == NULL)
        return TRUE;
    GString *text = writer->text;
    meta_out_open(text, NULL);
    if (!fs_write_path(writer, entry, error) || !meta_index_container_load(container, part, error))
        return FALSE;
    meta_out_string(text, "column", field != NULL ? field->name : part->name);
    if (part->map_key != NULL)
        meta_out_string(text, "mapKey", part->map_key);
    meta_out_string(text, "type", part->kind);
    meta_out_int(text, "size", part->size);
    meta_out_bool(text, "embedded", container->is_embedded);
    g_autoptr(MetaFileIndex) index = g_steal_pointer(&part->index);
    if (index != NULL && !meta_file_index_describe(index, text, error))
        return meta_blame(error, container->file->path);
    meta_out_close_line(text);
    return TRUE;
}

static gboolean index_lines(FsRecordWriter *writer, const MetaEntry *entry, GError **error)
{
    if (!meta_entry_has_file_indexes(entry))
        return TRUE;
    const FsNode *node = writer->user;
    const MetaLayout *layout = meta_resolver_layout(writer->resolver, entry, error);
    if (layout == NULL || !meta_resolver_entry_path(writer->resolver, entry, writer->path, error))
        return FALSE;
    g_autoptr(MetaIndexContainer) container =
        meta_index_container_open(node->branch->table, entry, writer->path->str, layout->schema, error);
    for (guint i = 0; container != NULL && i < container->parts->len; i++)
        if (!write_index(writer, entry, container, &g_array_index(container->parts, MetaIndexPart, i), error))
            return FALSE;
    return container != NULL;
}

static gboolean render_file_indexes(const FsNode *node, FsOutput *out, GError **error)
{
    return fs_render_live_lines(node, (FsLines){.line = index_lines, .user = node}, out, error);
}

#define CONTENTS .flags = FS_FIXED | FS_NEEDS_SCHEMA | FS_UNLISTED | FS_READS_ROWS

const FsSpec fs_index_content_rows[] = {
    {.name = "deletions.jsonl", CONTENTS, .bind = fs_bind_if_has_indexes, .render = render_deletions},
    {.name = "file-indexes.jsonl", CONTENTS, .bind = fs_bind_if_has_files, .render = render_file_indexes},
    {0},
};
