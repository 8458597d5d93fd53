/* Keeping a store bounded. Runs may sweep and write at the same time. */
#pragma once

#include "meta/audit/cleanup.h"
#include "sketch/store/store.h"

typedef struct {
    GTimeSpan age;        /* what a run may still be working on is spared until it is this old */
    gboolean takes_parts; /* shards can take any time, so their parts go only when the user says */
    gboolean dry_run;
} SketchSweep;

/*
 * Deletes all but each branch's last two entries; and once they are old, the entries of dropped branches and
 * what killed runs have left. Adds to `cleanup`. `table` must have been opened with refresh 0.
 */
gboolean sketch_store_sweep(const SketchStore *store, MetaTable *table, SketchSweep sweep,
                            MetaCleanup *cleanup, GError **error);
