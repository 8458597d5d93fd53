/* row-ranges.jsonl: for each group of files that share row ids, how new each column is and where it lies. */
#include "fs/views/record.h"
#include "fs/views/views.h"
#include "meta/files/sorted-ranges.h"

static void write_path(GString *text, const char *key, const MetaDataFile *file)
{
    meta_out_raw(text, key, meta_slice_of_string("\""));
    meta_out_escaped(text, meta_slice_of_string(file->directory));
    meta_out_escaped(text, meta_slice_of_string(file->name));
    meta_out_append(text, "\"", 1);
}

/* Blob and vector files roll over by size, so several can share one column of a range. */
static void write_dedicated_paths(GString *text, const MetaRowRange *range, const MetaField *field)
{
    meta_out_open_array(text, "paths");
    for (const MetaDataFile *file = range->files; file < range->files + range->file_count; file++)
        for (guint i = 0; i < file->layout->columns->len; i++)
            if (g_array_index(file->layout->columns, MetaColumn, i).current == field)
                write_path(text, NULL, file);
    meta_out_close_array(text);
}

static void write_columns(GString *text, const MetaRowRange *range, const MetaSchema *schema)
{
    g_autoptr(GArray) marks = meta_row_range_watermarks(range, schema);
    /* Most columns are in the same file as the one before. */
    const MetaDataFile *holder = NULL;
    g_autoptr(GString) path = g_string_new(NULL);
    meta_out_open(text, "columns");
    for (guint i = 0; i < marks->len; i++) {
        const MetaWatermark *mark = &g_array_index(marks, MetaWatermark, i);
        if (mark->holder == NULL)
            continue;
        fs_open_column(text, mark->field);
        meta_out_int(text, "sequenceNumber", mark->sequence);
        if (mark->holder != holder)
            write_path(g_string_truncate(path, 0), NULL, holder = mark->holder);
        meta_out_raw(text, "path", meta_slice_of_text(path));
        if (mark->field->dedicated)
            write_dedicated_paths(text, range, mark->field);
        meta_out_close(text);
    }
    meta_out_close(text);
}

static void write_range(GString *text, const MetaRowRange *range, const MetaSchema *schema)
{
    meta_out_open(text, NULL);
    meta_out_raw(text, "partition", range->partition->json);
    meta_out_int(text, "firstRowId", range->first_row_id);
    meta_out_int(text, "lastRowId", range->last_row_id);
    meta_out_open_array(text, "files");
    for (guint i = 0; i < range->file_count; i++)
        write_path(text, NULL, &range->files[i]);
    meta_out_close_array(text);
    write_columns(text, range, schema);

    g_autoptr(GArray) compacted = meta_row_range_compacted_sequences(range, schema);
    if (compacted != NULL) {
        meta_out_open_array(text, "compactedSequences");
        for (guint i = 0; i < compacted->len; i++)
            meta_out_int(text, NULL, g_array_index(compacted, gint64, i));
        meta_out_close_array(text);
    } else {
        meta_out_null(text, "compactedSequences");
    }
    meta_out_close_line(text);
}

static gboolean put_lines(gpointer out, MetaSlice lines, GError **error)
{
    return fs_output_write(out, lines, error);
}

gboolean fs_render_row_ranges(const FsNode *node, FsOutput *out, GError **error)
{
    return meta_row_ranges_render(node->snapshot, node->schema, write_range, put_lines, out, error);
}
