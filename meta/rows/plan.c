#include "meta/rows/plan.h"

#include "meta/data/arrow/orc-clock.h"
#include "meta/files/sorted-files.h"
#include "meta/rows/planner.h"

/* An ORC file that names no time zone is read in this process's, so a change of zone is one of options. */
static char *describe_reading(const MetaPlanner *planner)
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

/* Takes `files`. */
static MetaReadPlan *plan_new(MetaTable *table, MetaFileSet *files)
{
    guint field_count = files->schema->fields->len;
    MetaReadPlan *plan = g_new(MetaReadPlan, 1);
    *plan = (MetaReadPlan){.table = g_atomic_rc_box_acquire(table),
                           .schema = g_atomic_rc_box_acquire(files->schema),
                           .files = files,
                           .units = g_array_new(FALSE, FALSE, sizeof(MetaUnit)),
                           .unreadable = g_new0(char *, field_count),
                           .skipped = g_new0(char *, field_count),
                           .zone_guessed = g_new0(gboolean, field_count),
                           .sources = g_array_sized_new(FALSE, FALSE, sizeof(MetaSource), files->files->len)};
    meta_read_rules_init(&plan->rules, plan->schema);
    return plan;
}

static gboolean complete(MetaReadPlan *plan, gboolean takes_records, GError **error)
{
    g_autoptr(GHashTable) layouts = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) orc_layouts = g_hash_table_new(NULL, NULL);
    MetaPlanner planner = {plan, takes_records, layouts, orc_layouts, NULL};
    meta_plan_check_schema(plan);
    if (!meta_plan_divide(&planner, error))
        return FALSE;
    if (planner.merged != NULL)
        meta_plan_check_folds(plan, planner.merged);
    for (guint i = 0; i < plan->schema->fields->len; i++) {
        const MetaField *field = plan->schema->fields->pdata[i];
        plan->skipped[i] = !meta_type_is_scalar(&field->type) || field->dedicated
                               ? g_strdup_printf("the type %s has no sketch", field->type_name)
                               : g_strdup(plan->unreadable[i]);
    }
    plan->read_options = describe_reading(&planner);
    return TRUE;
}

/* The other branch's rows also depend on its schema, and on which column each of its own stands for. */
static void describe_borrowing(MetaReadPlan *plan, const MetaSchema *borrower)
{
    g_autofree char *own = g_steal_pointer(&plan->read_options);
    g_autofree char *key = meta_hash_key(own, plan->schema->stored->hash);
    GString *text = g_string_new(key);
    META_JSON_FOREACH (option, plan->schema->options)
        g_string_append_printf(text, " %s=%s", option->key, meta_option_text(option, ""));
    for (guint i = 0; i < borrower->fields->len; i++)
        g_string_append_printf(text, " %" G_GINT64_FORMAT,
                               ((const MetaField *)borrower->fields->pdata[i])->id);
    plan->read_options = g_string_free(text, FALSE);
    plan->is_borrowed = TRUE;
}

/* What the plans of one scan share. */
typedef struct {
    MetaScanFilter filter;
    MetaDeletions *deletions; /* NULL if the reader's schema has them off */
    gboolean by_row_id;
    gboolean by_partition;

    MetaFileChoice choose;
    MetaPlanFunc visit;
    gpointer user;
} Scanning;

static gboolean scanning_start(Scanning *scanning, const MetaScan *scan, GError **error)
{
    MetaReadRules rules;
    meta_read_rules_init(&rules, scan->schema);
    scanning->by_row_id = rules.data_evolution;
    scanning->by_partition = rules.merges_postponed;
    gboolean has_vectors = rules.deletion_vectors;
    meta_read_rules_clear(&rules);
    return meta_scan_filter_init(&scanning->filter, scan, error) &&
           (!has_vectors ||
            (scanning->deletions = meta_deletions_load(scan->snapshot, scan->schema, error)) != NULL);
}

static void scanning_clear(Scanning *scanning)
{
    meta_scan_filter_clear(&scanning->filter);
    g_clear_pointer(&scanning->deletions, meta_deletions_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scanning, scanning_clear)

static MetaReadPlan *plan_scanned(const Scanning *scanning, MetaFileSet *files, GError **error)
{
    const MetaScan *scan = scanning->filter.scan;
    g_autoptr(MetaReadPlan) plan = plan_new(scan->snapshot->branch->table, g_atomic_rc_box_acquire(files));
    plan->deletions = scanning->deletions != NULL ? g_atomic_rc_box_acquire(scanning->deletions) : NULL;
    plan->rules.data.glances = scan->glances;
    if (scan->on_behalf_of != NULL)
        meta_read_rules_leave_postponed(&plan->rules, plan->schema);
    if (!complete(plan, FALSE, error))
        return NULL;
    if (scan->on_behalf_of != NULL)
        describe_borrowing(plan, scan->on_behalf_of);
    return g_steal_pointer(&plan);
}

static gboolean is_chosen(gpointer data, const MetaEntry *entry, const MetaPartition *partition)
{
    const Scanning *scanning = data;
    return meta_scan_filter_takes(&scanning->filter, entry) &&
           (scanning->choose == NULL || scanning->choose(scanning->user, entry, partition));
}

MetaReadPlan *meta_read_plan_some(const MetaScan *scan, MetaFileChoice choose, gpointer user, GError **error)
{
    g_auto(Scanning) scanning = {.choose = choose, .user = user};
    if (!scanning_start(&scanning, scan, error))
        return NULL;
    g_autoptr(MetaFileSet) files =
        meta_file_set_load(scan->snapshot, scan->schema, is_chosen, &scanning, error);
    return files != NULL ? plan_scanned(&scanning, files, error) : NULL;
}

/* The files of a unit overlap. */
static gboolean place_in_unit(gpointer data, const MetaEntry *entry, MetaSpan *span)
{
    const Scanning *scanning = data;
    gint64 bucket = scanning->by_partition ? 0 : entry->bucket;
    *span =
        scanning->filter.scan->schema->primary_keys->len > 0 ? (MetaSpan){bucket, bucket} : META_EMPTY_SPAN;
    return meta_scan_filter_takes(&scanning->filter, entry) &&
           (!scanning->by_row_id || meta_place_by_row_ids(NULL, entry, span));
}

static gboolean visit_part(gpointer data, MetaFileSet *files, GString *text G_GNUC_UNUSED, GError **error)
{
    const Scanning *scanning = data;
    g_autoptr(MetaReadPlan) plan = plan_scanned(scanning, files, error);
    return plan != NULL && scanning->visit(scanning->user, plan, error);
}

gboolean meta_read_plan_in_parts(const MetaScan *scan, MetaPlanFunc visit, gpointer user, GError **error)
{
    static const MetaBatchWork work = {place_in_unit, .work = visit_part};
    g_auto(Scanning) scanning = {.visit = visit, .user = user};
    return scanning_start(&scanning, scan, error) &&
           meta_files_in_batches(scan->snapshot, scan->schema, &work, &scanning, error);
}

MetaReadPlan *meta_read_plan_of_files(MetaBranch *branch, MetaFileSet *files, GError **error)
{
    g_autoptr(MetaReadPlan) plan = plan_new(branch->table, files);
    plan->rules.skips_level_0 = FALSE;
    plan->rules.looks_up = FALSE;
    return complete(plan, TRUE, error) ? g_steal_pointer(&plan) : NULL;
}

static void take_reason(char **reason, const char *other)
{
    *reason = *reason != NULL ? *reason : g_strdup(other);
}

MetaReadPlan *meta_read_plan_whole(const MetaScan *scans, guint count, GError **error)
{
    g_autoptr(MetaReadPlan) plan = meta_read_plan_some(&scans[0], NULL, NULL, error);
    if (plan == NULL || count == 1)
        return g_steal_pointer(&plan);
    const MetaReadPlan *other = plan->other = meta_read_plan_some(&scans[1], NULL, NULL, error);
    if (other == NULL)
        return NULL;
    g_array_append_vals(plan->units, other->units->data, other->units->len);
    if (plan->refusal == NULL && other->refusal != NULL)
        plan->refusal = g_error_copy(other->refusal);
    for (guint i = 0; i < plan->schema->fields->len; i++) {
        take_reason(&plan->unreadable[i], other->unreadable[i]);
        take_reason(&plan->skipped[i], other->skipped[i]);
        plan->zone_guessed[i] |= other->zone_guessed[i];
    }
    return g_steal_pointer(&plan);
}

gboolean meta_read_plan_check(const MetaReadPlan *plan, const MetaField *const *fields, guint field_count,
                              const MetaCondition *condition, GError **error)
{
    if (plan->refusal != NULL)
        return meta_fail_as(plan->refusal, error);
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
    g_clear_pointer(&plan->other, meta_read_plan_free);
    g_free(plan->unreadable);
    g_free(plan->skipped);
    g_free(plan->zone_guessed);
    g_free(plan->read_options);
    g_clear_error(&plan->refusal);
    meta_read_rules_clear(&plan->rules);
    g_array_unref(plan->units);
    g_clear_pointer(&plan->sources, g_array_unref);
    g_clear_pointer(&plan->ranges, g_array_unref);
    g_clear_pointer(&plan->deletions, meta_deletions_unref);
    g_clear_pointer(&plan->files, meta_file_set_unref);
    meta_schema_unref(plan->schema);
    meta_table_unref(plan->table);
    g_free(plan);
}
