/* The table options that decide which rows a batch read returns. */
#pragma once

#include "meta/table/schema.h"

typedef enum { SKETCH_DEDUPLICATE, SKETCH_FIRST_ROW, SKETCH_PARTIAL_UPDATE } SketchEngine;

typedef struct {
    gboolean deletion_vectors;
    gboolean data_evolution;
    gboolean legacy_orc_instants;
    gboolean proleptic_orc;

    /* The rest is for tables with a primary key. */
    SketchEngine engine;
    char *merge_obstacle; /* why records of one key cannot be merged; NULL if they can */
    gboolean skips_level_0;
    gboolean compacted_keys_are_unique; /* across the levels above 0 */
    gboolean looks_up;                  /* compaction folds a key's deeper records into the one it writes */
    gboolean skips_postponed;
    gboolean ignores_retracts;
    gboolean removes_on_delete;
    gboolean orders_by_snapshot;
    GPtrArray *sequence_fields; /* const MetaField * */
    gboolean sequence_descends;
} SketchRules;

void sketch_rules_init(SketchRules *rules, const MetaSchema *schema);
void sketch_rules_clear(SketchRules *rules);

/* Equal for rules that read the same rows out of the same files. Stored states hash this text. */
char *sketch_rules_describe(const SketchRules *rules);

/* ENOTSUP if an option makes a batch read return anything but the rows of this branch's latest snapshot. */
gboolean sketch_rules_check_scope(MetaBranch *branch, const MetaSchema *schema, GError **error);
