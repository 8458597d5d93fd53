/* rows/: the rows that a batch read returns. */
#include "meta/rows/rows.h"
#include "fs/views/views.h"
#include "meta/rows/narrow.h"
#include "meta/rows/scope.h"

static gboolean bind_query(FsNode *node, const char *stem, GError **error G_GNUC_UNUSED)
{
    fs_node_set_item(node, stem);
    return TRUE;
}

static gboolean render_unit(const MetaRead *read, const MetaUnit *unit, FsOutput *out, GError **error)
{
    g_autoptr(MetaRows) rows = meta_rows_open(read, unit, error);
    MetaLogicalRow row;
    while (rows != NULL && meta_rows_next(rows, &row, error) && fs_output_flush_if_large(out, error)) {
        if (row.values == NULL)
            return TRUE;
        meta_out_open(out->text, NULL);
        for (guint i = 0; i < read->field_count; i++) {
            meta_out_name(out->text, read->fields[i]->name);
            meta_out_value(out->text, NULL, &read->fields[i]->type, &row.values[i]);
        }
        meta_out_close_line(out->text);
    }
    return FALSE;
}

static gboolean render_scan(const MetaScan *scan, MetaCondition *condition, FsOutput *out, GError **error)
{
    MetaSchema *schema = scan->schema;
    meta_condition_rebind(condition, schema);
    g_autoptr(MetaReadPlan) plan = meta_read_plan_narrow(scan, condition, error);
    if (plan == NULL)
        return FALSE;
    if (plan->refusal != NULL) {
        g_propagate_error(error, g_error_copy(plan->refusal));
        return FALSE;
    }
    MetaRead read = {plan, (const MetaField *const *)schema->fields->pdata, schema->fields->len, condition};
    for (guint i = 0; i < plan->units->len; i++)
        if (!render_unit(&read, &g_array_index(plan->units, MetaUnit, i), out, error))
            return FALSE;
    return TRUE;
}

static gboolean render_rows(const FsNode *node, FsOutput *out, GError **error)
{
    gint64 latest = 0;
    if (!meta_branch_latest_id(node->branch, META_SNAPSHOTS, &latest, error))
        return FALSE;
    gboolean is_latest = node->snapshot->series == META_SNAPSHOTS && node->snapshot->id == latest;
    g_autoptr(MetaScope) scope = (is_latest ? meta_scope_latest : meta_scope_at)(node->snapshot, error);
    g_autoptr(MetaCondition) condition = NULL;
    if (scope == NULL || (!g_str_equal(node->item, "all") &&
                          (condition = meta_condition_parse(node->item, scope->schema, error)) == NULL))
        return FALSE;
    for (guint i = 0; i < scope->scan_count; i++)
        if (!render_scan(&scope->scans[i], condition, out, error))
            return FALSE;
    return TRUE;
}

static const FsSpec query_rows[] = {
    {.suffix = ".jsonl",
     .flags = FS_FIXED | FS_NEEDS_SCHEMA | FS_READS_ROWS,
     .bind = bind_query,
     .render = render_rows},
    {0},
};

const FsSpec fs_row_rows[] = {
    {.name = "rows", .kind = FS_DIRECTORY, .bind = fs_bind_if_has_files, .children = query_rows},
    {0},
};
