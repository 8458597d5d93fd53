/* What was built from rows that have changed since: statistics and global indexes. */
#include "meta/files/stale-indexes.h"
#include "meta/health/exam.h"
#include "meta/health/sql.h"
#include "meta/statistics/statistics.h"

#define STALE_SHARE 0.2
#define MIN_CHANGED_ROWS 100

/* The least by which the number of rows now differs from `counted`. */
static gint64 least_difference(const MetaExam *exam, gint64 counted)
{
    /* A count through these takes in another branch. */
    if (meta_schema_branch_option(exam->schema, "scan.fallback-branch") != NULL ||
        meta_schema_branch_option(exam->schema, "scan.primary-branch") != NULL ||
        exam->health->gauges[META_GAUGE_DELETED_ROWS] == META_ABSENT)
        return 0;
    double least = 0;
    double most = 0;
    for (guint i = 0; i < exam->buckets->len; i++) {
        const MetaBucketFigures *bucket = &g_array_index(exam->buckets, MetaBucketFigures, i);
        double stored = (double)bucket->rows - (double)bucket->deleted_rows;
        /* The oldest run has each key once, and each newer record can take one away. */
        double sure = exam->has_key ? 2 * (double)bucket->deepest_rows - (double)bucket->rows -
                                          (double)bucket->deleted_rows
                                    : stored;
        least += MAX(sure, 0);
        most += stored;
    }
    double difference = MAX(least - (double)counted, (double)counted - most);
    return difference > 0 && difference < (double)G_MAXINT64 ? (gint64)difference : 0;
}

static gint64 count_changed(MetaExam *exam, const MetaStatistics *statistics)
{
    gint64 written = 0;
    const MetaSnapshot *commit = NULL;
    for (guint age = 0;
         (commit = meta_exam_commit(exam, age)) != NULL && commit->id > statistics->snapshot_id; age++)
        if (g_strcmp0(commit->commit_kind, "COMPACT") != 0 && commit->delta_record_count != META_ABSENT)
            written = meta_add(written, ABS(commit->delta_record_count));
    /* Commits may have expired, and one that only writes deletion vectors counts no records. */
    gboolean is_only_analyzed = exam->latest->id - 1 <= statistics->snapshot_id;
    gint64 difference = is_only_analyzed ? 0 : least_difference(exam, statistics->merged_record_count);
    return MAX(written, difference);
}

/* For the columns that have statistics now, as far as Spark can analyze them. */
static char *analyze_clause(const MetaExam *exam, const MetaStatistics *statistics)
{
    GString *clause = g_string_new("COMPUTE STATISTICS");
    const char *separator = " FOR COLUMNS ";
    for (guint i = 0; statistics->columns != NULL && i < exam->schema->fields->len; i++) {
        const MetaField *field = exam->schema->fields->pdata[i];
        g_autofree char *name = meta_sql_identifier(field->name);
        if (name != NULL && meta_json_get(statistics->columns, field->name) != NULL &&
            meta_type_is_scalar(&field->type)) {
            g_string_append_printf(clause, "%s%s", separator, name);
            separator = ", ";
        }
    }
    return g_string_free(clause, FALSE);
}

gboolean meta_exam_statistics(MetaExam *exam, GError **error)
{
    if (exam->latest->statistics == NULL)
        return TRUE;
    g_autoptr(MetaStatistics) statistics =
        meta_statistics_load(exam->branch->table, exam->latest->statistics, error);
    if (statistics == NULL)
        return FALSE;
    gint64 counted = statistics->merged_record_count;
    /* The count is among what such a catalog guards. */
    if (counted < 0 || statistics->snapshot_id < 0 || meta_table_hides_values(exam->branch->table))
        return TRUE;
    gint64 changed = count_changed(exam, statistics);
    if (changed < MIN_CHANGED_ROWS || (double)changed <= STALE_SHARE * (double)counted)
        return TRUE;
    MetaAilment *finding =
        meta_diagnosis_add(exam->health, "stale-statistics", META_AILMENT_WARNING,
                           "Engines plan with statistics of " COUNT " row%s from snapshot " COUNT
                           ", and at least " COUNT " records have been written or deleted since.",
                           counted, meta_plural(counted), statistics->snapshot_id, changed);
    meta_out_int(finding->figures, "analyzedSnapshotId", statistics->snapshot_id);
    meta_out_int(finding->figures, "analyzedRowCount", counted);
    meta_out_int(finding->figures, "changedRowCount", changed);
    g_autofree char *clause = analyze_clause(exam, statistics);
    meta_exam_cure_table(exam, finding, "ANALYZE", clause);
    meta_ailment_advise(finding, "`paimonctl -o direct_commit TABLE analyze` does it without Spark.");
    return TRUE;
}

/* The index's columns between commas. `*can_name`: the procedure would read the same ones out of that. */
static char *columns_of(const MetaExam *exam, const MetaGlobalIndex *index, gboolean *can_name)
{
    GString *columns = g_string_new(NULL);
    gint64 id = index->field_id;
    MetaArrayIter extra = meta_array_iter(&index->extra_field_ids);
    do {
        const MetaField *field = meta_schema_field_with_id(exam->schema, id);
        g_autofree char *name = g_strstrip(g_strdup(field != NULL ? field->name : "(dropped)"));
        *can_name = *can_name && field != NULL && strchr(name, ',') == NULL && g_str_equal(name, field->name);
        g_string_append_printf(columns, "%s%s", columns->len > 0 ? "," : "", name);
    } while (meta_array_next(&extra, &id));
    return g_string_free(columns, FALSE);
}

static gboolean is_same_index(const MetaIndexEntry *a, const MetaIndexEntry *b)
{
    return meta_slice_equal(a->index_type, b->index_type) && a->global.field_id == b->global.field_id &&
           meta_slice_equal(a->global.extra_field_ids.encoded, b->global.extra_field_ids.encoded);
}

static void report_index(const MetaExam *exam, const MetaIndexEntry *entry, gint64 files)
{
    gboolean can_name = TRUE;
    g_autofree char *columns = columns_of(exam, &entry->global, &can_name);
    g_autofree char *type = meta_slice_dup(entry->index_type);
    MetaAilment *finding = meta_diagnosis_add(
        exam->health, "stale-global-index", META_AILMENT_PROBLEM,
        "The %s index on %s is older than an update of what it covers, so queries through it can miss rows.",
        type, columns);
    meta_out_string(finding->figures, "indexType", type);
    meta_out_string(finding->figures, "columns", columns);
    meta_out_int(finding->figures, "staleFileCount", files);
    g_autofree char *quoted_columns = meta_sql_string(columns);
    g_autofree char *quoted_type = meta_sql_string(type);
    if (can_name && quoted_columns != NULL && quoted_type != NULL) {
        /* Only under this option does a build look for stale files. */
        gboolean refreshes =
            meta_schema_option_is(exam->schema, "global-index.column-update-action", "IGNORE");
        g_autofree char *arguments =
            g_strdup_printf("index_column => %s, index_type => %s", quoted_columns, quoted_type);
        if (!refreshes)
            meta_exam_cure_by_call(exam, finding, "drop_global_index", arguments);
        meta_exam_cure_by_call(exam, finding, "create_global_index", arguments);
    }
    meta_ailment_advise(finding,
                        "Build it with the options that it was first built with, if there were any.");
}

gboolean meta_exam_global_indexes(MetaExam *exam, GError **error)
{
    if (exam->latest->index_manifest == NULL)
        return TRUE;
    g_autoptr(MetaRecords) entries =
        meta_index_manifest_load(exam->branch->table, exam->latest->index_manifest, error);
    if (entries == NULL)
        return FALSE;
    const GArray *rows = entries->rows;
    g_autofree gboolean *stale = g_new0(gboolean, rows->len);
    if (!meta_indexes_find_stale(exam->latest, exam->schema, rows, stale, error))
        return FALSE;
    for (guint first = 0; first < rows->len; first++) {
        if (!stale[first])
            continue;
        const MetaIndexEntry *entry = &g_array_index(rows, MetaIndexEntry, first);
        gint64 files = 0;
        for (guint i = first; i < rows->len; i++)
            if (stale[i] && is_same_index(entry, &g_array_index(rows, MetaIndexEntry, i))) {
                stale[i] = FALSE;
                files++;
            }
        report_index(exam, entry, files);
    }
    return TRUE;
}
