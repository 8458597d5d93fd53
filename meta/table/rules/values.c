/* Values that do not parse, or are out of range. */
#include "meta/table/rules/review.h"

static gboolean is_value(const char *text, const char *form)
{
    gint64 size = 0;
    if (g_str_equal(form, "a 32-bit integer"))
        return g_ascii_string_to_signed(text, 10, G_MININT32, G_MAXINT32, NULL, NULL);
    if (g_str_equal(form, "an integer"))
        return g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, NULL, NULL);
    return g_str_equal(form, "a size") ? meta_size_parse(text, &size)
                                       : meta_is_among_any_case(text, form + strlen("one of: "));
}

/* Only those that a batch read asks for: Java parses an option when it is used. */
static void review_forms(const MetaReview *review)
{
    static const struct {
        const char *form;
        const char *keys;
        const char *keys_with_primary_key;
    } forms[] = {
        {"one of: true false",
         "blob-view.resolve.enabled chain-table.enabled clustering.incremental data-evolution.enabled "
         "deletion-vectors.bitmap64 deletion-vectors.enabled file-index.read.enabled "
         "file.suffix.include.compression index-file-in-data-file-dir manifest-sort.enabled "
         "partition.legacy-name pk-clustering-override primary-key.nullable query-auth.enabled "
         "row-tracking.enabled scan.ignore-corrupt-files scan.ignore-lost-files scan.plan-sort-partition "
         "sequence.snapshot-ordering streaming-read-overwrite table-read.sequence-number.enabled",
         "changelog-producer.row-deduplicate force-lookup"},
        {"a 32-bit integer",
         "bucket changelog.num-retained.max changelog.num-retained.min file.compression.zstd-level "
         "full-compaction.delta-commits read.batch-size scan.bucket scan.manifest.parallelism "
         "snapshot.num-retained.max snapshot.num-retained.min write.batch-size",
         "sort-spill-threshold spill-compression.zstd-level"},
        {"an integer",
         "scan.creation-time-millis scan.file-creation-time-millis scan.snapshot-id scan.timestamp-millis "
         "scan.watermark target-file-row-num",
         ""},
        {"a size",
         "deletion-vector.index-file.target-size file-index.in-manifest-threshold file.block-size "
         "manifest.target-file-size source.split.open-file-cost source.split.target-size write.batch-memory",
         "file-reader-async-threshold page-size sort-spill-buffer-size"},
        {"one of: deduplicate partial-update aggregation first-row", "merge-engine", ""},
        {"one of: none input full-compaction lookup", "changelog-producer", ""},
        {"one of: default mod hive", "bucket-function.type", ""},
        {"one of: min-heap loser-tree", "", "sort-engine"},
        {"one of: ascending descending", "", "sequence.field.sort-order"},
        {"one of: none specific-fs round-robin entropy-inject weight-robin",
         "data-file.external-paths.strategy", ""},
        {"one of: default latest-full full latest latest-delta compacted-full from-timestamp "
         "from-creation-timestamp from-file-creation-time from-snapshot from-snapshot-full incremental",
         "scan.mode", ""},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autofree char *all =
            g_strjoin(" ", forms[i].keys,
                      review->schema->primary_keys->len > 0 ? forms[i].keys_with_primary_key : "", NULL);
        g_auto(GStrv) keys = g_strsplit(all, " ", -1);
        for (char **key = keys; *key != NULL; key++)
            if (**key != '\0' && meta_review_option(review, *key) != NULL &&
                !is_value(meta_review_option(review, *key), forms[i].form))
                meta_reject(review, ALWAYS, "the option %s is \"%s\", and must be %s", *key,
                            meta_review_option(review, *key), forms[i].form);
    }
    const char *format = meta_review_option(review, "file.format");
    if (format != NULL &&
        !meta_is_among_any_case(format, "parquet orc avro csv json text row blob video lance vortex mosaic"))
        meta_reject(review, UNLESS_PLUGIN, "the option file.format is \"%s\"", format);
}

static void review_retention(const MetaReview *review)
{
    gint64 least = meta_review_number(review, "snapshot.num-retained.min", 10);
    gint64 most = meta_review_number(review, "snapshot.num-retained.max", G_MAXINT32);
    gint64 least_changelogs = meta_review_number(review, "changelog.num-retained.min", least);
    if (least < 1 || least > most)
        meta_reject(review, ALWAYS,
                    "the option snapshot.num-retained.min, which is %" G_GINT64_FORMAT
                    ", must be from 1 to snapshot.num-retained.max",
                    least);
    else if (least_changelogs < 1 ||
             least_changelogs > meta_review_number(review, "changelog.num-retained.max", most))
        meta_reject(review, 8,
                    "the option changelog.num-retained.min, which is %" G_GINT64_FORMAT
                    ", must be from 1 to changelog.num-retained.max",
                    least_changelogs);
    if (meta_review_number(review, "target-file-row-num", 1) < 1)
        meta_reject(review, ALWAYS, "the option target-file-row-num must be at least 1");
}

void meta_review_values(const MetaReview *review)
{
    review_forms(review);
    review_retention(review);
}
