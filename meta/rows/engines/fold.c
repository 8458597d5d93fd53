#include "meta/rows/engines/fold.h"

struct MetaFold {
    const MetaReadRules *rules;
};

char *meta_fold_obstacle(const MetaSchema *schema G_GNUC_UNUSED)
{
    return NULL;
}

char *meta_fold_column_obstacle(const MetaSchema *schema G_GNUC_UNUSED, const MetaField *field G_GNUC_UNUSED)
{
    return NULL;
}

char *meta_fold_describe(const MetaSchema *schema G_GNUC_UNUSED, const MetaField *field G_GNUC_UNUSED)
{
    return NULL;
}

gboolean meta_fold_picks_records(const MetaReadRules *rules)
{
    return rules->engine == META_DEDUPLICATE || rules->engine == META_FIRST_ROW;
}

MetaFold *meta_fold_new(const MetaReadPlan *plan, GPtrArray *fields G_GNUC_UNUSED)
{
    return g_memdup2(&(MetaFold){&plan->rules}, sizeof(MetaFold));
}

void meta_fold_free(MetaFold *fold)
{
    g_free(fold);
}

gboolean meta_fold(MetaFold *fold, const MetaKeyGroup *group, MetaFoldedRow *row, GError **error)
{
    const MetaReadRules *rules = fold->rules;
    if (group->count > 1 && !meta_fold_picks_records(rules))
        return meta_fail(error, ENOTSUP, "this merge engine is not reproduced");
    const MetaRecord *picked = group->count == 1 ? group->records : NULL;
    for (const MetaRecord *record = group->records;
         group->count > 1 && record < group->records + group->count; record++) {
        gboolean retracts = meta_kind_retracts(meta_record_kind(*record));
        if (retracts && rules->ignores_retracts)
            continue;
        if (retracts && rules->engine == META_FIRST_ROW) {
            g_autofree char *path = meta_data_file_path(record->batch->source->file);
            meta_fail(
                error, EINVAL,
                "it retracts a row, which Java refuses under merge-engine=first-row without ignore-delete");
            return meta_blame(error, path);
        }
        if (picked == NULL || rules->engine == META_DEDUPLICATE)
            picked = record;
    }
    *row = (MetaFoldedRow){picked != NULL && !meta_kind_retracts(meta_record_kind(*picked)), picked, NULL};
    return TRUE;
}
