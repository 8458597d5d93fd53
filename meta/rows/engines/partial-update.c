/* merge-engine=partial-update: each record sets the columns for which it has a value. */
#include "meta/rows/engines/engine.h"

gboolean meta_fold_partial_update(MetaFold *fold, const MetaKeyGroup *group, MetaFoldedRow *row,
                                  GError **error)
{
    const MetaReadRules *rules = fold->rules;
    gboolean was_added = FALSE;
    gboolean is_removed = FALSE;
    /* Java starts from the first record even if that retracts. */
    meta_fold_start_from(fold, group->records[0]);
    for (const MetaRecord *record = group->records; record < group->records + group->count; record++) {
        MetaRecordOp kind = meta_record_kind(*record);
        is_removed = rules->removes_on_delete && kind == META_RECORD_DELETE;
        if (!meta_kind_retracts(kind)) {
            was_added = TRUE;
            for (guint i = 0; i < fold->column_count; i++)
                if (!meta_record_value(*record, i)->is_null)
                    fold->values[i] = *meta_record_value(*record, i);
        } else if (is_removed) {
            meta_fold_start_from(fold, *record);
        } else if (!rules->ignores_retracts && !rules->removes_on_delete) {
            return meta_fold_refuse_retract(*record, "partial-update", error);
        }
    }
    *row = (MetaFoldedRow){.exists = was_added && !is_removed, .values = fold->values};
    return TRUE;
}
