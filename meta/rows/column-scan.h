/*
 * A unit's rows column by column, in no particular order and not lined up with other columns, which is all
 * that statistics need: deleted and superseded rows are gone, nulls are only counted, and a dictionary's
 * entries come once.
 */
#pragma once

#include "meta/rows/plan.h"

/* Whether a scan of the unit for these fields opens the data file of `source`, which is one of its own. */
gboolean meta_unit_opens(const MetaUnit *unit, const MetaSource *source, const MetaField *const *fields,
                         guint field_count);

/*
 * One reading of a unit, in parts that any threads may read at once. Read each part once, starting them in
 * order: what they share, such as the outcome of a merge, is made by the first and freed by the last.
 * A part's memory does not depend on the number of rows or of fields.
 */
typedef struct MetaColumnScan MetaColumnScan;

/*
 * Cheap, and reads nothing. The plan must have no refusal. `fields` are of its schema and not skipped; there
 * may be none, to count rows. The array is borrowed for the life of the scan.
 */
MetaColumnScan *meta_column_scan_new(const MetaReadPlan *plan, const MetaUnit *unit,
                                     const MetaField *const *fields, guint field_count);
void meta_column_scan_free(MetaColumnScan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaColumnScan, meta_column_scan_free)

/* At least 1. */
guint meta_column_scan_part_count(const MetaColumnScan *scan);
/* Whether the merge is unfinished. The first part to be read does it, and others would wait for that. */
gboolean meta_column_scan_is_merging(const MetaColumnScan *scan);

/* Receives values of `fields[column]`, in that field's type. They last until it returns. */
typedef void (*MetaValuesFunc)(gpointer user, guint column, const MetaValues *values);

/*
 * Calls `func` on this thread, and sets `*row_count` to this part's share of the unit's logical rows. Over
 * all parts, each column's values and nulls add up to the sum of those shares. Errors blame the file at
 * fault; the thread's GCancellable is honoured.
 */
gboolean meta_column_scan_read(MetaColumnScan *scan, guint part, MetaValuesFunc func, gpointer user,
                               gint64 *row_count, GError **error);
