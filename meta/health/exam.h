/* What the rules of meta/health share: one look at a branch, and the means to report on it. */
#pragma once

#include "meta/base/out.h"
#include "meta/files/totals.h"
#include "meta/health/health.h"
#include "meta/manifest/index.h"
#include "meta/table/retention.h"

#define META_MINUTE_MILLIS ((gint64)60 * 1000)
#define META_HOUR_MILLIS (60 * META_MINUTE_MILLIS)
#define COUNT "%" G_GINT64_FORMAT

typedef struct {
    const MetaPartition *partition;
    gint32 number;
    MetaTotals totals;
    MetaTotals unseen; /* the files that a batch read passes over */
    gint64 level_0_files;
    gint64 sorted_runs;
    gint64 deepest_rows; /* in the oldest run; 0 if that is at level 0 */
    gint64 rows;         /* under data evolution a row counts once, however many files hold its columns */
    gint64 deleted_rows; /* by deletion vectors */
} MetaBucketFigures;

typedef struct {
    MetaDiagnosis *health;
    MetaBranch *branch;
    MetaSchema *schema; /* the latest */
    MetaIds *ids;
    MetaSnapshot *latest;
    gint64 now; /* ms */
    gboolean has_key;

    MetaResolver *resolver;
    GArray *buckets;    /* MetaBucketFigures, by partition and number; NULL if they cannot be read */
    GPtrArray *commits; /* MetaSnapshot: those loaded so far, newest first */
} MetaExam;

/* Each adds findings and sets gauges. Those in the second group need `buckets`. */
typedef gboolean MetaRule(MetaExam *exam, GError **error);
MetaRule meta_exam_load_buckets, meta_exam_manifests, meta_exam_expiry, meta_exam_compactors,
    meta_exam_global_indexes;
MetaRule meta_exam_unseen_rows, meta_exam_sorted_runs, meta_exam_small_files, meta_exam_deleted_rows,
    meta_exam_bucket_sizes, meta_exam_statistics;

MetaAilment *meta_diagnosis_add(MetaDiagnosis *health, const char *kind, MetaAilmentSeverity severity,
                                const char *format, ...) G_GNUC_PRINTF(4, 5);
void meta_diagnosis_add_failure(MetaDiagnosis *health, const GError *failure);
void meta_ailment_advise(MetaAilment *finding, const char *sentences);

/* Both do nothing where SQL cannot name the branch. `arguments` follow the table's, and may be NULL. */
void meta_exam_cure_by_call(const MetaExam *exam, MetaAilment *finding, const char *procedure,
                            const char *arguments);
/* "<verb> TABLE <name> <rest>". */
void meta_exam_cure_table(const MetaExam *exam, MetaAilment *finding, const char *verb, const char *rest);

/* The commit `age` before the latest, borrowed. NULL if it has expired or is too far back to read. */
const MetaSnapshot *meta_exam_commit(MetaExam *exam, guint age);

gboolean meta_exam_is_write_only(const MetaExam *exam);
gboolean meta_exam_size_option(const MetaExam *exam, const char *key, const char *fallback, gint64 *size,
                               GError **error);

/* Writes `partition` and `bucket`. */
void meta_bucket_figures_write(const MetaBucketFigures *bucket, GString *out);

/* The ending of a noun that follows `count`. */
static inline const char *meta_plural(gint64 count)
{
    return count == 1 ? "" : "s";
}
