/* The figures of each bucket, from which most rules judge, and the gauges that are their sums. */
#include "meta/files/sorted-ranges.h"
#include "meta/health/exam.h"
#include "meta/rows/rules.h"

static void add_level(MetaBucketFigures *bucket, const MetaLevelTotals *level, const MetaReadRules *rules)
{
    meta_totals_add(&bucket->totals, &level->totals);
    if (!meta_read_rules_see(rules, level->bucket, level->level))
        meta_totals_add(&bucket->unseen, &level->totals);
    if (level->level == 0)
        bucket->level_0_files = level->totals.file_count;
    else
        bucket->deepest_rows = level->totals.row_count;
    bucket->sorted_runs += level->level == 0 ? level->totals.file_count : 1;
    bucket->rows = bucket->totals.row_count;
}

static GArray *group_levels(const GArray *levels, const MetaReadRules *rules)
{
    GArray *buckets = g_array_new(FALSE, FALSE, sizeof(MetaBucketFigures));
    MetaBucketFigures *last = NULL;
    for (guint i = 0; i < levels->len; i++) {
        const MetaLevelTotals *level = &g_array_index(levels, MetaLevelTotals, i);
        if (last == NULL || last->partition != level->partition || last->number != level->bucket) {
            g_array_append_vals(buckets,
                                &(MetaBucketFigures){level->partition, level->bucket,
                                                     .totals = META_NO_TOTALS, .unseen = META_NO_TOTALS},
                                1);
            last = &g_array_index(buckets, MetaBucketFigures, buckets->len - 1);
        }
        add_level(last, level, rules);
    }
    return buckets;
}

/* NULL if it has no live file. */
static MetaBucketFigures *find_bucket(const MetaExam *exam, const MetaPartition *partition, gint64 number)
{
    for (guint low = 0, high = exam->buckets->len; low < high;) {
        guint middle = low + (high - low) / 2;
        MetaBucketFigures *bucket = &g_array_index(exam->buckets, MetaBucketFigures, middle);
        int order = meta_partition_compare(exam->schema, bucket->partition, partition);
        if (order == 0 && bucket->number == number)
            return bucket;
        if (order < 0 || (order == 0 && bucket->number < number))
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static gboolean count_deleted(MetaExam *exam, GError **error)
{
    g_autoptr(MetaRecords) entries =
        meta_index_manifest_load(exam->branch->table, exam->latest->index_manifest, error);
    for (guint i = 0; entries != NULL && i < entries->rows->len; i++) {
        const MetaIndexEntry *entry = &g_array_index(entries->rows, MetaIndexEntry, i);
        if (entry->kind != META_ADD || entry->vectors.encoded.data == NULL)
            continue;
        const MetaPartition *partition = meta_resolver_partition(exam->resolver, entry->partition, error);
        if (partition == NULL) {
            g_autofree char *path = meta_manifest_path(exam->latest->index_manifest);
            return meta_blame(error, path);
        }
        MetaBucketFigures *bucket = find_bucket(exam, partition, entry->bucket);
        MetaVectorRange vector;
        for (MetaArrayIter iter = meta_array_iter(&entry->vectors);
             bucket != NULL && meta_array_next(&iter, &vector);)
            /* Before Paimon 1.0 a vector's size was not recorded. */
            bucket->deleted_rows = vector.cardinality < 0 || bucket->deleted_rows == META_ABSENT
                                       ? META_ABSENT
                                       : meta_add(bucket->deleted_rows, vector.cardinality);
    }
    return entries != NULL;
}

/* Takes off the rows that several files of a range each count. */
static gboolean count_ranges_once(gpointer exam, const GArray *ranges, GError **error G_GNUC_UNUSED)
{
    for (guint i = 0; i < ranges->len; i++) {
        const MetaRowRange *range = &g_array_index(ranges, MetaRowRange, i);
        MetaBucketFigures *bucket = find_bucket(exam, range->partition, range->files[0].bucket);
        for (guint f = 0; bucket != NULL && f < range->file_count; f++)
            bucket->rows = meta_add(bucket->rows, -MAX(range->files[f].row_count, 0));
        if (bucket != NULL)
            bucket->rows = meta_add(bucket->rows, meta_add(range->last_row_id - range->first_row_id, 1));
    }
    return TRUE;
}

static void set_gauges(const MetaExam *exam)
{
    MetaTotals sum = META_NO_TOTALS;
    gint64 unseen = 0;
    gint64 deleted = 0;
    gint64 partitions = 0;
    gint64 largest = 0;
    for (guint i = 0; i < exam->buckets->len; i++) {
        const MetaBucketFigures *bucket = &g_array_index(exam->buckets, MetaBucketFigures, i);
        meta_totals_add(&sum, &bucket->totals);
        unseen = meta_add(unseen, bucket->unseen.row_count);
        deleted = deleted == META_ABSENT || bucket->deleted_rows == META_ABSENT
                      ? META_ABSENT
                      : meta_add(deleted, bucket->deleted_rows);
        partitions += i == 0 || bucket[-1].partition != bucket->partition;
        largest = MAX(largest, bucket->totals.file_size);
    }
    gint64 *gauges = exam->health->gauges;
    gauges[META_GAUGE_FILES] = sum.file_count;
    gauges[META_GAUGE_SMALL_FILES] = sum.small_file_count;
    gauges[META_GAUGE_BYTES] = sum.file_size;
    gauges[META_GAUGE_RECORDS] = sum.row_count;
    gauges[META_GAUGE_DELETED_ROWS] = deleted;
    gauges[META_GAUGE_UNSEEN_RECORDS] = unseen;
    gauges[META_GAUGE_PARTITIONS] = partitions;
    gauges[META_GAUGE_BUCKETS] = exam->buckets->len;
    gauges[META_GAUGE_LARGEST_BUCKET] = largest;
}

gboolean meta_exam_load_buckets(MetaExam *exam, GError **error)
{
    exam->resolver = meta_resolver_new(exam->branch, exam->schema, META_RESOLVE_KEEP);
    g_autoptr(GArray) levels = meta_snapshot_totals(exam->latest, exam->schema, exam->resolver, error);
    if (levels == NULL)
        return FALSE;
    MetaReadRules rules;
    meta_read_rules_init(&rules, exam->schema);
    exam->buckets = group_levels(levels, &rules);
    gboolean has_vectors = rules.deletion_vectors && exam->latest->index_manifest != NULL;
    /* This reads every manifest again, so it is left out where no rule would use the count. */
    gboolean needs_ranges = rules.data_evolution && (has_vectors || exam->latest->statistics != NULL);
    meta_read_rules_clear(&rules);
    if ((has_vectors && !count_deleted(exam, error)) ||
        (needs_ranges && !meta_row_ranges_visit(exam->latest, exam->schema, count_ranges_once, exam, error)))
        return FALSE;
    set_gauges(exam);
    return TRUE;
}
