/* The table options that decide which rows a batch read returns. */
#pragma once

#include "meta/data/reader.h"

typedef enum { META_DEDUPLICATE, META_FIRST_ROW, META_PARTIAL_UPDATE, META_AGGREGATION } MetaMergeEngine;

typedef struct {
    gboolean deletion_vectors;
    gboolean data_evolution;
    MetaDataOptions data;

    /* The rest is for tables with a primary key. */
    MetaMergeEngine engine;
    gboolean has_field_rules; /* aggregation, or a partial update with sequence groups or functions */
    char *merge_obstacle;     /* why the records of a key cannot be put in order; NULL if they can */
    gboolean skips_level_0;
    gboolean compacted_keys_are_unique; /* across the levels above 0 */
    gboolean looks_up;                  /* compaction folds a key's deeper records into the one it writes */
    gboolean skips_postponed;
    gboolean merges_postponed;
    gboolean ignores_retracts;
    gboolean removes_on_delete;
    gboolean orders_by_snapshot;
    GPtrArray *sequence_fields; /* const MetaField * */
    gboolean sequence_descends;
} MetaReadRules;

void meta_read_rules_init(MetaReadRules *rules, const MetaSchema *schema);
void meta_read_rules_clear(MetaReadRules *rules);

/* Whether postpone.merge-on-read is in effect. */
gboolean meta_schema_merges_postponed(const MetaSchema *schema);
/* Changes `rules` to those of a read that ignores postpone.merge-on-read, as one for another branch does. */
void meta_read_rules_leave_postponed(MetaReadRules *rules, const MetaSchema *schema);

/* Whether a live file is read at all. */
static inline gboolean meta_read_rules_see(const MetaReadRules *rules, gint64 bucket, gint64 level)
{
    return bucket == META_POSTPONE_BUCKET ? !rules->skips_postponed : !rules->skips_level_0 || level != 0;
}

/* Equal for rules that read the same rows out of the same files. Stored states hash this text. */
char *meta_read_rules_describe(const MetaReadRules *rules);
/*
 * With field rules, the text above covers one file at a time, and this adds what a merge depends on. NULL
 * without field rules.
 */
char *meta_read_rules_describe_merge(const MetaReadRules *rules);
