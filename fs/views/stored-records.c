/* records/: the stored versions of rows, before the merge. */
#include "fs/rows/reads.h"
#include "fs/views/views.h"
#include "meta/rows/records.h"

static const char readme[] =
    "QUERY.jsonl here has each stored record that matches, with its file, and in `hiddenBy` why a read\n"
    "passes over it. It takes the queries of ../rows/. It is not listed; ask by name:\n"
    "\n"
    "  jq -c '[.kind, .sequenceNumber, .hiddenBy, .row]' id=12345.jsonl\n"
    "\n"
    "After \"Input/output error\", errors.jsonl at the top of the mount says what is wrong.\n";

static void write_record(GString *text, const GPtrArray *fields, const MetaStoredRecord *record,
                         const char *path)
{
    static const char *const kinds[] = {[META_RECORD_INSERT] = "+I",
                                        [META_RECORD_UPDATE_BEFORE] = "-U",
                                        [META_RECORD_UPDATE_AFTER] = "+U",
                                        [META_RECORD_DELETE] = "-D"};
    static const char *const causes[] = {[META_NOT_HIDDEN] = NULL,
                                         [META_HIDDEN_BY_VECTOR] = "deletion vector",
                                         [META_HIDDEN_BY_NEWER_RECORD] = "newer record",
                                         [META_HIDDEN_BY_OLDER_RECORD] = "older record",
                                         [META_HIDDEN_BY_IGNORE_DELETE] = "ignore-delete",
                                         [META_HIDDEN_BY_LEVEL] = "unread level"};
    meta_out_open(text, NULL);
    meta_out_open(text, "row");
    for (guint i = 0; i < fields->len; i++) {
        const MetaField *field = fields->pdata[i];
        if (record->is_stored != NULL && !record->is_stored[i])
            continue;
        meta_out_name(text, field->name);
        meta_out_value(text, NULL, &field->type, &record->values[i]);
    }
    meta_out_close(text);
    meta_out_string(text, "kind", kinds[record->kind]);
    meta_out_optional(text, "sequenceNumber", record->sequence);
    meta_out_string(text, "path", path);
    meta_out_int(text, "level", record->file->level);
    meta_out_int(text, "position", record->position);
    meta_out_string(text, "hiddenBy", causes[record->hidden_by]);
    meta_out_close_line(text);
}

static gboolean render_read(const MetaRead *read, const GPtrArray *fields, gint64 *wanted, FsOutput *out,
                            GError **error)
{
    g_autoptr(MetaStoredRecords) records = meta_stored_records_new(read);
    for (MetaStoredRecord record; *wanted > 0; --*wanted) {
        if (!meta_stored_records_next(records, &record, error))
            return FALSE;
        if (record.values == NULL)
            break;
        g_autofree char *path = meta_data_file_path(record.file);
        write_record(out->text, fields, &record, path);
        if (!fs_output_flush_if_large(out, error))
            return FALSE;
    }
    return TRUE;
}

/* Without a condition, every record of a unit makes a line. */
static gboolean check_size(const FsReads *reads, const FsOutput *out, GError **error)
{
    static const char shortest_line[] = "{\"row\":{},\"kind\":\"+I\",\"sequenceNumber\":0,\"path\":\"bucket-"
                                        "0/\",\"level\":0,\"position\":0,\"hiddenBy\":null}\n";
    double lines = 0;
    for (guint i = 0; reads->query->condition == NULL && i < reads->reads->len; i++) {
        const GArray *units = g_array_index(reads->reads, MetaRead, i).plan->units;
        for (guint unit = 0; unit < units->len; unit++)
            lines += (double)g_array_index(units, MetaUnit, unit).stored_rows;
    }
    return fs_output_check_size(out, MIN(lines, (double)reads->query->limit) * (double)strlen(shortest_line),
                                error);
}

static gboolean render_records(const FsNode *node, FsOutput *out, GError **error)
{
    g_autoptr(FsReads) reads = fs_reads_new(node, error);
    if (reads == NULL || !check_size(reads, out, error))
        return FALSE;
    gint64 wanted = reads->query->limit;
    for (guint i = 0; i < reads->reads->len; i++)
        if (!render_read(&g_array_index(reads->reads, MetaRead, i), reads->query->fields, &wanted, out,
                         error))
            return FALSE;
    return TRUE;
}

static const FsSpec query_rows[] = {
    {.name = "README", .flags = FS_FIXED, .text = readme},
    {.suffix = ".jsonl",
     .flags = FS_FIXED | FS_NEEDS_SNAPSHOT | FS_READS_ROWS,
     .bind = fs_bind_query,
     .render = render_records},
    {0},
};

const FsSpec fs_stored_record_rows[] = {
    {.name = "records",
     .kind = FS_DIRECTORY,
     .flags = FS_UNLISTED,
     .bind = fs_bind_if_has_files,
     .children = query_rows},
    {0},
};
