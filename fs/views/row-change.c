#include "fs/views/row-change.h"

#include "fs/rows/format.h"

static void write_row(GString *text, const char *key, const MetaSchema *schema, const MetaValue *values)
{
    if (values == NULL) {
        meta_out_null(text, key);
        return;
    }
    meta_out_open(text, key);
    fs_out_row_members(text, schema->fields, values);
    meta_out_close(text);
}

gboolean fs_finish_row_change(FsOutput *out, const MetaRowChange *change, GError **error)
{
    static const char *const ops[2][2] = {{"expired", "insert"}, {"delete", "update"}};
    meta_out_string(out->text, "op", ops[change->before != NULL][change->after != NULL]);
    write_row(out->text, "before", change->schema, change->before);
    write_row(out->text, "after", change->schema, change->after);
    meta_out_close_line(out->text);
    return fs_output_flush_if_large(out, error);
}

void fs_depend_on_newest_schema(FsNode *node)
{
    g_autoptr(MetaSchema) newest = meta_schema_load_latest(node->branch, NULL);
    if (newest == NULL)
        return;
    node->version = meta_hash_extend(node->version, meta_slice_of_bytes(newest->stored->bytes));
    node->mtime = MAX(node->mtime, newest->stored->stat.mtime);
}
