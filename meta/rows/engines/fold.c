#include "meta/rows/engines/engine.h"

char *meta_fold_obstacle(const MetaSchema *schema)
{
    if (meta_schema_option_is(schema, "merge-engine", "aggregation"))
        return g_strdup("merge-engine=aggregation is not reproduced");
    const cJSON *option = NULL;
    cJSON_ArrayForEach(option, schema->options)
    {
        if (meta_schema_option_is(schema, "merge-engine", "partial-update") && option->string != NULL &&
            (g_str_has_suffix(option->string, "sequence-group") ||
             g_str_has_suffix(option->string, "aggregate-function")))
            return g_strdup_printf("%s is not reproduced", option->string);
    }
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

MetaFold *meta_fold_new(const MetaReadPlan *plan, GPtrArray *fields)
{
    return g_memdup2(&(MetaFold){&plan->rules, fields->len, g_new(MetaValue, fields->len + 1)},
                     sizeof(MetaFold));
}

void meta_fold_free(MetaFold *fold)
{
    g_free(fold->values);
    g_free(fold);
}

void meta_fold_start_from(MetaFold *fold, MetaRecord record)
{
    for (guint i = 0; i < fold->column_count; i++)
        fold->values[i] = *meta_record_value(record, i);
}

gboolean meta_fold_blame(MetaRecord record, GError **error)
{
    g_autofree char *path = meta_data_file_path(record.batch->source->file);
    return meta_blame(error, path);
}

gboolean meta_fold_refuse_retract(MetaRecord record, const char *engine, GError **error)
{
    meta_fail(error, EINVAL,
              "it retracts a row, which Java refuses under merge-engine=%s without ignore-delete", engine);
    return meta_fold_blame(record, error);
}

gboolean meta_fold(MetaFold *fold, const MetaKeyGroup *group, MetaFoldedRow *row, GError **error)
{
    /* Java shows a lone record to no engine. */
    if (group->count == 1) {
        *row = (MetaFoldedRow){.exists = !meta_kind_retracts(meta_record_kind(group->records[0])),
                               .picked = group->records};
        return TRUE;
    }
    switch (fold->rules->engine) {
    case META_DEDUPLICATE:
        return meta_fold_deduplicate(fold, group, row, error);
    case META_FIRST_ROW:
        return meta_fold_first_row(fold, group, row, error);
    case META_PARTIAL_UPDATE:
        return meta_fold_partial_update(fold, group, row, error);
    default:
        return meta_fail(error, ENOTSUP, "this merge engine is not reproduced");
    }
}
