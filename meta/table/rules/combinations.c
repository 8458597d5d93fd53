/* Options that do not go together. */
#include "meta/table/rules/review.h"

static gboolean updates_across_partitions(const MetaSchema *schema)
{
    return schema->primary_keys->len > 0 &&
           schema->primary_keys->len - schema->trimmed_keys->len < schema->partition_keys->len;
}

static const char *value_or_default(const MetaReview *review, const char *key)
{
    static const char *const defaults[][2] = {{"bucket", "-1"},
                                              {"bucket-append-ordered", "true"},
                                              {"changelog-producer", "none"},
                                              {"merge-engine", "deduplicate"}};
    for (gsize i = 0; meta_review_option(review, key) == NULL && i < G_N_ELEMENTS(defaults); i++)
        if (g_str_equal(key, defaults[i][0]))
            return defaults[i][1];
    return meta_review_option(review, key);
}

/* `term` is a fact in capitals, an option that is set, or "option=value|value". Describes what it finds. */
static gboolean holds(const MetaReview *review, const char *term, gboolean wanted, GString *description)
{
    const MetaSchema *schema = review->schema;
    const struct {
        const char *term;
        gboolean holds;
        const char *words;
    } facts[] = {{"KEYED", schema->primary_keys->len > 0, "primary key"},
                 {"PARTITIONED", schema->partition_keys->len > 0, "partition key"},
                 {"BLOBS", review->has_blob_files, "BLOB column"},
                 {"CROSSING", updates_across_partitions(schema), "partition key outside the primary key"}};
    for (gsize i = 0; i < G_N_ELEMENTS(facts); i++) {
        if (g_str_equal(term, facts[i].term)) {
            g_string_append_printf(description, "%s %s", wanted ? "a" : "no", facts[i].words);
            return facts[i].holds;
        }
    }
    g_auto(GStrv) parts = g_strsplit(term, "=", 2);
    const char *value = value_or_default(review, parts[0]);
    if (value != NULL)
        g_string_append_printf(description, "%s=%s", parts[0], value);
    else
        g_string_append_printf(description, "no %s", wanted ? parts[0] : term);
    return value != NULL &&
           (parts[1] == NULL || meta_is_among_any_case(value, g_strdelimit(parts[1], "|", ' ')));
}

void meta_review_forbid(const MetaReview *review, int since, const char *terms)
{
    g_auto(GStrv) each = g_strsplit(terms, " ", -1);
    g_autoptr(GString) description = g_string_new(NULL);
    for (char **term = each; *term != NULL; term++) {
        gboolean wanted = **term != '!';
        g_string_append(description, term == each ? "" : term[1] == NULL ? " and " : ", ");
        if (holds(review, *term + !wanted, wanted, description) != wanted)
            return;
    }
    meta_reject(review, since, "it allows no table with %s", description->str);
}

void meta_review_combinations(const MetaReview *review)
{
    static const struct {
        int since;
        const char *terms;
    } forbidden[] = {
        {ALWAYS, "primary-key.nullable=true !KEYED"},
        {5, "bucket-key bucket=-1"},
        {6, "full-compaction.delta-commits bucket=-1 !KEYED"},
        {5, "!changelog-producer=none !KEYED"},
        {6, "streaming-read-overwrite=true changelog-producer=full-compaction|lookup"},
        {ALWAYS, "streaming-read-overwrite=true !KEYED"},
        {200, "full-compaction.delta-commits changelog-producer=lookup"},
        {9, "merge-engine=first-row changelog-producer=input|full-compaction"},
        {100, "sequence.field merge-engine=first-row"},
        {6, "sequence.field CROSSING"},
        {ALWAYS, "deletion-vectors.enabled=true changelog-producer=full-compaction"},
        {ALWAYS, "deletion-vectors.enabled=true merge-engine=first-row !pk-clustering-override=true"},
        {ALWAYS, "sequence.snapshot-ordering=true !KEYED"},
        {ALWAYS, "sequence.snapshot-ordering=true sequence.field"},
        {ALWAYS, "sequence.snapshot-ordering=true !write-only=true"},
        {ALWAYS,
         "merge-engine=partial-update partial-update.remove-record-on-delete=true ignore-delete=true KEYED"},
        {ALWAYS, "merge-engine=partial-update partial-update.remove-record-on-sequence-group "
                 "ignore-delete=true KEYED"},
        {ALWAYS, "merge-engine=aggregation BLOBS KEYED"},
        {ALWAYS, "!changelog-producer=none BLOBS KEYED"},
        {ALWAYS, "data-file.external-paths BLOBS KEYED"},
        {ALWAYS, "pk-clustering-override=true BLOBS KEYED"},
        {ALWAYS, "row-tracking.enabled=true KEYED"},
        {ALWAYS, "row-tracking.enabled=true !bucket=-1"},
        {ALWAYS, "data-evolution.enabled=true !row-tracking.enabled=true"},
        {104, "data-evolution.enabled=true clustering.incremental=true"},
        {ALWAYS, "vector.file.format !data-evolution.enabled=true"},
        {ALWAYS, "clustering.incremental=true KEYED"},
        {ALWAYS, "clustering.incremental=true !bucket=-1 bucket-append-ordered=true"},
        {ALWAYS, "clustering.incremental=true !bucket=-1 deletion-vectors.enabled=true"},
        {ALWAYS, "table-read.sequence-number.enabled=true !KEYED"},
        {ALWAYS, "manifest-sort.enabled=true !PARTITIONED !KEYED bucket=-1 !data-evolution.enabled=true"},
        {ALWAYS, "chain-table.enabled=true !KEYED"},
        {ALWAYS, "chain-table.enabled=true !PARTITIONED"},
        {ALWAYS, "chain-table.enabled=true bucket=-1|-2"},
        {ALWAYS, "chain-table.enabled=true !sequence.field"},
        {ALWAYS, "chain-table.enabled=true changelog-producer=lookup|full-compaction"},
        {ALWAYS, "chain-table.enabled=true deletion-vectors.enabled=true !merge-engine=deduplicate"},
        {ALWAYS, "chain-table.enabled=true !partition.timestamp-pattern"},
        {ALWAYS, "chain-table.enabled=true !partition.timestamp-formatter"},
        {ALWAYS, "pk-clustering-override=true !clustering.columns"},
        {ALWAYS, "pk-clustering-override=true !deletion-vectors.enabled=true !merge-engine=first-row"},
        {ALWAYS, "pk-clustering-override=true record-level.expire-time"},
        {ALWAYS, "pk-clustering-override=true merge-engine=partial-update|aggregation"},
        {ALWAYS, "pk-clustering-override=true sequence.field"},
        {ALWAYS, "pk-clustering-override=true changelog-producer=lookup|full-compaction"},
        {ALWAYS, "scan.mode=from-timestamp !scan.timestamp !scan.timestamp-millis"},
        {ALWAYS, "scan.mode=from-snapshot !scan.snapshot-id !scan.tag-name !scan.watermark !scan.version"},
        {ALWAYS, "scan.mode=from-snapshot-full !scan.snapshot-id"},
        {ALWAYS, "scan.mode=from-file-creation-time !scan.file-creation-time-millis"},
        {ALWAYS, "scan.mode=incremental !incremental-between !incremental-between-timestamp "
                 "!incremental-to-auto-tag"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(forbidden); i++)
        meta_review_forbid(review, forbidden[i].since, forbidden[i].terms);

    /* Each of these says where a read starts. */
    static const char *const starts[] = {"scan.snapshot-id",
                                         "scan.tag-name",
                                         "scan.timestamp",
                                         "scan.timestamp-millis",
                                         "scan.file-creation-time-millis",
                                         "incremental-between",
                                         "incremental-between-timestamp",
                                         "incremental-to-auto-tag"};
    for (gsize i = 0; i < G_N_ELEMENTS(starts); i++) {
        for (gsize j = i; j < G_N_ELEMENTS(starts); j++) {
            g_autofree char *terms = g_strjoin(
                " ", starts[i],
                j > i ? starts[j] : "scan.mode=latest|latest-full|full|latest-delta|compacted-full", NULL);
            meta_review_forbid(review, ALWAYS, terms);
        }
    }
}
