/* Buckets that are too large for the one task that writes or merges each, all alike or one among the rest. */
#include "meta/health/exam.h"

#define TARGET_OPTION "paimonfs.bucket-size"
#define LARGE_FACTOR 2
/* Between two compactions, updates alone can make a bucket three times its merged size. */
#define SKEW_FACTOR 4

typedef struct {
    const MetaBucketFigures *largest;
    gint64 size;
    gint64 buckets;    /* with the empty ones */
    gboolean is_fixed; /* rows go to them by a hash */
} Partition;

/* The worst partition in some respect, and how many are as bad as a finding. */
typedef struct {
    Partition partition;
    gint64 count;
} Worst;

static Partition take_partition(const GArray *buckets, guint *next)
{
    const MetaPartition *which = g_array_index(buckets, MetaBucketFigures, *next).partition;
    Partition partition = {0};
    gint64 declared = 0;
    for (; *next < buckets->len && g_array_index(buckets, MetaBucketFigures, *next).partition == which;
         ++*next) {
        const MetaBucketFigures *bucket = &g_array_index(buckets, MetaBucketFigures, *next);
        if (bucket->number == META_POSTPONE_BUCKET)
            continue;
        if (partition.largest == NULL || bucket->totals.file_size > partition.largest->totals.file_size)
            partition.largest = bucket;
        partition.size = meta_add(partition.size, MAX(bucket->totals.file_size, 0));
        partition.buckets++;
        declared = MAX(declared, bucket->totals.total_buckets);
    }
    partition.is_fixed = declared > 0;
    partition.buckets = MAX(partition.buckets, declared);
    return partition;
}

static gint64 mean_of_others(const Partition *partition)
{
    return (partition->size - partition->largest->totals.file_size) / (partition->buckets - 1);
}

static void cure_by_rescaling(const MetaExam *exam, MetaAilment *finding, gint64 buckets)
{
    g_autofree char *option = g_strdup_printf("SET TBLPROPERTIES ('bucket' = '" COUNT "')", buckets);
    g_autofree char *argument = g_strdup_printf("bucket_num => " COUNT, buckets);
    /* Such a table hides level 0, so rows may be waiting there before, and are written there after. */
    gboolean hides_level_0 = meta_schema_flag(exam->schema, "deletion-vectors.enabled", FALSE) ||
                             meta_schema_option_is(exam->schema, "merge-engine", "first-row");
    if (hides_level_0)
        meta_exam_cure_by_call(exam, finding, "compact", NULL);
    meta_exam_cure_table(exam, finding, "ALTER", option);
    meta_exam_cure_by_call(exam, finding, "rescale", argument);
    if (hides_level_0)
        meta_exam_cure_by_call(exam, finding, "compact", NULL);
    meta_ailment_advise(finding, "Stop the table's writers first: this rewrites every partition.");
}

static void report_large(const MetaExam *exam, const Worst *large, gint64 target)
{
    const Partition *worst = &large->partition;
    gint64 wanted = MIN((worst->size - 1) / target + 1, G_MAXINT32);
    g_autofree char *mean = g_format_size_full(worst->size / worst->buckets, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *aim = g_format_size_full(target, G_FORMAT_SIZE_IEC_UNITS);
    MetaAilment *finding =
        meta_diagnosis_add(exam->health, "large-buckets", META_AILMENT_WARNING,
                           "Buckets are too large in " COUNT
                           " partition%s: %s on average in the largest, against a target of %s.",
                           large->count, meta_plural(large->count), mean, aim);
    meta_out_int(finding->figures, "partitionCount", large->count);
    meta_out_raw(finding->figures, "partition", worst->largest->partition->json);
    meta_out_int(finding->figures, "fileSize", worst->size);
    meta_out_int(finding->figures, "totalBuckets", worst->buckets);
    meta_out_int(finding->figures, "targetBucketSize", target);
    meta_out_int(finding->figures, "suggestedBuckets", wanted);
    gint64 configured = meta_schema_count_option(exam->schema, "bucket", 0);
    if (configured > 0)
        cure_by_rescaling(exam, finding, MAX(wanted, configured));
    else if (worst->is_fixed)
        meta_ailment_advise(
            finding,
            "Stop the table's writers, compact it, and then call sys.rescale for each such partition.");
    else
        meta_ailment_advise(
            finding, "Lower dynamic-bucket.target-row-num; keys that are stored stay in their buckets.");
}

static void report_skew(const MetaExam *exam, const Worst *skewed)
{
    const Partition *worst = &skewed->partition;
    g_autofree char *size = g_format_size_full(worst->largest->totals.file_size, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *others = g_format_size_full(mean_of_others(worst), G_FORMAT_SIZE_IEC_UNITS);
    MetaAilment *finding = meta_diagnosis_add(
        exam->health, "bucket-skew", META_AILMENT_WARNING,
        "Buckets are uneven in " COUNT " partition%s: one holds %s, and the others beside it %s on average.",
        skewed->count, meta_plural(skewed->count), size, others);
    meta_out_int(finding->figures, "partitionCount", skewed->count);
    meta_bucket_figures_write(worst->largest, finding->figures);
    meta_out_int(finding->figures, "fileSize", worst->largest->totals.file_size);
    meta_out_int(finding->figures, "meanOtherSize", mean_of_others(worst));
    meta_out_int(finding->figures, "totalBuckets", worst->buckets);
    meta_ailment_advise(finding, "Many rows share a bucket key, which cannot be altered: copy the table to "
                                 "one whose bucket-key has more distinct values.");
}

gboolean meta_exam_bucket_sizes(MetaExam *exam, GError **error)
{
    gint64 target = 0;
    if (!meta_exam_size_option(exam, TARGET_OPTION, "1gb", &target, error))
        return FALSE;
    target = MAX(target, 1);
    Worst large = {0};
    Worst skewed = {0};
    for (guint next = 0; next < exam->buckets->len;) {
        Partition partition = take_partition(exam->buckets, &next);
        gint64 largest = partition.largest != NULL ? partition.largest->totals.file_size : 0;
        if (largest <= target)
            continue;
        /* Files without a key need no merge, so many tasks can share a bucket. */
        if (exam->has_key && partition.size / partition.buckets / LARGE_FACTOR > target &&
            (large.count++ == 0 || partition.size > large.partition.size))
            large.partition = partition;
        if (partition.is_fixed && partition.buckets > 1 &&
            largest / SKEW_FACTOR > mean_of_others(&partition) &&
            (skewed.count++ == 0 || largest > skewed.partition.largest->totals.file_size))
            skewed.partition = partition;
    }
    if (large.count > 0)
        report_large(exam, &large, target);
    if (skewed.count > 0)
        report_skew(exam, &skewed);
    return TRUE;
}
