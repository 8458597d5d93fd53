/* The sorted runs of a unit: series of files whose keys follow each other. Each file is opened once. */
#pragma once

#include "meta/rows/merge/order.h"
#include "meta/rows/merge/spill.h"

typedef struct {
    MetaRecord record;      /* the run's next; its batch has no records at the end */
    const gint64 *prefixes; /* of the batch's keys, or its `integer_keys` */
    gsize count;            /* the batch's, close at hand */
    gboolean repeats_keys;  /* then a key's records are in one batch */

    GPtrArray *sources; /* const MetaSource *; NULL for postponed records */
    guint next_source;
    gint64 stored_rows;
    MetaFileCursor *cursor;
    MetaSpilledRun *spilled; /* NULL if the run is read from its files as the merge goes */
    gint64 *own_prefixes;
    gint64 last_prefix;
} MetaRun;

typedef struct {
    MetaRead read;
    MetaCursorFlags flags;
    const MetaRecordOrder *order;
    GArray *runs; /* MetaRun */
    MetaSpill *spill;
    gsize claimed; /* of the memory for open runs */
} MetaRuns;

/*
 * The caller sets `read`, `flags` and `order`, and zeroes the rest. Reads the runs that have to be spilled.
 * Call meta_runs_clear() also after a failure.
 */
gboolean meta_runs_open(MetaRuns *runs, const MetaUnit *unit, GError **error);
void meta_runs_clear(MetaRuns *runs);

/* Moves to the first record of the run's next batch. */
gboolean meta_runs_load(const MetaRuns *runs, MetaRun *run, GError **error);
