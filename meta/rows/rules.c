#include "meta/rows/rules.h"

/* Java takes the first of these keys that is set. */
static gboolean ignores_retracts(const MetaSchema *schema)
{
    static const char *const keys[] = {"ignore-delete", "first-row.ignore-delete",
                                       "deduplicate.ignore-delete", "partial-update.ignore-delete"};
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
        if (meta_schema_option(schema, keys[i], NULL) != NULL)
            return meta_schema_flag(schema, keys[i], FALSE);
    return FALSE;
}

static gboolean names_field_rule(const MetaSchema *schema)
{
    META_JSON_FOREACH (option, schema->options) {
        const char *key = option->key;
        if (key != NULL && g_str_has_prefix(key, "fields.") &&
            (g_str_has_suffix(key, "sequence-group") || g_str_has_suffix(key, "aggregate-function")))
            return TRUE;
    }
    return FALSE;
}

/* Returns the obstacle, if there is one. */
static char *choose_engine(MetaReadRules *rules, const MetaSchema *schema)
{
    const char *engine = meta_schema_option(schema, "merge-engine", "deduplicate");
    if (g_ascii_strcasecmp(engine, "first-row") == 0)
        rules->engine = META_FIRST_ROW;
    else if (g_ascii_strcasecmp(engine, "partial-update") == 0)
        rules->engine = META_PARTIAL_UPDATE;
    else if (g_ascii_strcasecmp(engine, "aggregation") == 0)
        rules->engine = META_AGGREGATION;
    else if (g_ascii_strcasecmp(engine, "deduplicate") != 0)
        return g_strdup_printf("merge-engine=%s is not reproduced", engine);
    rules->has_field_rules = rules->engine == META_AGGREGATION ||
                             (rules->engine == META_PARTIAL_UPDATE && names_field_rule(schema));
    if (meta_schema_overrides_key_order(schema))
        return g_strdup("pk-clustering-override leaves them unsorted");

    g_auto(GStrv) names = meta_schema_option_list(schema, "sequence.field");
    for (char **name = names; *name != NULL; name++) {
        const MetaField *field = meta_schema_field_named(schema, *name);
        if (field == NULL || !meta_type_is_scalar(&field->type))
            return g_strdup_printf("sequence.field names \"%s\", which is no scalar column", *name);
        g_ptr_array_add(rules->sequence_fields, (gpointer)field);
    }
    return NULL;
}

gboolean meta_schema_merges_postponed(const MetaSchema *schema)
{
    return schema->primary_keys->len > 0 && meta_schema_option_is(schema, "bucket", "-2") &&
           meta_schema_flag(schema, "postpone.merge-on-read", FALSE) &&
           !meta_schema_option_is(schema, "scan.mode", "compacted-full");
}

void meta_read_rules_leave_postponed(MetaReadRules *rules, const MetaSchema *schema)
{
    gboolean waits_for_compaction = rules->deletion_vectors
                                        ? !meta_schema_flag(schema, "deletion-vectors.merge-on-read", FALSE)
                                        : rules->engine == META_FIRST_ROW;
    rules->skips_level_0 = schema->primary_keys->len > 0 && waits_for_compaction &&
                           !meta_schema_option_is(schema, "batch-scan-mode", "compact");
    rules->skips_postponed = meta_schema_option_is(schema, "bucket", "-2");
    rules->merges_postponed = FALSE;
}

void meta_read_rules_init(MetaReadRules *rules, const MetaSchema *schema)
{
    *rules = (MetaReadRules){
        .deletion_vectors = meta_schema_flag(schema, "deletion-vectors.enabled", FALSE),
        .data.legacy_orc_instants = meta_schema_flag(schema, "orc.timestamp-ltz.legacy.type", TRUE),
        .data.proleptic_orc = meta_schema_flag(schema, "orc.proleptic.gregorian", FALSE) ||
                              meta_schema_flag(schema, "orc.proleptic.gregorian.default", FALSE),
        .sequence_fields = g_ptr_array_new()};
    if (schema->primary_keys->len == 0) {
        rules->data_evolution = meta_schema_flag(schema, "data-evolution.enabled", FALSE);
        return;
    }
    rules->merge_obstacle = choose_engine(rules, schema);
    rules->compacted_keys_are_unique = rules->deletion_vectors || rules->engine == META_FIRST_ROW;
    rules->looks_up = rules->engine != META_FIRST_ROW &&
                      (rules->deletion_vectors || meta_schema_flag(schema, "force-lookup", FALSE) ||
                       meta_schema_option_is(schema, "changelog-producer", "lookup"));
    meta_read_rules_leave_postponed(rules, schema);
    /* That read is Spark's and Flink's own, and takes every level. */
    if (meta_schema_merges_postponed(schema)) {
        rules->merges_postponed = TRUE;
        rules->skips_postponed = rules->skips_level_0 = FALSE;
    }
    rules->ignores_retracts = ignores_retracts(schema);
    if (rules->engine == META_AGGREGATION)
        rules->removes_on_delete = meta_schema_flag(schema, "aggregation.remove-record-on-delete", FALSE);
    else if (rules->engine == META_PARTIAL_UPDATE && !rules->ignores_retracts)
        rules->removes_on_delete = meta_schema_flag(schema, "partial-update.remove-record-on-delete", FALSE);
    rules->orders_by_snapshot = meta_schema_flag(schema, "sequence.snapshot-ordering", FALSE);
    rules->sequence_descends = meta_schema_option_is(schema, "sequence.field.sort-order", "descending");
}

void meta_read_rules_clear(MetaReadRules *rules)
{
    g_free(rules->merge_obstacle);
    g_clear_pointer(&rules->sequence_fields, g_ptr_array_unref);
}

static void describe_order(GString *text, const MetaReadRules *rules)
{
    for (guint i = 0; i < rules->sequence_fields->len; i++) {
        const MetaField *field = rules->sequence_fields->pdata[i];
        g_string_append_printf(text, " by=%" G_GINT64_FORMAT ":%s", field->id, field->type_name);
    }
}

char *meta_read_rules_describe(const MetaReadRules *rules)
{
    /* Aggregation leaves a lone record as it is, so its options belong to the description of a merge. */
    gboolean aggregates = rules->engine == META_AGGREGATION;
    GString *text = g_string_new(NULL);
    g_string_printf(
        text, "vectors=%d evolution=%d legacy-orc=%d engine=%d/%d ignore=%d remove=%d order=%d/%d",
        rules->deletion_vectors, rules->data_evolution, rules->data.legacy_orc_instants,
        aggregates ? META_DEDUPLICATE : rules->engine,
        rules->merge_obstacle != NULL || rules->has_field_rules, rules->ignores_retracts,
        rules->removes_on_delete && !aggregates, rules->orders_by_snapshot, rules->sequence_descends);
    if (rules->data.proleptic_orc)
        g_string_append(text, " proleptic-orc");
    if (!rules->has_field_rules)
        describe_order(text, rules);
    return g_string_free(text, FALSE);
}

char *meta_read_rules_describe_merge(const MetaReadRules *rules)
{
    if (!rules->has_field_rules)
        return NULL;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "engine=%d", rules->engine);
    describe_order(text, rules);
    return g_string_free(text, FALSE);
}
