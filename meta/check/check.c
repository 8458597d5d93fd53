#include "meta/audit/losses.h"
#include "meta/audit/survey.h"
#include "meta/check/data.h"
#include "meta/check/tips.h"

typedef struct {
    const MetaCheckOptions *options;
    MetaReport *report;
    MetaDirectoryRule directories;
    MetaLevelRule *levels;
    MetaSequenceRule *sequences;
    MetaVectorRule *vectors;
    MetaTips *tips;
} Check;

static void watch_index(gpointer user, MetaWalk *walk, const MetaIndexEntry *entry, const MetaNamedFile *file,
                        MetaRootSet roots)
{
    meta_vector_rule_watch_index(((Check *)user)->vectors, walk, entry, file, roots);
}

static gboolean watch_entry(gpointer user, const MetaWalkEntry *at, GError **error G_GNUC_UNUSED)
{
    Check *check = user;
    meta_directory_rule_watch(&check->directories, at);
    meta_level_rule_watch(check->levels, at);
    meta_sequence_rule_watch(check->sequences, at);
    meta_vector_rule_watch(check->vectors, at);
    meta_tips_watch(check->tips, at);
    return TRUE;
}

static void note_unheld(gpointer user, const MetaStoredFile *file)
{
    const MetaReport *report = user;
    if (file->kind == META_STORED_ORPHAN || file->kind == META_STORED_FOREIGN)
        g_ptr_array_add(file->kind == META_STORED_ORPHAN ? report->orphans : report->foreign,
                        meta_dir_entry_new(file->path, file->stat));
}

static MetaWalk *run_walk(Check *check, GError **error)
{
    const MetaCheckOptions *options = check->options;
    g_autoptr(GError) failure = NULL;
    g_autoptr(MetaSnapshot) only = options->snapshot_id != META_ABSENT
                                       ? meta_snapshot_load(options->branch, options->snapshot_id, &failure)
                                       : NULL;
    if (meta_error_is_missing(failure)) {
        meta_fail(error, ENOENT, "branch %s has no snapshot %" G_GINT64_FORMAT, options->branch->name,
                  options->snapshot_id);
        return NULL;
    }
    /* All roots are walked to find orphans, and to report a snapshot that cannot be read. */
    return meta_walk_run(options->branch->table,
                         &(MetaWalkOptions){.only_root = options->orphans ? NULL : only,
                                            .list_first = options->orphans,
                                            .progress = options->progress,
                                            .has_waited = options->has_waited,
                                            .visit_index = watch_index,
                                            .visit_entry = watch_entry,
                                            .user = check},
                         error);
}

static int compare_paths(gconstpointer a, gconstpointer b)
{
    return strcmp((*(MetaDirEntry *const *)a)->name, (*(MetaDirEntry *const *)b)->name);
}

static gboolean confirm_orphans(MetaFindings *findings, const GPtrArray *losses, MetaReport *report,
                                GError **error)
{
    const MetaWalk *walk = findings->walk;
    g_ptr_array_sort(report->foreign, compare_paths);
    g_autoptr(GError) doubt = losses->len > 0 ? g_error_copy(losses->pdata[0]) : NULL;
    if (doubt != NULL || !meta_walk_require_no_fault(walk, TRUE, &doubt) ||
        !meta_walk_require_no_gap(walk, &doubt)) {
        const char *path = meta_error_file(doubt);
        meta_findings_add(
            findings,
            &(MetaSubject){META_WARNING, "orphans-unknown", path != NULL ? path : "", META_NO_ROOTS, NULL},
            "no orphans are listed, since the files that this one names would pass for orphans");
        g_clear_pointer(&report->orphans, g_ptr_array_unref);
        return TRUE;
    }
    /* What only an expiring snapshot held may have been listed just before it went. */
    for (guint left = meta_set_is_empty(walk->gone) ? 0 : report->orphans->len; left > 0; left--) {
        gboolean exists = TRUE;
        if (!meta_keep_going(error) ||
            !meta_storage_exists(walk->table->storage,
                                 ((MetaDirEntry *)report->orphans->pdata[left - 1])->name, &exists, error))
            return FALSE;
        if (!exists)
            g_ptr_array_remove_index_fast(report->orphans, left - 1);
    }
    g_ptr_array_sort(report->orphans, compare_paths);
    return TRUE;
}

/* What breaks the newest roots comes first. */
static int compare_findings(gconstpointer left, gconstpointer right, gpointer trunk)
{
    const MetaFinding *a = *(MetaFinding *const *)left;
    const MetaFinding *b = *(MetaFinding *const *)right;
    guint32 newest = trunk != NULL ? meta_set_last(((const MetaWalkBranch *)trunk)->roots) : 0;
    int order = META_ORDER(meta_set_has(b->roots, newest), meta_set_has(a->roots, newest));
    order = order != 0 ? order : strcmp(a->path, b->path);
    return order != 0 ? order : strcmp(a->message, b->message);
}

/* Moves the findings into the report, with the roots that are in `scope`. */
static void conclude(MetaReport *report, MetaFindings *findings, const MetaWalkBranch *branch,
                     MetaRootSet scope)
{
    const MetaWalk *walk = report->walk;
    MetaRootSet readable = meta_set_and(walk->pool, branch != NULL ? branch->snapshots : META_NO_ROOTS,
                                        meta_set_minus(walk->pool, scope, findings->blocked));
    GHashTableIter iter;
    gpointer key = NULL;
    gpointer value = NULL;
    for (g_hash_table_iter_init(&iter, findings->by_key); g_hash_table_iter_next(&iter, &key, &value);) {
        MetaFinding *finding = value;
        if (!meta_set_is_empty(finding->roots) && !meta_set_meets(finding->roots, scope))
            continue;
        finding->roots = meta_set_and(walk->pool, finding->roots, scope);
        g_ptr_array_add(report->findings, finding);
        g_hash_table_iter_steal(&iter);
        g_free(key);
    }
    g_ptr_array_sort_with_data(report->findings, compare_findings, (gpointer)branch);
    if (!meta_set_is_empty(readable))
        report->newest_readable_id = meta_walk_root(walk, meta_set_last(readable))->id;
}

/* The roots to report on. */
static MetaRootSet find_scope(const MetaWalk *walk, const MetaCheckOptions *options)
{
    MetaRootSet scope = options->snapshot_id == META_ABSENT
                            ? meta_set_of_run(0, walk->roots->len)
                            : meta_find_tips(walk, options->branch, options->snapshot_id);
    return meta_set_minus(walk->pool, scope, walk->gone);
}

static void schema_unref(gpointer schema)
{
    if (schema != NULL)
        meta_schema_unref(schema);
}

static GPtrArray *load_latest_schemas(const MetaWalk *walk)
{
    GPtrArray *schemas = g_ptr_array_new_with_free_func(schema_unref);
    for (guint i = 0; i < walk->branches->len; i++)
        g_ptr_array_add(schemas, meta_schema_load_latest(meta_walk_branch(walk, i)->branch, NULL));
    return schemas;
}

/* Those of a schema that is NULL stay zeroed. */
static GArray *make_read_rules(const GPtrArray *schemas)
{
    GArray *rules = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(MetaReadRules)), schemas->len);
    g_array_set_clear_func(rules, (GDestroyNotify)meta_read_rules_clear);
    for (guint i = 0; i < schemas->len; i++)
        if (schemas->pdata[i] != NULL)
            meta_read_rules_init(&g_array_index(rules, MetaReadRules, i), schemas->pdata[i]);
    return rules;
}

static gboolean allow_reading(const MetaFindings *findings, GError **error)
{
    return !meta_findings_hide_values(findings) ||
           meta_fail(error, ENOTSUP, "the data cannot be checked: " META_QUERY_AUTH_REFUSAL);
}

static gboolean judge_data_and_tips(Check *check, MetaFindings *findings, GError **error)
{
    MetaDataTotals totals = {0};
    const GArray *tips = meta_tips_find(check->tips, findings);
    for (guint i = 0; i < tips->len; i++) {
        MetaTip *tip = &g_array_index(tips, MetaTip, i);
        if (!meta_check_bucket_counts(tip, error) || !meta_check_writers(tip, error) ||
            !meta_check_vector_switch(tip, check->options->reads_data, error))
            return FALSE;
    }
    if (!check->options->reads_data)
        return TRUE;
    if (!meta_check_data(findings, find_scope(findings->walk, check->options), &totals, error))
        return FALSE;
    check->report->files_read = totals.file_count;
    check->report->records_read = totals.record_count;
    for (guint i = 0; i < tips->len; i++)
        if (!meta_check_duplicates(&g_array_index(tips, MetaTip, i), totals.keys_are_in_place, error))
            return FALSE;
    return TRUE;
}

static gboolean apply_rules(Check *check, MetaFindings *findings, GError **error)
{
    MetaRootSet tips = meta_find_tips(findings->walk, check->options->branch, check->options->snapshot_id);
    return meta_check_entries(findings, error) && meta_level_rule_judge(check->levels, findings, error) &&
           meta_sequence_rule_judge(check->sequences, findings, error) &&
           meta_directory_rule_judge(&check->directories, findings, error) &&
           meta_check_files(findings, error) &&
           meta_vector_rule_judge(check->vectors, findings, tips, error) &&
           meta_check_statistics(findings, error) && judge_data_and_tips(check, findings, error);
}

/* A lost snapshot is a problem of the whole table, and hides the orphans in any case. */
static gboolean account_for_losses(const Check *check, MetaFindings *findings, GError **error)
{
    gboolean whole_table = check->options->snapshot_id == META_ABSENT;
    if (!whole_table && !check->options->orphans)
        return TRUE;
    g_autoptr(GPtrArray) losses = meta_walk_find_losses(findings->walk, error);
    for (guint i = 0; whole_table && losses != NULL && i < losses->len; i++) {
        const char *path = meta_error_file(losses->pdata[i]);
        const char *kind =
            g_error_matches(losses->pdata[i], META_ERROR, EEXIST) ? "uncommitted-snapshot" : "lost-snapshot";
        meta_findings_add(findings, &(MetaSubject){META_PROBLEM, kind, path, META_NO_ROOTS, NULL}, "%s",
                          meta_finding_cause(losses->pdata[i], path));
    }
    return losses != NULL &&
           (!check->options->orphans || confirm_orphans(findings, losses, check->report, error));
}

static gboolean attempt(gpointer user, GError **error)
{
    Check *check = user;
    const MetaCheckOptions *options = check->options;
    MetaReport *report = check->report;
    meta_report_clear(report);
    g_autoptr(MetaLevelRule) levels = check->levels = meta_level_rule_new();
    g_autoptr(MetaSequenceRule) sequences = check->sequences = meta_sequence_rule_new();
    g_autoptr(MetaVectorRule) vectors = check->vectors = meta_vector_rule_new();
    g_autoptr(MetaTips) tips = check->tips = meta_tips_new(options->branch, options->snapshot_id);
    check->directories = (MetaDirectoryRule){0};
    *report = (MetaReport){
        run_walk(check, error), g_ptr_array_new_with_free_func((GDestroyNotify)meta_finding_free),
        options->orphans ? g_ptr_array_new_with_free_func(g_free) : NULL,
        options->orphans ? g_ptr_array_new_with_free_func(g_free) : NULL, .newest_readable_id = META_ABSENT};
    if (report->walk == NULL)
        return FALSE;
    g_auto(MetaFindings) findings;
    meta_findings_init(&findings);
    MetaWalk *walk = findings.walk = report->walk;
    g_autoptr(GPtrArray) schemas = findings.schemas = load_latest_schemas(walk);
    g_autoptr(GArray) rules = findings.rules = make_read_rules(schemas);
    gboolean whole_table = options->snapshot_id == META_ABSENT;
    if ((options->reads_data && !allow_reading(&findings, error)) ||
        !meta_walk_survey(walk, options->orphans ? note_unheld : NULL, report, error) ||
        !apply_rules(check, &findings, error) || !meta_check_rule_out_rollback(&findings, error) ||
        !meta_check_wait_for_writers(&findings, whole_table, error) ||
        !account_for_losses(check, &findings, error) || !meta_walk_keep_going(walk, error))
        return FALSE;

    for (guint i = 0; whole_table && i < walk->branches->len; i++)
        meta_check_diagnose_expiry(&findings, meta_walk_branch(walk, i));
    const MetaWalkBranch *branch = meta_walk_find_branch(walk, options->branch->name);
    MetaRootSet scope = find_scope(walk, options);
    if (!whole_table && meta_set_is_empty(scope))
        return meta_fail(error, EAGAIN, "snapshot %" G_GINT64_FORMAT " changed while it was checked",
                         options->snapshot_id);
    conclude(report, &findings, branch, scope);
    return TRUE;
}

gboolean meta_check_run(MetaReport *report, const MetaCheckOptions *options, GError **error)
{
    *report = (MetaReport){0};
    return meta_walk_repeat(attempt, &(Check){.options = options, .report = report}, error);
}

void meta_report_clear(MetaReport *report)
{
    g_clear_pointer(&report->findings, g_ptr_array_unref);
    g_clear_pointer(&report->orphans, g_ptr_array_unref);
    g_clear_pointer(&report->foreign, g_ptr_array_unref);
    g_clear_pointer(&report->walk, meta_walk_free);
}
