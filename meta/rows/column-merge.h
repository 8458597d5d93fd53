/* What a scan by columns takes from a merge. */
#pragma once

#include "meta/rows/column-values.h"
#include "meta/rows/cursor.h"

/*
 * Where the merge picks records: selects those, in one empty selection for each source. It reads only keys
 * and what orders them, after which each file is read like one of an append table with a deletion vector.
 */
gboolean meta_select_merged_rows(const MetaReadPlan *plan, const MetaUnit *unit, MetaSelection *selections,
                                 GError **error);

/*
 * The same, faster, where meta_newest_decides(). Unless `key_column` is negative, the sink gets the keys as
 * that column, which saves reading them again.
 */
gboolean meta_select_newest_rows(const MetaReadPlan *plan, const MetaUnit *unit, MetaSelection *selections,
                                 const MetaValuesSink *sink, int key_column, GError **error);

/* Where the merge computes rows: hands over their values, as the sink's columns from `first_column` on. */
gboolean meta_deliver_folded_columns(const MetaRead *read, const MetaUnit *unit, const MetaValuesSink *sink,
                                     guint first_column, gint64 *row_count, GError **error);
