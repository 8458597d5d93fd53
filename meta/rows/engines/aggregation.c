/*
 * merge-engine=aggregation: each column is a function of the values that the records add and retract.
 *
 * A key with several records always has a row, even if the last is -D, unless the table sets
 * aggregation.remove-record-on-delete. Later records are then added to the values of that -D, and the first_
 * functions do not start again.
 */
#include "meta/rows/engines/engine.h"

static gboolean aggregate(MetaFold *fold, MetaRecord record, GError **error)
{
    gboolean retracts = meta_kind_retracts(meta_record_kind(record));
    for (guint i = 0; i < fold->column_count; i++)
        if (!(retracts ? meta_aggregator_retract : meta_aggregator_add)(
                fold->columns[i].aggregator, &fold->values[i], meta_record_value(record, i), error))
            return meta_fold_blame_column(fold, record, i, error);
    return TRUE;
}

gboolean meta_fold_aggregation(MetaFold *fold, const MetaKeyGroup *group, MetaFoldedRow *row, GError **error)
{
    gboolean is_removed = FALSE;
    meta_fold_reset(fold);
    for (const MetaRecord *record = group->records; record < group->records + group->count; record++) {
        is_removed = fold->rules->removes_on_delete && meta_record_kind(*record) == META_RECORD_DELETE;
        if (!(is_removed ? meta_fold_start_from : aggregate)(fold, *record, error))
            return FALSE;
    }
    *row = (MetaFoldedRow){.exists = !is_removed, .values = fold->values};
    return TRUE;
}
