#include "meta/rows/plan.h"
#include "meta/data/arrow/orc-clock.h"
#include "meta/rows/engines/fold.h"
#include "meta/rows/merge/sections.h"
#include "meta/types/cast.h"

/* Only the first reason is kept. */
#define refuse(plan, ...) \
    meta_error_set((plan)->refusal == NULL ? &(plan)->refusal : NULL, ENOTSUP, __VA_ARGS__)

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

static gboolean has_same_keys(const MetaLayout *layout, const MetaSchema *schema)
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

/* Java shifts an instant by its zone on the way into ORC, which records the zone only beside a plain
 * TIMESTAMP. */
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

typedef struct {
    MetaReadPlan *plan;
    GHashTable *layouts; /* those that were checked */
    GHashTable *orc_layouts;
    const MetaDataFile *merged; /* the first file that is merged with another */
} Planner;

static gboolean add_source(Planner *planner, const MetaDataFile *file, gboolean takes_deletions,
                           GError **error)
{
    MetaReadPlan *plan = planner->plan;
    MetaSource source = {
        file, takes_deletions && plan->deletions != NULL ? meta_deletions_find(plan->deletions, file) : NULL,
        plan->rules.looks_up ? MAX(file->level, 0) : 0};
    if (file->row_count < 0 || file->file_size < 0 || file->row_count > G_MAXINT64 >> 20)
        return meta_damaged(error, "the manifest entry of %s has an impossible size or row count",
                            file->name);
    g_array_append_val(plan->sources, source);

    if (g_hash_table_add(planner->layouts, (gpointer)file->layout)) {
        check_columns(plan, file->layout);
        if (file->layout->counts_rows)
            refuse(plan, "%s holds rows with a count each, as Paimon 0.4 and 0.5 could write them",
                   file->name);
        else if (!has_same_keys(file->layout, plan->schema))
            refuse(plan, "%s was written with other keys than the table has now", file->name);
    }
    if (meta_data_file_format(file) == META_FORMAT_ORC &&
        g_hash_table_add(planner->orc_layouts, (gpointer)file->layout))
        find_guessed_zones(plan, file);
    if (meta_data_file_format(file) == META_FORMAT_OTHER)
        refuse(plan, "%s is not a Parquet, ORC or Avro file", file->name);
    check_location(plan, file->external_path);
    check_location(plan, source.deletions != NULL ? source.deletions->external_path : NULL);
    return TRUE;
}

/* `sources` has room for every file from the start, so these pointers stay. */
static MetaSource *source_at(const MetaReadPlan *plan, guint index)
{
    return &g_array_index(plan->sources, MetaSource, index);
}

static void add_unit(MetaReadPlan *plan, MetaUnitKind kind, const MetaSource *sources, guint count)
{
    MetaUnit unit = {kind, sources->file->bucket, sources->file->partition, sources, count, 0, NULL};
    for (guint i = 0; i < count; i++)
        unit.stored_rows = meta_add(unit.stored_rows, sources[i].file->row_count);
    g_array_append_val(plan->units, unit);
}

static void check_merge(MetaReadPlan *plan, const MetaSource *sources, guint count)
{
    const GPtrArray *keys = plan->schema->trimmed_keys;
    const GPtrArray *ordering = plan->rules.sequence_fields;
    g_autofree char *obstacle = count > 1 ? g_strdup(plan->rules.merge_obstacle) : NULL;
    for (guint i = 0; obstacle == NULL && i < keys->len; i++)
        if (!meta_type_is_scalar(&((const MetaField *)keys->pdata[i])->type))
            obstacle = g_strdup("their key is not scalar");
    for (guint i = 0; obstacle == NULL && count > 1 && i < count * ordering->len; i++) {
        const MetaField *field = ordering->pdata[i / count];
        const MetaField *written = meta_data_file_field(sources[i % count].file, field);
        obstacle = written != NULL ? explain_cast(written, field) : NULL;
    }
    if (obstacle != NULL)
        refuse(plan, NEEDS_MERGE, sources->file->directory, obstacle);
}

static void add_section(Planner *planner, const MetaSource *sources, guint count)
{
    MetaReadPlan *plan = planner->plan;
    if (count > 1 && planner->merged == NULL)
        planner->merged = sources->file;
    gboolean merges = count > 1 || sources->file->has_retracts || sources->file->retracts_unknown;
    if (merges)
        check_merge(plan, sources, count);
    add_unit(plan, merges ? META_UNIT_MERGE : META_UNIT_FILE, sources, count);
}

/* Whether Java takes every file of the bucket as it is, whatever their ranges of keys. */
static gboolean is_compacted(const MetaReadPlan *plan, const MetaSource *sources, guint count)
{
    gboolean compacted = TRUE;
    for (guint i = 0; i < count; i++) {
        const MetaDataFile *file = sources[i].file;
        compacted &= file->level > 0 && !file->has_retracts && !file->retracts_unknown &&
                     (plan->rules.compacted_keys_are_unique || file->level == sources->file->level);
    }
    return compacted;
}

static gboolean add_bucket(Planner *planner, MetaSource *sources, guint count, GError **error)
{
    MetaReadPlan *plan = planner->plan;
    gboolean has_keys = plan->schema->trimmed_keys->len > 0;
    for (guint i = 0; has_keys && i < count; i++)
        has_keys = has_same_keys(sources[i].file->layout, plan->schema);
    if (sources->file->bucket == META_POSTPONE_BUCKET)
        refuse(plan,
               "%s has rows that wait for a bucket, whose merge is not reproduced: compact the table first",
               sources->file->directory);
    if (!has_keys || is_compacted(plan, sources, count)) {
        for (guint i = 0; i < count; i++)
            add_unit(plan, META_UNIT_FILE, &sources[i], 1);
        return TRUE;
    }
    g_autoptr(GArray) sizes = g_array_new(FALSE, FALSE, sizeof(guint));
    if (!meta_sections_find(sources, count, sizes, error))
        return FALSE;
    for (guint i = 0; i < sizes->len; sources += g_array_index(sizes, guint, i++))
        add_section(planner, sources, g_array_index(sizes, guint, i));
    return TRUE;
}

static int compare_buckets(gconstpointer left, gconstpointer right, gpointer schema)
{
    const MetaDataFile *a = left;
    const MetaDataFile *b = right;
    int order = a->partition != b->partition ? meta_partition_compare(schema, a->partition, b->partition) : 0;
    return order != 0 ? order : META_ORDER(a->bucket, b->bucket);
}

static gboolean plan_buckets(Planner *planner, GError **error)
{
    MetaReadPlan *plan = planner->plan;
    GArray *files = plan->files->files;
    g_array_sort_with_data(files, compare_buckets, plan->schema);
    guint first = 0;
    for (guint i = 0; i < files->len; i++) {
        const MetaDataFile *file = &g_array_index(files, MetaDataFile, i);
        gboolean is_unseen = file->bucket == META_POSTPONE_BUCKET
                                 ? plan->rules.skips_postponed
                                 : plan->rules.skips_level_0 && file->level == 0;
        if (!is_unseen && !add_source(planner, file, TRUE, error))
            return FALSE;
        if (i + 1 < files->len && compare_buckets(file, file + 1, plan->schema) == 0)
            continue;
        if (first < plan->sources->len &&
            !add_bucket(planner, source_at(plan, first), plan->sources->len - first, error))
            return FALSE;
        first = plan->sources->len;
    }
    return TRUE;
}

static int newest_first(gconstpointer left, gconstpointer right, gpointer unused G_GNUC_UNUSED)
{
    return META_ORDER(((const MetaSource *)right)->file->max_sequence,
                      ((const MetaSource *)left)->file->max_sequence);
}

/* The one file of a range whose deletion vector counts, and for all of them. */
static const MetaDataFile *find_anchor(const MetaRowRange *range)
{
    const MetaDataFile *anchor = NULL;
    for (const MetaDataFile *file = range->files; file < range->files + range->file_count; file++)
        if (!meta_file_name_is_dedicated(file->name) &&
            (anchor == NULL || file->max_sequence < anchor->max_sequence ||
             (file->max_sequence == anchor->max_sequence && strcmp(file->name, anchor->name) < 0)))
            anchor = file;
    return anchor;
}

static gboolean add_row_range(Planner *planner, const MetaRowRange *range, GError **error)
{
    MetaReadPlan *plan = planner->plan;
    guint first = plan->sources->len;
    const MetaDataFile *anchor = find_anchor(range);
    for (const MetaDataFile *file = range->files; file < range->files + range->file_count; file++) {
        if (meta_file_name_is_dedicated(file->name))
            continue;
        if (!add_source(planner, file, file == anchor, error))
            return FALSE;
        if (file->first_row_id != range->first_row_id ||
            meta_data_file_last_row_id(file) != range->last_row_id)
            refuse(plan, "%s shares only some of its row ids with other files, which Java cannot read",
                   file->name);
    }
    guint count = plan->sources->len - first;
    g_qsort_with_data(source_at(plan, first), (int)count, sizeof(MetaSource), newest_first, NULL);
    gint64 rows = meta_add(meta_add(range->last_row_id, -range->first_row_id), 1);
    if (rows < 0)
        return meta_damaged(error, "the manifest entry of %s has impossible row ids", range->files->name);
    MetaUnit unit = {META_UNIT_ROW_RANGE,
                     range->files->bucket,
                     range->partition,
                     source_at(plan, first),
                     count,
                     rows,
                     range};
    g_array_append_val(plan->units, unit);
    return TRUE;
}

static gboolean plan_row_ranges(Planner *planner, GError **error)
{
    MetaReadPlan *plan = planner->plan;
    plan->ranges = meta_row_ranges(plan->files);
    for (guint i = 0; i < plan->files->files->len; i++) {
        const MetaDataFile *file = &g_array_index(plan->files->files, MetaDataFile, i);
        if (file->first_row_id == META_ABSENT)
            refuse(plan, "%s has no row ids, which data evolution needs", file->name);
    }
    for (guint i = 0; i < plan->ranges->len; i++)
        if (!add_row_range(planner, &g_array_index(plan->ranges, MetaRowRange, i), error))
            return FALSE;
    return TRUE;
}

static gboolean is_known_type(const MetaType *type)
{
    gboolean is_known = type->kind != META_OPAQUE;
    for (guint i = 0; i < type->member_count; i++)
        is_known &= is_known_type(&type->members[i].type);
    return is_known;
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

static void check_folds(MetaReadPlan *plan, const MetaDataFile *merged)
{
    const GPtrArray *fields = plan->schema->fields;
    g_autofree char *obstacle = meta_fold_obstacle(plan->schema);
    if (obstacle != NULL)
        refuse(plan, NEEDS_MERGE, merged->directory, obstacle);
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

/* An ORC file that names no time zone is read in this process's, so a change of zone is one of options. */
static char *describe_reading(const Planner *planner)
{
    const MetaReadPlan *plan = planner->plan;
    g_autofree char *rules = meta_read_rules_describe(&plan->rules);
    gboolean has_instants = FALSE;
    gboolean guesses = FALSE;
    for (guint i = 0; i < plan->schema->fields->len; i++) {
        has_instants |= ((const MetaField *)plan->schema->fields->pdata[i])->type.kind == META_TIMESTAMP_LTZ;
        guesses |= plan->zone_guessed[i];
    }
    if (!has_instants || g_hash_table_size(planner->orc_layouts) == 0 ||
        !plan->rules.data.legacy_orc_instants)
        return g_steal_pointer(&rules);
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    GString *text = g_string_new(rules);
    g_string_append_printf(text, " zone=%s", g_time_zone_get_identifier(zone));
    /* One name can stand for other zones on other machines, as /etc/localtime does. */
    for (int month = 0; guesses && month < 12; month++) {
        gint64 time = META_ORC_EPOCH + (gint64)month * 31 * 86400;
        gint32 offset =
            g_time_zone_get_offset(zone, g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, time));
        if (offset != 0)
            g_string_append_printf(text, " %d:%d", month, offset);
    }
    return g_string_free(text, FALSE);
}

MetaReadPlan *meta_read_plan_some(const MetaSnapshot *snapshot, MetaSchema *schema, MetaFileChoice choose,
                                  gpointer user, GError **error)
{
    g_autoptr(MetaReadPlan) plan = g_new(MetaReadPlan, 1);
    *plan = (MetaReadPlan){.table = g_atomic_rc_box_acquire(snapshot->branch->table),
                           .schema = g_atomic_rc_box_acquire(schema),
                           .units = g_array_new(FALSE, FALSE, sizeof(MetaUnit)),
                           .unreadable = g_new0(char *, schema->fields->len),
                           .skipped = g_new0(char *, schema->fields->len),
                           .zone_guessed = g_new0(gboolean, schema->fields->len)};
    meta_read_rules_init(&plan->rules, schema);
    plan->files = meta_file_set_load(snapshot, schema, choose, user, error);
    if (plan->files == NULL)
        return NULL;
    plan->sources = g_array_sized_new(FALSE, FALSE, sizeof(MetaSource), plan->files->files->len);
    meta_read_rules_check_scope(snapshot->branch, schema, &plan->refusal);
    if (schema->primary_keys->len > 0 && schema->trimmed_keys->len == 0)
        refuse(plan, "the primary key has only partition columns");
    for (guint i = 0; i < schema->fields->len; i++) {
        const MetaField *field = schema->fields->pdata[i];
        if (!is_known_type(&field->type))
            plan->unreadable[i] =
                g_strdup_printf("its type, %s, is or holds one that is not read", field->type_name);
    }
    if (plan->rules.deletion_vectors &&
        (plan->deletions = meta_deletions_load(snapshot, plan->files, error)) == NULL)
        return NULL;

    g_autoptr(GHashTable) layouts = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) orc_layouts = g_hash_table_new(NULL, NULL);
    Planner planner = {plan, layouts, orc_layouts, NULL};
    if (!(plan->rules.data_evolution ? plan_row_ranges : plan_buckets)(&planner, error))
        return NULL;
    if (planner.merged != NULL)
        check_folds(plan, planner.merged);
    for (guint i = 0; i < schema->fields->len; i++) {
        const MetaField *field = schema->fields->pdata[i];
        plan->skipped[i] = !meta_type_is_scalar(&field->type) || field->dedicated
                               ? g_strdup_printf("the type %s has no sketch", field->type_name)
                               : g_strdup(plan->unreadable[i]);
    }
    plan->read_options = describe_reading(&planner);
    return g_steal_pointer(&plan);
}

MetaReadPlan *meta_read_plan_new(const MetaSnapshot *snapshot, MetaSchema *schema, GError **error)
{
    return meta_read_plan_some(snapshot, schema, NULL, NULL, error);
}

gboolean meta_read_plan_check(const MetaReadPlan *plan, const MetaField *const *fields, guint field_count,
                              const MetaCondition *condition, GError **error)
{
    if (plan->refusal != NULL) {
        g_propagate_error(error, g_error_copy(plan->refusal));
        return FALSE;
    }
    g_autoptr(GPtrArray) needed = g_ptr_array_new();
    if (condition != NULL)
        meta_condition_add_fields(condition, needed);
    for (guint i = 0; i < field_count; i++)
        g_ptr_array_add(needed, (gpointer)fields[i]);
    for (guint i = 0; i < needed->len; i++) {
        const MetaField *field = needed->pdata[i];
        if (plan->unreadable[field->position] != NULL)
            return meta_fail(error, ENOTSUP, "the column %s cannot be read: %s", field->name,
                             plan->unreadable[field->position]);
    }
    return TRUE;
}

void meta_read_plan_free(MetaReadPlan *plan)
{
    for (guint i = 0; i < plan->schema->fields->len; i++) {
        g_free(plan->unreadable[i]);
        g_free(plan->skipped[i]);
    }
    g_free(plan->unreadable);
    g_free(plan->skipped);
    g_free(plan->zone_guessed);
    g_free(plan->read_options);
    g_clear_error(&plan->refusal);
    meta_read_rules_clear(&plan->rules);
    g_array_unref(plan->units);
    g_clear_pointer(&plan->sources, g_array_unref);
    g_clear_pointer(&plan->ranges, g_array_unref);
    g_clear_pointer(&plan->deletions, meta_deletions_free);
    g_clear_pointer(&plan->files, meta_file_set_free);
    meta_schema_unref(plan->schema);
    meta_table_unref(plan->table);
    g_free(plan);
}
