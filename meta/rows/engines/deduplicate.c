/* merge-engine=deduplicate: the row is the key's last record. */
#include "meta/rows/engines/engine.h"

gboolean meta_fold_deduplicate(MetaFold *fold, const MetaKeyGroup *group, MetaFoldedRow *row,
                               GError **error G_GNUC_UNUSED)
{
    const MetaRecord *last = &group->records[group->count - 1];
    while (fold->rules->ignores_retracts && last > group->records &&
           meta_kind_retracts(meta_record_kind(*last)))
        last--;
    *row = (MetaFoldedRow){.exists = !meta_kind_retracts(meta_record_kind(*last)), .picked = last};
    return TRUE;
}
