#include "fs/views/record.h"

#include "meta/types/short-value.h"

void fs_record_writer_init(FsRecordWriter *writer, MetaBranch *branch, MetaSchema *schema,
                           MetaResolveFlags flags)
{
    *writer = (FsRecordWriter){.text = g_string_new(NULL),
                               .resolver = meta_resolver_new(branch, schema, flags),
                               .schema = schema,
                               .shows_raw = (flags & META_RESOLVE_OWN_NAMES) != 0,
                               .hides_keys = meta_table_hides_values(branch->table),
                               .path = g_string_new(NULL),
                               .sequences = g_array_new(FALSE, FALSE, sizeof(gint64))};
}

void fs_record_writer_clear(FsRecordWriter *writer)
{
    g_string_free(writer->text, TRUE);
    meta_resolver_free(writer->resolver);
    g_string_free(writer->path, TRUE);
    g_array_unref(writer->sequences);
}

/* Clears the error if the row is to be shown raw instead, which is never after a failure of the storage. */
static gboolean forgive(const FsRecordWriter *writer, GError **error)
{
    if (!writer->shows_raw || !meta_forgive_loss(*error, NULL))
        return FALSE;
    g_clear_error(error);
    return TRUE;
}

static void write_raw(GString *text, const char *key, MetaSlice row)
{
    meta_out_open(text, key);
    meta_out_base64(text, "raw", row);
    meta_out_close(text);
}

void fs_write_kind(GString *text, gint64 kind)
{
    meta_out_string(text, "kind", kind == META_ADD ? "ADD" : "DELETE");
}

void fs_write_string_array(GString *text, const char *key, const MetaArray *array)
{
    MetaSlice item;
    meta_out_raw(text, key, meta_slice_of_string(array->encoded.data != NULL ? "[" : "null"));
    for (MetaArrayIter iter = meta_array_iter(array); meta_array_next(&iter, &item);)
        meta_out_text(text, NULL, item);
    if (array->encoded.data != NULL)
        meta_out_close_array(text);
}

void fs_write_int_array(GString *text, const char *key, const MetaArray *array)
{
    gint64 item = 0;
    meta_out_raw(text, key, meta_slice_of_string(array->encoded.data != NULL ? "[" : "null"));
    for (MetaArrayIter iter = meta_array_iter(array); meta_array_next(&iter, &item);)
        meta_out_optional(text, NULL, item);
    if (array->encoded.data != NULL)
        meta_out_close_array(text);
}

gboolean fs_write_partition(FsRecordWriter *writer, MetaSlice row, GError **error)
{
    const MetaPartition *partition = meta_resolver_partition(writer->resolver, row, error);
    if (partition != NULL)
        meta_out_raw(writer->text, "partition", partition->json);
    else if (forgive(writer, error))
        write_raw(writer->text, "partition", row);
    else
        return FALSE;
    return TRUE;
}

gboolean fs_write_path(FsRecordWriter *writer, const MetaEntry *entry, GError **error)
{
    if (meta_resolver_entry_path(writer->resolver, entry, writer->path, error))
        meta_out_text(writer->text, "path", meta_slice_of_text(writer->path));
    else if (forgive(writer, error))
        meta_out_null(writer->text, "path");
    else
        return FALSE;
    return TRUE;
}

static gboolean write_row(GString *text, const char *key, MetaSlice stored, const GArray *columns,
                          GError **error)
{
    MetaRow row;
    if (!meta_row_open(&row, stored, columns->len, key, error))
        return FALSE;
    meta_out_open(text, key);
    for (guint i = 0; i < columns->len; i++) {
        const MetaColumn *column = &g_array_index(columns, MetaColumn, i);
        MetaValue value;
        if (!meta_row_get(&row, i, &column->written->type, &value, error))
            return FALSE;
        meta_out_raw(text, NULL, (column->current != NULL ? column->current : column->written)->quoted_name);
        meta_out_append(text, ":", 1);
        meta_out_value(text, NULL, &column->written->type, &value);
    }
    meta_out_close(text);
    return TRUE;
}

static gboolean write_key(FsRecordWriter *writer, const char *key, MetaSlice row, const MetaEntry *entry,
                          GError **error)
{
    gsize start = writer->text->len;
    const MetaLayout *layout = meta_resolver_layout(writer->resolver, entry, error);
    if (layout != NULL && write_row(writer->text, key, row, layout->keys, error))
        return TRUE;
    if (!forgive(writer, error))
        return FALSE;
    write_raw(g_string_truncate(writer->text, start), key, row);
    return TRUE;
}

/* Under manifests/, an entry may be another branch's, whose primary key this one does not share. */
static gboolean has_key(FsRecordWriter *writer, const MetaEntry *entry)
{
    if (!writer->shows_raw)
        return writer->schema->primary_keys->len > 0;
    const MetaLayout *layout = meta_resolver_layout(writer->resolver, entry, NULL);
    if (layout != NULL && (layout->counts_rows || layout->keys->len > 0))
        return !layout->counts_rows;
    return meta_row_arity(entry->min_key) != 0;
}

static const char *source_name(gint64 source)
{
    return source == META_SOURCE_APPEND ? "APPEND" : source == META_SOURCE_COMPACT ? "COMPACT" : NULL;
}

gboolean fs_write_file(FsRecordWriter *writer, const MetaEntry *entry, GError **error)
{
    GString *text = writer->text;
    if (!fs_write_path(writer, entry, error))
        return FALSE;
    meta_out_text(text, "fileName", entry->file_name);
    if (!fs_write_partition(writer, entry->partition, error))
        return FALSE;
    meta_out_int(text, "bucket", entry->bucket);
    meta_out_int(text, "totalBuckets", entry->total_buckets);
    meta_out_int(text, "level", entry->level);
    meta_out_text(text, "format", meta_file_name_format(entry->file_name));
    meta_out_int(text, "fileSize", entry->file_size);
    meta_out_int(text, "rowCount", entry->row_count);
    meta_out_optional(text, "deleteRowCount", entry->delete_row_count);
    meta_out_int(text, "schemaId", entry->schema_id);
    meta_out_int(text, "minSequenceNumber", entry->min_sequence);
    meta_out_int(text, "maxSequenceNumber", entry->max_sequence);
    if (writer->hides_keys || !has_key(writer, entry)) {
        meta_out_null(text, "minKey");
        meta_out_null(text, "maxKey");
    } else if (!write_key(writer, "minKey", entry->min_key, entry, error) ||
               !write_key(writer, "maxKey", entry->max_key, entry, error)) {
        return FALSE;
    }
    meta_out_wall_clock(text, "creationTime", entry->creation_time);
    meta_out_string(text, "fileSource", source_name(entry->file_source));
    fs_write_string_array(text, "extraFiles", &entry->extra_files);
    meta_out_text(text, "externalPath", entry->external_path);
    meta_out_optional(text, "firstRowId", entry->first_row_id);
    fs_write_string_array(text, "writeCols", &entry->write_cols);
    meta_out_string(text, "manifest", entry->manifest->name);
    return TRUE;
}

#define PUT(at, literal) ((char *)mempcpy(at, literal, sizeof(literal) - 1))
/* Room for all of a column's bounds but its name and the values that are not short. */
#define BOUNDS_SIZE (4 * META_SHORT_VALUE_SIZE + sizeof ",:{\"fieldId\":,\"min\":,\"max\":,\"nullCount\":}")

static inline char *put_bound(GString *text, char *at, const MetaType *type, const MetaValue *value)
{
    if (meta_value_is_short(type, value))
        return meta_format_short_value(at, type, value);
    meta_out_advance(text, at);
    meta_out_value(text, NULL, type, value);
    return meta_out_reserve(text, BOUNDS_SIZE);
}

/* This is most of file-stats.jsonl, so it makes room once and not for each member. */
static inline void write_column_bounds(GString *text, const MetaColumn *column, const MetaBounds *bounds)
{
    MetaSlice name = column->current->quoted_name;
    char *at = meta_out_reserve(text, name.size + BOUNDS_SIZE);
    if (at[-1] != '{')
        *at++ = ',';
    at = mempcpy(at, name.data, name.size);
    at = meta_format_int(PUT(at, ":{\"fieldId\":"), column->current->id);
    at = put_bound(text, PUT(at, ",\"min\":"), &column->written->type, &bounds->min);
    at = put_bound(text, PUT(at, ",\"max\":"), &column->written->type, &bounds->max);
    at = PUT(at, ",\"nullCount\":");
    at = bounds->null_count != META_ABSENT ? meta_format_int(at, bounds->null_count) : PUT(at, "null");
    meta_out_advance(text, PUT(at, "}"));
}

static gboolean write_bounds(GString *text, const char *key, const char *what, const MetaStats *stats,
                             const GArray *columns, GError **error)
{
    MetaBoundsIter iter;
    if (!meta_bounds_open(&iter, stats, columns->len, what, error))
        return FALSE;
    meta_out_open(text, key);
    for (guint i = 0; i < columns->len; i++) {
        const MetaColumn *column = &g_array_index(columns, MetaColumn, i);
        const MetaType *type = column->current != NULL ? &column->written->type : NULL;
        MetaBounds bounds;
        if (!meta_bounds_next(&iter, type, &bounds, error))
            return FALSE;
        if (type != NULL && !meta_bounds_are_unknown(&bounds))
            write_column_bounds(text, column, &bounds);
    }
    meta_out_close(text);
    return TRUE;
}

void fs_write_stats_or_raw(GString *text, const char *key, const MetaStats *stats, const GArray *columns)
{
    gsize start = text->len;
    if (columns != NULL && write_bounds(text, key, key, stats, columns, NULL))
        return;
    meta_out_open(g_string_truncate(text, start), key);
    meta_out_base64(text, "raw", stats->min);
    meta_out_base64(text, "rawMax", stats->max);
    fs_write_int_array(text, "rawNullCounts", &stats->null_counts);
    meta_out_close(text);
}

gboolean fs_write_value_stats(FsRecordWriter *writer, const char *key, const MetaEntry *entry, GError **error)
{
    const MetaLayout *layout = meta_resolver_layout(writer->resolver, entry, error);
    if (layout == NULL && !forgive(writer, error))
        return FALSE;
    const MetaStats *stats = layout != NULL ? meta_layout_value_stats(layout, entry) : &entry->value_stats;
    if (layout != NULL && !writer->shows_raw)
        return write_bounds(writer->text, key, "_VALUE_STATS", stats, layout->stats, error);
    fs_write_stats_or_raw(writer->text, key, stats, layout != NULL ? layout->stats : NULL);
    return TRUE;
}

gboolean fs_write_key_stats(FsRecordWriter *writer, const char *key, const MetaEntry *entry, GError **error)
{
    const MetaLayout *layout = meta_resolver_layout(writer->resolver, entry, error);
    if (layout == NULL && !forgive(writer, error))
        return FALSE;
    fs_write_stats_or_raw(writer->text, key, &entry->key_stats, layout != NULL ? layout->keys : NULL);
    return TRUE;
}

gboolean fs_write_sequences(FsRecordWriter *writer, const char *source, const char *key,
                            const MetaEntry *entry, GError **error)
{
    GString *text = writer->text;
    const MetaLayout *layout = meta_resolver_layout(writer->resolver, entry, error);
    if (layout == NULL) {
        meta_out_null(text, key);
        return forgive(writer, error);
    }
    MetaSequenceSource origin = meta_entry_sequences(entry, layout, writer->sequences);
    if (source != NULL)
        meta_out_string(text, source, meta_sequence_source_name(origin));
    meta_out_open(text, key);
    for (guint i = 0; i < layout->columns->len; i++) {
        const MetaField *field = g_array_index(layout->columns, MetaColumn, i).current;
        if (field != NULL) {
            fs_open_column(text, field);
            meta_out_int(text, "sequenceNumber", g_array_index(writer->sequences, gint64, i));
            meta_out_close(text);
        }
    }
    meta_out_close(text);
    return TRUE;
}
