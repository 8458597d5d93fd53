/* Index files: hash indexes, deletion vectors and global indexes. */
#include "fs/views/record.h"
#include "fs/views/views.h"
#include "meta/files/stale-indexes.h"

static void write_vectors(GString *text, const MetaArray *vectors)
{
    if (vectors->encoded.data == NULL) {
        meta_out_null(text, "deletionVectors");
        return;
    }
    MetaVectorRange range;
    meta_out_open_array(text, "deletionVectors");
    for (MetaArrayIter iter = meta_array_iter(vectors); meta_array_next(&iter, &range);) {
        meta_out_open(text, NULL);
        meta_out_text(text, "dataFileName", range.data_file);
        meta_out_int(text, "offset", range.offset);
        meta_out_int(text, "length", range.length);
        meta_out_optional(text, "cardinality", range.cardinality);
        meta_out_close(text);
    }
    meta_out_close_array(text);
}

static void write_global_index(GString *text, const MetaGlobalIndex *index, const MetaSchema *schema)
{
    if (index->first_row_id == META_ABSENT) {
        meta_out_null(text, "globalIndex");
        return;
    }
    const MetaField *field = meta_schema_field_with_id(schema, index->field_id);
    meta_out_open(text, "globalIndex");
    meta_out_int(text, "rowRangeStart", index->first_row_id);
    meta_out_int(text, "rowRangeEnd", index->last_row_id);
    meta_out_int(text, "indexFieldId", index->field_id);
    meta_out_string(text, "indexFieldName", field != NULL ? field->name : NULL);
    fs_write_int_array(text, "extraFieldIds", &index->extra_field_ids);
    meta_out_optional(text, "scanSnapshotId", meta_global_index_snapshot_id(index));
    meta_out_close(text);
}

static gboolean write_index(FsRecordWriter *writer, const MetaIndexEntry *entry, GError **error)
{
    GString *text = writer->text;
    gboolean has_path = meta_index_path(writer->resolver, writer->schema, entry, writer->path,
                                        writer->shows_raw ? NULL : error);
    if (!has_path && !writer->shows_raw)
        return FALSE;
    meta_out_string(text, "path", has_path ? writer->path->str : NULL);
    meta_out_string(text, "fileName", entry->name);
    meta_out_text(text, "indexType", entry->index_type);
    if (!fs_write_partition(writer, entry->partition, error))
        return FALSE;
    meta_out_int(text, "bucket", entry->bucket);
    meta_out_int(text, "fileSize", entry->file_size);
    meta_out_int(text, "rowCount", entry->row_count);
    meta_out_text(text, "externalPath", entry->external_path);
    write_vectors(text, &entry->vectors);
    write_global_index(text, &entry->global, writer->schema);
    return TRUE;
}

static gboolean end_line(FsRecordWriter *writer, FsOutput *out, GError **error)
{
    meta_out_close_line(writer->text);
    g_string_append(out->text, writer->text->str);
    g_string_truncate(writer->text, 0);
    return fs_output_flush_if_large(out, error);
}

gboolean fs_render_index_manifest(const FsNode *node, FsOutput *out, GError **error)
{
    g_autoptr(MetaRecords) entries = meta_index_manifest_load(node->table->meta, node->item, error);
    g_auto(FsRecordWriter) writer;
    fs_record_writer_init(&writer, node->branch, node->schema, META_RESOLVE_OWN_NAMES);
    for (guint i = 0; entries != NULL && i < entries->rows->len; i++) {
        const MetaIndexEntry *entry = &g_array_index(entries->rows, MetaIndexEntry, i);
        meta_out_open(writer.text, NULL);
        fs_write_kind(writer.text, entry->kind);
        if (!write_index(&writer, entry, error) || !end_line(&writer, out, error))
            return FALSE;
    }
    return entries != NULL;
}

gboolean fs_render_indexes(const FsNode *node, FsOutput *out, GError **error)
{
    const char *name = node->snapshot->index_manifest;
    if (name == NULL)
        return TRUE;
    g_autoptr(MetaRecords) entries = meta_index_manifest_load(node->table->meta, name, error);
    if (entries == NULL)
        return FALSE;
    g_auto(FsRecordWriter) writer;
    fs_record_writer_init(&writer, node->branch, node->schema, META_RESOLVE_STREAMING);
    g_autofree gboolean *stale = g_new0(gboolean, entries->rows->len);
    if (!meta_indexes_find_stale(node->snapshot, node->schema, entries->rows, stale, error))
        return FALSE;
    for (guint i = 0; i < entries->rows->len; i++) {
        const MetaIndexEntry *entry = &g_array_index(entries->rows, MetaIndexEntry, i);
        if (entry->kind != META_ADD)
            continue;
        meta_out_open(writer.text, NULL);
        if (!write_index(&writer, entry, error)) {
            g_autofree char *path = meta_manifest_path(name);
            return meta_blame(error, path);
        }
        if (meta_global_index_snapshot_id(&entry->global) != META_ABSENT)
            meta_out_bool(writer.text, "stale", stale[i]);
        else
            meta_out_null(writer.text, "stale");
        if (!end_line(&writer, out, error))
            return FALSE;
    }
    return TRUE;
}
