/*
 * Runs that a merge has no room to keep open. Each is copied, record for record, into one unlinked file in
 * $TMPDIR, and comes back in blocks small enough for all runs to have one in memory. For one thread.
 */
#pragma once

#include "meta/rows/cursor.h"

typedef struct MetaSpill MetaSpill;

/* For batches of these fields, which stay borrowed. */
MetaSpill *meta_spill_new(const MetaField *const *fields, guint field_count, gsize run_count);
void meta_spill_free(MetaSpill *spill);

typedef struct MetaSpilledRun MetaSpilledRun;

/* Starts a run, which ends the one before. All runs must be written before any is read. */
MetaSpilledRun *meta_spilled_run_new(MetaSpill *spill);
void meta_spilled_run_free(MetaSpilledRun *run);

/* With `stays_with_last`, the record comes back in the same batch as the one before it. */
gboolean meta_spilled_run_append(MetaSpilledRun *run, MetaRecord record, gboolean stays_with_last,
                                 GError **error);

/* As meta_file_cursor_next(). */
const MetaRecordBatch *meta_spilled_run_next(MetaSpilledRun *run, GError **error);
