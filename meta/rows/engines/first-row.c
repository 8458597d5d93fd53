/* merge-engine=first-row: the row is the key's first record. */
#include "meta/rows/engines/engine.h"

gboolean meta_fold_first_row(MetaFold *fold, const MetaKeyGroup *group, MetaFoldedRow *row, GError **error)
{
    *row = (MetaFoldedRow){.exists = FALSE};
    for (const MetaRecord *record = group->records; record < group->records + group->count; record++) {
        gboolean retracts = meta_kind_retracts(meta_record_kind(*record));
        if (retracts && !fold->rules->ignores_retracts)
            return meta_fold_refuse_retract(*record, "first-row", error);
        if (!retracts && !row->exists)
            *row = (MetaFoldedRow){.exists = TRUE, .picked = record};
    }
    return TRUE;
}
