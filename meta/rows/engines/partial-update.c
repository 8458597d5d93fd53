/*
 * merge-engine=partial-update: each record sets the columns for which it has a value. In a sequence group it
 * sets or retracts all of them, unless the row so far has greater sequence fields.
 *
 * A record whose sequence fields are all null leaves its group alone. An older one still reaches the group's
 * aggregate functions, as if it had come first. After a -D that removes the row, later records update the
 * values of that -D.
 */
#include "meta/rows/engines/engine.h"

#define NO_REMOVAL G_MAXUINT

static MetaGroupAge age_of(const MetaFold *fold, const MetaFoldGroup *group, MetaRecord record)
{
    gboolean is_set = FALSE;
    int order = 0;
    for (guint i = 0; i < group->order->len; i++) {
        guint column = g_array_index(group->order, guint, i);
        const MetaValue *value = meta_record_value(record, column);
        is_set |= !value->is_null;
        if (order == 0)
            order = meta_value_compare(&fold->columns[column].field->type, value, &fold->values[column]);
    }
    return !is_set ? META_GROUP_UNSET : order < 0 ? META_GROUP_OLDER : META_GROUP_CURRENT;
}

/* Returns the position of the first field by which the record can remove the row or bring it back. */
static guint compare_groups(MetaFold *fold, MetaRecord record)
{
    guint removal = NO_REMOVAL;
    for (guint i = 0; i < fold->groups->len; i++) {
        MetaFoldGroup *group = fold->groups->pdata[i];
        group->age = age_of(fold, group, record);
        if (group->options->removes_row && group->age == META_GROUP_CURRENT)
            removal = MIN(removal, group->options->first_position);
    }
    return removal;
}

static gboolean update_in_group(const MetaFoldColumn *column, MetaValue *value, const MetaValue *input,
                                gboolean retracts, GError **error)
{
    MetaGroupAge age = column->group->age;
    if (column->aggregator == NULL && age == META_GROUP_CURRENT)
        *value = retracts && !column->orders_group ? (MetaValue){.is_null = TRUE} : *input;
    if (column->aggregator == NULL || age == META_GROUP_UNSET)
        return TRUE;
    if (retracts)
        return meta_aggregator_retract(column->aggregator, value, input, error);
    if (age == META_GROUP_OLDER)
        return meta_aggregator_add_older(column->aggregator, value, input, error);
    return meta_aggregator_add(column->aggregator, value, input, error);
}

static gboolean has_groups(const MetaFold *fold)
{
    return fold->table_groups->all->len > 0;
}

static gboolean add(MetaFold *fold, MetaRecord record, gboolean *is_removed, GError **error)
{
    if (compare_groups(fold, record) != NO_REMOVAL || !has_groups(fold))
        *is_removed = FALSE;
    for (guint i = 0; i < fold->column_count; i++) {
        const MetaFoldColumn *column = &fold->columns[i];
        const MetaValue *input = meta_record_value(record, i);
        if (column->group != NULL) {
            if (!update_in_group(column, &fold->values[i], input, FALSE, error))
                return meta_fold_blame_column(fold, record, i, error);
        } else if (!input->is_null) {
            fold->values[i] = *input;
        } else if (!column->field->type.nullable && !has_groups(fold)) {
            return meta_fold_refuse_null(fold, record, i, error);
        }
    }
    return TRUE;
}

static gboolean retract(MetaFold *fold, MetaRecord record, gboolean *is_removed, GError **error)
{
    if (!has_groups(fold) && !fold->rules->removes_on_delete)
        return meta_fold_refuse_retract(record, "partial-update", error);
    gboolean deletes = meta_record_kind(record) == META_RECORD_DELETE;
    guint removal = compare_groups(fold, record);
    if (!deletes)
        removal = NO_REMOVAL;
    /* Java goes through the columns in order, so a function before the removal can still fail. */
    for (guint i = 0; i < fold->column_count; i++) {
        const MetaFoldColumn *column = &fold->columns[i];
        if (column->group != NULL && column->field->position < removal &&
            !update_in_group(column, &fold->values[i], meta_record_value(record, i), TRUE, error))
            return meta_fold_blame_column(fold, record, i, error);
    }
    if (removal == NO_REMOVAL && !(fold->rules->removes_on_delete && deletes))
        return TRUE;
    *is_removed = TRUE;
    return meta_fold_start_from(fold, record, error);
}

gboolean meta_fold_partial_update(MetaFold *fold, const MetaKeyGroup *group, MetaFoldedRow *row,
                                  GError **error)
{
    gboolean was_added = FALSE;
    gboolean is_removed = FALSE;
    meta_fold_reset(fold);
    /* Java starts from a first record that retracts, even under ignore-delete. */
    if (meta_kind_retracts(meta_record_kind(group->records[0])) &&
        !meta_fold_start_from(fold, group->records[0], error))
        return FALSE;
    for (const MetaRecord *record = group->records; record < group->records + group->count; record++) {
        gboolean adds = !meta_kind_retracts(meta_record_kind(*record));
        was_added |= adds;
        if (adds ? !add(fold, *record, &is_removed, error)
                 : !fold->rules->ignores_retracts && !retract(fold, *record, &is_removed, error))
            return FALSE;
    }
    *row = (MetaFoldedRow){.exists = was_added && !is_removed, .values = fold->values};
    return TRUE;
}
