#include "meta/rows/engines/engine.h"

gboolean meta_fold_picks_records(const MetaReadRules *rules)
{
    return rules->engine == META_DEDUPLICATE || rules->engine == META_FIRST_ROW;
}

static void group_free(gpointer group)
{
    g_array_unref(((MetaFoldGroup *)group)->order);
    g_free(group);
}

/* Where each of `needed` is in `fields`, which gains those that it lacks. */
static GArray *find_columns(const GPtrArray *needed, GPtrArray *fields)
{
    GArray *columns = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < needed->len; i++) {
        guint column = meta_fields_include(fields, needed->pdata[i]);
        g_array_append_val(columns, column);
    }
    return columns;
}

static const MetaFoldGroup *use_group(MetaFold *fold, const MetaSequenceGroup *options, GPtrArray *fields)
{
    for (guint i = 0; i < fold->groups->len; i++)
        if (((const MetaFoldGroup *)fold->groups->pdata[i])->options == options)
            return fold->groups->pdata[i];
    MetaFoldGroup *group = g_new(MetaFoldGroup, 1);
    *group = (MetaFoldGroup){.options = options, .order = find_columns(options->order, fields)};
    g_ptr_array_add(fold->groups, group);
    return group;
}

static MetaFoldColumn plan_column(MetaFold *fold, const MetaSchema *schema, const MetaField *field,
                                  GPtrArray *fields)
{
    const MetaSequenceGroups *groups = fold->table_groups;
    MetaFoldColumn column = {.field = field};
    if (fold->obstacle == NULL)
        column.aggregator = meta_fold_aggregator(schema, groups, field, &fold->obstacle);
    if (groups != NULL && groups->of_field[field->position] != NULL) {
        column.group = use_group(fold, groups->of_field[field->position], fields);
        column.orders_group = meta_sequence_groups_order_by(groups, field);
    }
    return column;
}

MetaFold *meta_fold_new(const MetaReadPlan *plan, GPtrArray *fields)
{
    const MetaSchema *schema = plan->schema;
    MetaFold *fold = g_new(MetaFold, 1);
    *fold = (MetaFold){.rules = &plan->rules, .groups = g_ptr_array_new_with_free_func(group_free)};
    fold->table_groups = meta_fold_groups(schema, &fold->obstacle);
    /* A group that can remove the row matters to every column. */
    for (guint i = 0; fold->table_groups != NULL && i < fold->table_groups->all->len; i++)
        if (((const MetaSequenceGroup *)fold->table_groups->all->pdata[i])->removes_row)
            use_group(fold, fold->table_groups->all->pdata[i], fields);
    g_autoptr(GArray) postponed_order = plan->rules.merges_postponed && !meta_fold_picks_records(&plan->rules)
                                            ? find_columns(plan->rules.sequence_fields, fields)
                                            : NULL;

    GArray *columns = g_array_new(FALSE, FALSE, sizeof(MetaFoldColumn));
    while (columns->len < fields->len) {
        MetaFoldColumn column = plan_column(fold, schema, fields->pdata[columns->len], fields);
        g_array_append_val(columns, column);
    }
    fold->column_count = columns->len;
    fold->columns = (MetaFoldColumn *)g_array_free(columns, FALSE);
    fold->values = g_new(MetaValue, fold->column_count + 1);
    if (postponed_order != NULL)
        fold->postponed = meta_postponed_fold_new(postponed_order, fold->column_count);
    return fold;
}

void meta_fold_free(MetaFold *fold)
{
    for (guint i = 0; i < fold->column_count; i++)
        g_clear_pointer(&fold->columns[i].aggregator, meta_aggregator_free);
    g_clear_error(&fold->obstacle);
    g_clear_pointer(&fold->postponed, meta_postponed_fold_free);
    g_clear_pointer(&fold->table_groups, meta_sequence_groups_free);
    g_ptr_array_unref(fold->groups);
    g_free(fold->columns);
    g_free(fold->values);
    g_free(fold);
}

void meta_fold_reset(MetaFold *fold)
{
    for (guint i = 0; i < fold->column_count; i++) {
        fold->values[i] = (MetaValue){.is_null = TRUE};
        if (fold->columns[i].aggregator != NULL)
            meta_aggregator_reset(fold->columns[i].aggregator);
    }
}

gboolean meta_fold_start_from(MetaFold *fold, MetaRecord record, GError **error)
{
    for (guint i = 0; i < fold->column_count; i++) {
        fold->values[i] = *meta_record_value(record, i);
        if (fold->values[i].is_null && !fold->columns[i].field->type.nullable)
            return meta_fold_refuse_null(fold, record, i, error);
    }
    return TRUE;
}

gboolean meta_fold_blame_column(const MetaFold *fold, MetaRecord record, guint column, GError **error)
{
    g_prefix_error(error, "column %s: ", fold->columns[column].field->name);
    return meta_record_blame(record, error);
}

gboolean meta_fold_refuse_null(const MetaFold *fold, MetaRecord record, guint column, GError **error)
{
    meta_fail(error, EINVAL, "it is NOT NULL and a record has no value, which fails Java's read too");
    return meta_fold_blame_column(fold, record, column, error);
}

gboolean meta_fold_refuse_retract(MetaRecord record, const char *engine, GError **error)
{
    meta_fail(error, EINVAL,
              "it retracts a row, which Java refuses under merge-engine=%s without ignore-delete", engine);
    return meta_record_blame(record, error);
}

gboolean meta_fold_once(MetaFold *fold, const MetaKeyGroup *group, MetaFoldedRow *row, GError **error)
{
    /* Java shows a lone record to no engine. */
    if (group->count == 1 && !group->hides_records) {
        *row = (MetaFoldedRow){.exists = !meta_kind_retracts(meta_record_kind(group->records[0])),
                               .picked = group->records};
        return TRUE;
    }
    if (fold->obstacle != NULL)
        return meta_fail(error, ENOTSUP, "%s", fold->obstacle->message);
    switch (fold->rules->engine) {
    case META_DEDUPLICATE:
        return meta_fold_deduplicate(fold, group, row, error);
    case META_FIRST_ROW:
        return meta_fold_first_row(fold, group, row, error);
    case META_PARTIAL_UPDATE:
        return meta_fold_partial_update(fold, group, row, error);
    default:
        return meta_fold_aggregation(fold, group, row, error);
    }
}

gboolean meta_fold(MetaFold *fold, const MetaKeyGroup *group, MetaFoldedRow *row, GError **error)
{
    return (fold->postponed != NULL ? meta_fold_with_postponed : meta_fold_once)(fold, group, row, error);
}
