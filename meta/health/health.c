#include "meta/base/name.h"
#include "meta/health/exam.h"
#include "meta/health/sql.h"
#include "meta/table/rejections.h"

const char *meta_ailment_severity_name(MetaAilmentSeverity severity)
{
    return severity == META_AILMENT_PROBLEM ? "problem" : "warning";
}

static void finding_free(gpointer data)
{
    MetaAilment *finding = data;
    g_free(finding->message);
    g_string_free(finding->figures, TRUE);
    g_ptr_array_unref(finding->cure);
    g_string_free(finding->advice, TRUE);
    g_free(finding);
}

static void consumer_clear(gpointer consumer)
{
    g_free(((MetaConsumerLag *)consumer)->id);
}

static MetaDiagnosis *diagnosis_new(const char *database, const char *table)
{
    MetaDiagnosis *health = g_new(MetaDiagnosis, 1);
    *health = (MetaDiagnosis){g_strdup(database), g_strdup(table),
                              .findings = g_ptr_array_new_with_free_func(finding_free),
                              .consumers = g_array_new(FALSE, FALSE, sizeof(MetaConsumerLag))};
    g_array_set_clear_func(health->consumers, consumer_clear);
    for (MetaGauge gauge = 0; gauge < META_GAUGE_COUNT; gauge++)
        health->gauges[gauge] = META_ABSENT;
    return health;
}

void meta_diagnosis_free(MetaDiagnosis *health)
{
    if (health == NULL)
        return;
    g_free(health->database);
    g_free(health->table);
    g_free(health->branch);
    g_free(health->sql_name);
    g_free(health->failure);
    g_ptr_array_unref(health->findings);
    g_array_unref(health->consumers);
    g_free(health);
}

MetaDiagnosis *meta_diagnosis_of_failure(const char *database, const char *table, const GError *failure)
{
    MetaDiagnosis *health = diagnosis_new(database, table);
    meta_diagnosis_add_failure(health, failure);
    return health;
}

/* Without a catalog, the names are those that a filesystem catalog would give it. */
static MetaDiagnosis *diagnosis_of(const MetaTable *table)
{
    if (table->registration != NULL)
        return diagnosis_new(table->registration->database, table->registration->table);
    g_autofree char *name = g_path_get_basename(table->storage->location);
    g_autofree char *above = g_path_get_dirname(table->storage->location);
    const char *parent = meta_path_name(above);
    g_autofree char *database = g_str_has_suffix(parent, META_DATABASE_SUFFIX)
                                    ? g_strndup(parent, strlen(parent) - strlen(META_DATABASE_SUFFIX))
                                    : NULL;
    return diagnosis_new(database, name);
}

static void exam_clear(MetaExam *exam)
{
    g_clear_pointer(&exam->buckets, g_array_unref);
    g_clear_pointer(&exam->resolver, meta_resolver_free);
    g_clear_pointer(&exam->commits, g_ptr_array_unref);
    g_clear_pointer(&exam->latest, meta_snapshot_unref);
    g_clear_pointer(&exam->ids, meta_ids_unref);
    g_clear_pointer(&exam->schema, meta_schema_unref);
    g_clear_pointer(&exam->branch, meta_branch_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MetaExam, exam_clear)

static gboolean name_branch(MetaExam *exam, GError **error)
{
    MetaDiagnosis *health = exam->health;
    health->branch = g_strdup(exam->branch->name);
    if (meta_branch_is_main(exam->branch) && exam->branch->named) {
        g_autoptr(MetaBranch) by_default = meta_branch_open(exam->branch->table, NULL, error);
        /* Where the option `branch` leads away from main, a statement would act on that other branch. */
        if (by_default == NULL || !meta_branch_is_main(by_default))
            return by_default != NULL;
    }
    health->sql_name =
        meta_sql_table(health->database, health->table, meta_branch_catalog_name(exam->branch));
    return TRUE;
}

static gboolean open_branch(MetaExam *exam, MetaTable *table, const char *name, GError **error)
{
    exam->branch = meta_branch_open(table, name, error);
    if (exam->branch == NULL || !name_branch(exam, error))
        return FALSE;
    exam->schema = meta_schema_load_latest(exam->branch, error);
    exam->ids = exam->schema != NULL ? meta_branch_ids(exam->branch, META_SNAPSHOTS, error) : NULL;
    if (exam->ids == NULL)
        return FALSE;
    exam->has_key = exam->schema->primary_keys->len > 0;
    gint64 *gauges = exam->health->gauges;
    gauges[META_GAUGE_SNAPSHOTS] = (gint64)exam->ids->count;
    if (exam->ids->count == 0)
        return TRUE;
    exam->latest = meta_snapshot_load(exam->branch, exam->ids->ids[exam->ids->count - 1], error);
    if (exam->latest == NULL)
        return FALSE;
    g_ptr_array_add(exam->commits, g_atomic_rc_box_acquire(exam->latest));
    gauges[META_GAUGE_LATEST_SNAPSHOT] = exam->latest->id;
    if (exam->latest->time_millis != META_ABSENT)
        gauges[META_GAUGE_COMMIT_TIME] = exam->latest->time_millis / 1000;
    return TRUE;
}

static gboolean check_accepted(MetaExam *exam, GError **error)
{
    return meta_rejections_check(exam->branch, exam->schema, error);
}

/* A rule that fails costs only its own findings. */
static gboolean apply(MetaExam *exam, MetaRule *rule)
{
    g_autoptr(GError) failure = NULL;
    if (!meta_keep_going(NULL))
        return FALSE;
    if (rule(exam, &failure))
        return TRUE;
    meta_diagnosis_add_failure(exam->health, failure);
    return FALSE;
}

static void apply_rules(MetaExam *exam)
{
    apply(exam, check_accepted);
    if (exam->latest == NULL)
        return;
    if (apply(exam, meta_exam_load_buckets)) {
        apply(exam, meta_exam_unseen_rows);
        apply(exam, meta_exam_sorted_runs);
        apply(exam, meta_exam_small_files);
        apply(exam, meta_exam_deleted_rows);
        apply(exam, meta_exam_bucket_sizes);
        apply(exam, meta_exam_statistics);
    }
    apply(exam, meta_exam_global_indexes);
    apply(exam, meta_exam_manifests);
    apply(exam, meta_exam_compactors);
    apply(exam, meta_exam_expiry);
}

static int compare_findings(gconstpointer left, gconstpointer right)
{
    const MetaAilment *a = *(MetaAilment *const *)left;
    const MetaAilment *b = *(MetaAilment *const *)right;
    return a->severity != b->severity ? META_ORDER(b->severity, a->severity) : strcmp(a->kind, b->kind);
}

MetaDiagnosis *meta_diagnose(MetaTable *table, const char *branch, GError **error)
{
    g_autoptr(MetaDiagnosis) health = diagnosis_of(table);
    g_autoptr(GError) failure = NULL;
    g_auto(MetaExam) exam = {health, .now = g_get_real_time() / G_TIME_SPAN_MILLISECOND,
                             .commits = g_ptr_array_new_with_free_func((GDestroyNotify)meta_snapshot_unref)};
    if (open_branch(&exam, table, branch, &failure))
        apply_rules(&exam);
    else
        meta_diagnosis_add_failure(health, failure);
    g_ptr_array_sort(health->findings, compare_findings);
    return meta_keep_going(error) ? g_steal_pointer(&health) : NULL;
}

static void write_finding(const MetaAilment *finding, GString *out)
{
    meta_out_open(out, NULL);
    meta_out_string(out, "kind", finding->kind);
    meta_out_string(out, "severity", meta_ailment_severity_name(finding->severity));
    meta_out_string(out, "message", finding->message);
    meta_out_raw(out, "figures", meta_slice_of_text(finding->figures));
    meta_out_close(out);
    meta_out_open_array(out, "cure");
    for (guint i = 0; i < finding->cure->len; i++)
        meta_out_string(out, NULL, finding->cure->pdata[i]);
    meta_out_close_array(out);
    if (finding->advice->len > 0)
        meta_out_string(out, "advice", finding->advice->str);
    meta_out_close(out);
}

void meta_diagnosis_write(const MetaDiagnosis *health, GString *out)
{
    meta_out_string(out, "database", health->database);
    meta_out_string(out, "table", health->table);
    meta_out_string(out, "branch", health->branch);
    meta_out_string(out, "sqlName", health->sql_name);
    meta_out_optional(out, "snapshotId", health->gauges[META_GAUGE_LATEST_SNAPSHOT]);
    meta_out_open_array(out, "findings");
    for (guint i = 0; i < health->findings->len; i++)
        write_finding(health->findings->pdata[i], out);
    meta_out_close_array(out);
    if (health->failure != NULL)
        meta_out_string(out, "error", health->failure);
}
