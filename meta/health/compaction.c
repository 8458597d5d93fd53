/* What compaction has left undone: unseen rows, sorted runs, small files and deleted rows. */
#include "meta/health/exam.h"
#include "meta/health/sql.h"

/* How long rows may wait for a compaction that is at work. */
#define GRACE_MILLIS (10 * META_MINUTE_MILLIS)
/* A bucket may have this many times the files with which Paimon starts to compact. */
#define SMALL_FILE_FACTOR 4
#define MIN_DELETED_ROWS 1000
/* Updates to a primary key leave deleted rows as a matter of course. */
#define MIN_KEYED_DELETED_SHARE 0.5

/* The buckets that a rule has picked. */
typedef struct {
    GPtrArray *partitions;
    gint64 count;
    const MetaBucketFigures *worst;
    gint64 worst_score;
} Picked;

#define NONE_PICKED ((Picked){.partitions = g_ptr_array_new()})

static void picked_clear(Picked *picked)
{
    g_ptr_array_unref(picked->partitions);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Picked, picked_clear)

static void pick(Picked *picked, const MetaBucketFigures *bucket, gint64 score)
{
    GPtrArray *partitions = picked->partitions;
    if (partitions->len == 0 || partitions->pdata[partitions->len - 1] != bucket->partition)
        g_ptr_array_add(partitions, (gpointer)bucket->partition);
    if (picked->count++ == 0 || score > picked->worst_score) {
        picked->worst = bucket;
        picked->worst_score = score;
    }
}

static const MetaBucketFigures *bucket_at(const MetaExam *exam, guint index)
{
    return &g_array_index(exam->buckets, MetaBucketFigures, index);
}

static gboolean has_fixed_buckets(const MetaExam *exam)
{
    return meta_schema_count_option(exam->schema, "bucket", 0) > 0;
}

static gboolean postpones(const MetaExam *exam)
{
    return meta_schema_option_is(exam->schema, "bucket", "-2");
}

static gboolean has_data_evolution(const MetaExam *exam)
{
    return meta_schema_flag(exam->schema, "data-evolution.enabled", FALSE);
}

static gboolean updates_across_partitions(const MetaExam *exam)
{
    const MetaSchema *schema = exam->schema;
    return exam->has_key && !has_fixed_buckets(exam) && !postpones(exam) &&
           schema->primary_keys->len - schema->trimmed_keys->len < schema->partition_keys->len;
}

static void write_picked(MetaAilment *finding, const Picked *picked)
{
    meta_out_int(finding->figures, "bucketCount", picked->count);
    meta_out_int(finding->figures, "partitionCount", picked->partitions->len);
    meta_out_open(finding->figures, "worst");
    meta_bucket_figures_write(picked->worst, finding->figures);
    meta_out_close(finding->figures);
}

static void cure_by_compacting(const MetaExam *exam, MetaAilment *finding, const Picked *picked)
{
    if (updates_across_partitions(exam)) {
        meta_ailment_advise(
            finding,
            "Spark cannot compact a table whose keys move between partitions: use Flink's compact action.");
        return;
    }
    /* Spark compacts a table with postponed buckets only as a whole. */
    g_autofree char *where = postpones(exam) ? NULL : meta_sql_where(exam->schema, picked->partitions);
    /* Such a table's default is to leave what is clustered already. */
    g_autofree char *arguments = meta_schema_flag(exam->schema, "clustering.incremental", FALSE)
                                     ? g_strjoin(", ", "compact_strategy => 'full'", where, NULL)
                                     : g_strdup(where);
    meta_exam_cure_by_call(exam, finding, "compact", arguments);
    if (meta_exam_is_write_only(exam))
        meta_ailment_advise(finding,
                            "The table is write-only, so this comes back unless a compaction job runs.");
}

/* For what only a compaction of all levels mends. */
static void cure_by_rewriting(const MetaExam *exam, MetaAilment *finding, const Picked *picked)
{
    if (postpones(exam))
        meta_ailment_advise(
            finding,
            "This takes a full compaction, which Spark does not run on a table with postponed buckets.");
    else
        cure_by_compacting(exam, finding, picked);
}

/* Whether the commits of the last `span` ms have a compaction. `*covered`: the branch is older than that. */
static gboolean compacted_within(MetaExam *exam, gint64 span, gboolean *covered)
{
    const MetaSnapshot *commit = NULL;
    for (guint age = 0;
         (commit = meta_exam_commit(exam, age)) != NULL && commit->time_millis >= exam->now - span; age++)
        if (g_strcmp0(commit->commit_kind, "COMPACT") == 0)
            return TRUE;
    *covered = commit != NULL;
    return FALSE;
}

static void find_unseen(MetaExam *exam, gboolean postponed, gint64 fresh_since)
{
    g_auto(Picked) picked = NONE_PICKED;
    MetaTotals sum = META_NO_TOTALS;
    for (guint i = 0; i < exam->buckets->len; i++) {
        const MetaBucketFigures *bucket = bucket_at(exam, i);
        if (bucket->unseen.row_count > 0 && (bucket->number == META_POSTPONE_BUCKET) == postponed &&
            bucket->unseen.last_update < fresh_since) {
            pick(&picked, bucket, bucket->unseen.row_count);
            meta_totals_add(&sum, &bucket->unseen);
        }
    }
    if (picked.count == 0)
        return;
    gboolean covered = FALSE;
    gboolean neglected = !compacted_within(exam, META_HOUR_MILLIS, &covered) && covered;
    MetaAilment *finding =
        meta_diagnosis_add(exam->health, postponed ? "postponed-rows" : "unseen-level-0",
                           neglected ? META_AILMENT_PROBLEM : META_AILMENT_WARNING,
                           "Batch reads miss " COUNT " record%s in %s until a compaction.", sum.row_count,
                           meta_plural(sum.row_count), postponed ? "bucket-postpone" : "level 0");
    meta_out_int(finding->figures, "rowCount", sum.row_count);
    meta_out_int(finding->figures, "fileCount", sum.file_count);
    write_picked(finding, &picked);
    cure_by_compacting(exam, finding, &picked);
}

gboolean meta_exam_unseen_rows(MetaExam *exam, GError **error G_GNUC_UNUSED)
{
    if (exam->health->gauges[META_GAUGE_UNSEEN_RECORDS] == 0)
        return TRUE;
    /* Files' times are in the writer's zone, so they are compared with each other, not with the clock. */
    gint64 newest = META_ABSENT;
    for (guint i = 0; i < exam->buckets->len; i++)
        newest = MAX(newest, bucket_at(exam, i)->totals.last_update);
    gint64 fresh_since = newest > 0 && compacted_within(exam, GRACE_MILLIS, &(gboolean){FALSE})
                             ? newest - GRACE_MILLIS
                             : G_MAXINT64;
    find_unseen(exam, FALSE, fresh_since);
    find_unseen(exam, TRUE, fresh_since);
    return TRUE;
}

static gint64 compaction_trigger(const MetaExam *exam)
{
    return meta_schema_count_option(exam->schema, "num-sorted-run.compaction-trigger", 5);
}

static gint64 stop_trigger(const MetaExam *exam)
{
    gint64 start = compaction_trigger(exam);
    gint64 stop =
        meta_schema_count_option(exam->schema, "num-sorted-run.stop-trigger", MIN(start + 3, G_MAXINT32));
    return MAX(start, stop);
}

/* The fewest sorted runs that are a finding. */
static gint64 pile_size(const MetaExam *exam)
{
    return MAX(stop_trigger(exam), compaction_trigger(exam) + 1);
}

gboolean meta_exam_sorted_runs(MetaExam *exam, GError **error G_GNUC_UNUSED)
{
    if (!exam->has_key)
        return TRUE;
    g_auto(Picked) picked = NONE_PICKED;
    gint64 pile = pile_size(exam);
    gint64 stop = stop_trigger(exam);
    gint64 most = 0;
    for (guint i = 0; i < exam->buckets->len; i++) {
        const MetaBucketFigures *bucket = bucket_at(exam, i);
        gint64 runs = bucket->number != META_POSTPONE_BUCKET ? bucket->sorted_runs : 0;
        most = MAX(most, runs);
        if (runs >= pile)
            pick(&picked, bucket, runs);
    }
    exam->health->gauges[META_GAUGE_SORTED_RUNS] = most;
    exam->health->gauges[META_GAUGE_STOP_TRIGGER] = stop;
    if (picked.count == 0)
        return TRUE;
    MetaAilment *finding = meta_diagnosis_add(exam->health, "level-0-pile-up",
                                              most > stop ? META_AILMENT_PROBLEM : META_AILMENT_WARNING,
                                              "Compaction is behind in " COUNT " bucket%s, with up to " COUNT
                                              " sorted runs against a stop trigger of " COUNT ".",
                                              picked.count, meta_plural(picked.count), most, stop);
    meta_out_int(finding->figures, "sortedRuns", most);
    meta_out_int(finding->figures, "level0FileCount", picked.worst->level_0_files);
    meta_out_int(finding->figures, "stopTrigger", stop);
    write_picked(finding, &picked);
    cure_by_compacting(exam, finding, &picked);
    return TRUE;
}

gboolean meta_exam_small_files(MetaExam *exam, GError **error)
{
    gint64 small_size = 0;
    if (!meta_schema_small_file_size(exam->schema, &small_size, error))
        return FALSE;
    gint64 enough = SMALL_FILE_FACTOR * meta_schema_count_option(exam->schema, "compaction.min.file-num", 5);
    gint64 pile = exam->has_key ? pile_size(exam) : G_MAXINT64;
    /* In fixed buckets Paimon keeps the order of rows, and rewrites only where most files are small. */
    gboolean needs_majority = !exam->has_key && has_fixed_buckets(exam);
    g_auto(Picked) picked = NONE_PICKED;
    MetaTotals sum = META_NO_TOTALS;
    gint64 settled = 0;
    for (guint i = 0; i < exam->buckets->len; i++) {
        const MetaBucketFigures *bucket = bucket_at(exam, i);
        const MetaTotals *totals = &bucket->totals;
        if (totals->mergeable_count < enough ||
            totals->mergeable_size / totals->mergeable_count > small_size / 2 ||
            (needs_majority && 2 * totals->mergeable_count <= totals->file_count) ||
            bucket->number == META_POSTPONE_BUCKET || bucket->sorted_runs >= pile)
            continue;
        pick(&picked, bucket, totals->mergeable_count);
        meta_totals_add(&sum, totals);
        settled += exam->has_key && bucket->sorted_runs == 1;
    }
    if (picked.count == 0)
        return TRUE;
    gint64 mean = sum.mergeable_size / sum.mergeable_count;
    g_autofree char *mean_text = g_format_size_full(MAX(mean, 0), G_FORMAT_SIZE_IEC_UNITS);
    MetaAilment *finding =
        meta_diagnosis_add(exam->health, "small-files", META_AILMENT_WARNING,
                           "Reads open " COUNT " small files, of %s on average, in " COUNT " bucket%s.",
                           sum.mergeable_count, mean_text, picked.count, meta_plural(picked.count));
    meta_out_int(finding->figures, "smallFileCount", sum.mergeable_count);
    meta_out_int(finding->figures, "meanFileSize", mean);
    meta_out_int(finding->figures, "smallFileSize", small_size);
    write_picked(finding, &picked);
    if (has_data_evolution(exam) && exam->schema->partition_keys->len > 0) {
        meta_exam_cure_by_call(exam, finding, "reassign_row_id", NULL);
        meta_ailment_advise(finding, "Only files with adjacent row ids merge, so the first statement gives "
                                     "rows new ids where partitions interleave.");
    }
    if (settled < picked.count)
        cure_by_rewriting(exam, finding, &picked);
    if (settled > 0)
        meta_ailment_advise(
            finding, "Paimon leaves a bucket of one sorted run alone: compact it after its next write.");
    return TRUE;
}

gboolean meta_exam_deleted_rows(MetaExam *exam, GError **error G_GNUC_UNUSED)
{
    double limit =
        g_ascii_strtod(meta_schema_option(exam->schema, "compaction.delete-ratio-threshold", "0.2"), NULL);
    if (exam->has_key)
        limit = MAX(limit, MIN_KEYED_DELETED_SHARE);
    g_auto(Picked) picked = NONE_PICKED;
    gint64 deleted = 0;
    gint64 rows = 0;
    for (guint i = 0; i < exam->buckets->len; i++) {
        const MetaBucketFigures *bucket = bucket_at(exam, i);
        if (bucket->deleted_rows >= MIN_DELETED_ROWS && bucket->rows > 0 &&
            (double)bucket->deleted_rows > limit * (double)bucket->rows) {
            pick(&picked, bucket, bucket->deleted_rows);
            deleted = meta_add(deleted, bucket->deleted_rows);
            rows = meta_add(rows, bucket->rows);
        }
    }
    if (picked.count == 0)
        return TRUE;
    double share = (double)deleted / (double)rows;
    MetaAilment *finding =
        meta_diagnosis_add(exam->health, "deleted-rows", META_AILMENT_WARNING,
                           "Deleted rows are %.0f%% of those stored in " COUNT " bucket%s.", 100 * share,
                           picked.count, meta_plural(picked.count));
    meta_out_int(finding->figures, "deletedRowCount", deleted);
    meta_out_int(finding->figures, "rowCount", rows);
    meta_out_double(finding->figures, "share", share);
    write_picked(finding, &picked);
    if (has_data_evolution(exam)) {
        g_autofree char *where = meta_sql_where(exam->schema, picked.partitions);
        meta_exam_cure_by_call(exam, finding, "materialize_deletion_vectors", where);
        meta_ailment_advise(
            finding, "This gives the remaining rows new row ids, and drops the global indexes over them.");
    } else {
        cure_by_rewriting(exam, finding, &picked);
    }
    return TRUE;
}
