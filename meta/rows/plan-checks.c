/* What keeps a plan, or one of its columns, from being read as Java reads it. */
#include "meta/rows/engines/fold.h"
#include "meta/rows/planner.h"
#include "meta/types/cast.h"

#define NEEDS_MERGE "files in %s need a merge, and %s: compact the table fully first"

static void check_location(MetaReadPlan *plan, const char *external_path)
{
    if (external_path == NULL || plan->refusal != NULL)
        return;
    g_autofree char *inner = NULL;
    MetaStorage *storage = meta_table_locate(plan->table, "", external_path, &inner, &plan->refusal);
    g_clear_pointer(&storage, meta_storage_unref);
}

static char *explain_cast(const MetaField *written, const MetaField *current)
{
    MetaCastKind kind = meta_cast_kind(&written->type, &current->type);
    if (kind == META_CAST_NONE || kind == META_CAST_CONVERT)
        return NULL;
    return g_strdup_printf("the cast from %s to %s %s", written->type_name, current->type_name,
                           kind == META_CAST_ZONED ? "depends on the reader's time zone"
                                                   : "is not reproduced");
}

static gboolean is_same_key(const MetaColumn *key, const MetaField *field)
{
    const MetaType *from = &key->written->type;
    const MetaType *to = &field->type;
    gboolean is_lengthened = from->kind == to->kind && from->precision < to->precision &&
                             (to->kind == META_VARCHAR || to->kind == META_VARBINARY);
    return key->current == field &&
           (!meta_type_is_scalar(to) || is_lengthened || meta_cast_kind(from, to) == META_CAST_NONE);
}

gboolean meta_layout_has_keys_of(const MetaLayout *layout, const MetaSchema *schema)
{
    gboolean same = layout->keys->len == schema->trimmed_keys->len &&
                    layout->schema->partition_keys->len == schema->partition_keys->len;
    for (guint i = 0; same && i < layout->keys->len; i++)
        same = is_same_key(&g_array_index(layout->keys, MetaColumn, i), schema->trimmed_keys->pdata[i]);
    return same;
}

static void check_columns(MetaReadPlan *plan, const MetaLayout *layout)
{
    for (guint i = 0; i < layout->columns->len; i++) {
        const MetaColumn *column = &g_array_index(layout->columns, MetaColumn, i);
        if (column->current == NULL || plan->unreadable[column->current->position] != NULL)
            continue;
        plan->unreadable[column->current->position] = explain_cast(column->written, column->current);
    }
}

/* Java shifts an instant by its zone when it writes ORC, which records the zone only for a TIMESTAMP. */
static void find_guessed_zones(MetaReadPlan *plan, const MetaDataFile *file)
{
    const GArray *columns = file->layout->columns;
    for (guint i = 0; i < columns->len; i++)
        if (g_array_index(columns, MetaColumn, i).written->type.kind == META_TIMESTAMP)
            return;
    for (guint i = 0; plan->rules.data.legacy_orc_instants && i < columns->len; i++) {
        const MetaColumn *column = &g_array_index(columns, MetaColumn, i);
        if (column->current != NULL && column->written->type.kind == META_TIMESTAMP_LTZ &&
            meta_data_file_partition_position(file, column->written) < 0)
            plan->zone_guessed[column->current->position] = TRUE;
    }
}

void meta_plan_check_source(MetaPlanner *planner, const MetaSource *source)
{
    MetaReadPlan *plan = planner->plan;
    const MetaDataFile *file = source->file;
    if (g_hash_table_add(planner->layouts, (gpointer)file->layout)) {
        check_columns(plan, file->layout);
        if (file->layout->counts_rows)
            meta_plan_refuse(plan, "%s holds rows with a count each, as Paimon 0.4 and 0.5 could write them",
                             file->name);
        else if (!meta_layout_has_keys_of(file->layout, plan->schema))
            meta_plan_refuse(plan, "%s was written with other keys than the table has now", file->name);
    }
    if (meta_data_file_format(file) == META_FORMAT_ORC &&
        g_hash_table_add(planner->orc_layouts, (gpointer)file->layout))
        find_guessed_zones(plan, file);
    if (meta_data_file_format(file) == META_FORMAT_OTHER)
        meta_plan_refuse(plan, "%s is not a Parquet, ORC or Avro file", file->name);
    check_location(plan, file->external_path);
    check_location(plan, source->deletions != NULL ? source->deletions->external_path : NULL);
    if (file->bucket == META_POSTPONE_BUCKET && !plan->rules.merges_postponed)
        meta_plan_refuse(plan, "%s has rows that wait for a bucket, though the option bucket is not -2",
                         file->directory);
}

void meta_plan_check_merge(MetaReadPlan *plan, const MetaSource *sources, guint count)
{
    const GPtrArray *keys = plan->schema->trimmed_keys;
    const GPtrArray *ordering = plan->rules.sequence_fields;
    gboolean orders_records = count > 1 || sources->file->bucket == META_POSTPONE_BUCKET;
    g_autofree char *obstacle = orders_records ? g_strdup(plan->rules.merge_obstacle) : NULL;
    for (guint i = 0; obstacle == NULL && i < keys->len; i++)
        if (!meta_type_is_scalar(&((const MetaField *)keys->pdata[i])->type))
            obstacle = g_strdup("their key is not scalar");
    for (guint i = 0; obstacle == NULL && orders_records && i < count * ordering->len; i++) {
        const MetaField *field = ordering->pdata[i / count];
        const MetaField *written = meta_data_file_field(sources[i % count].file, field);
        obstacle = written != NULL ? explain_cast(written, field) : NULL;
    }
    if (obstacle != NULL)
        meta_plan_refuse(plan, NEEDS_MERGE, sources->file->directory, obstacle);
}

void meta_plan_check_schema(MetaReadPlan *plan)
{
    const MetaSchema *schema = plan->schema;
    if (meta_schema_flag(schema, "query-auth.enabled", FALSE) || meta_table_hides_values(plan->table))
        meta_plan_refuse(plan, META_QUERY_AUTH_REFUSAL);
    if (schema->primary_keys->len > 0 && schema->trimmed_keys->len == 0)
        meta_plan_refuse(plan, "the primary key has only partition columns");
    for (guint i = 0; i < schema->fields->len; i++) {
        const MetaField *field = schema->fields->pdata[i];
        if (!meta_type_is_known(&field->type))
            plan->unreadable[i] =
                g_strdup_printf("its type, %s, is or holds one that is not read", field->type_name);
    }
}

/* Why a column's values cannot be folded, be it for another column that they depend on. */
static char *explain_fold(const MetaReadPlan *plan, const MetaField *field, gboolean any_is_unreadable)
{
    char *obstacle = meta_fold_column_obstacle(plan->schema, field);
    if (obstacle != NULL || !any_is_unreadable)
        return obstacle;
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_ptr_array_add(inputs, (gpointer)field);
    meta_fold_free(meta_fold_new(plan, inputs));
    for (guint i = 1; i < inputs->len; i++) {
        const MetaField *input = inputs->pdata[i];
        if (plan->unreadable[input->position] != NULL)
            return g_strdup_printf("that needs the column %s, which cannot be read", input->name);
    }
    return NULL;
}

void meta_plan_check_folds(MetaReadPlan *plan, const MetaDataFile *merged)
{
    const GPtrArray *fields = plan->schema->fields;
    g_autofree char *obstacle = meta_fold_obstacle(plan->schema);
    if (obstacle != NULL)
        meta_plan_refuse(plan, NEEDS_MERGE, merged->directory, obstacle);
    gboolean any_is_unreadable = FALSE;
    for (guint i = 0; i < fields->len; i++)
        any_is_unreadable |= plan->unreadable[i] != NULL;
    for (guint i = 0; plan->refusal == NULL && i < fields->len; i++) {
        g_autofree char *reason =
            plan->unreadable[i] == NULL ? explain_fold(plan, fields->pdata[i], any_is_unreadable) : NULL;
        if (reason != NULL)
            plan->unreadable[i] = g_strdup_printf(NEEDS_MERGE, merged->directory, reason);
    }
}
