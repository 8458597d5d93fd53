/* A snapshot's row ranges, a few megabytes at a time. */
#pragma once

#include "meta/files/row-range.h"

/* `ranges` is as from meta_row_ranges(), for this call only. */
typedef gboolean (*MetaRowRangesFunc)(gpointer user, const GArray *ranges, GError **error);

/* Each range is in one call. The calls come in order and one at a time, but from any thread. */
gboolean meta_row_ranges_visit(const MetaSnapshot *snapshot, MetaSchema *schema, MetaRowRangesFunc visit,
                               gpointer user, GError **error);

typedef void (*MetaRowRangeWriter)(GString *text, const MetaRowRange *range, const MetaSchema *schema);
typedef gboolean (*MetaTextFunc)(gpointer user, MetaSlice text, GError **error);

/* `write` appends a line for a range, on all cores. `take_text` is given those lines in order. */
gboolean meta_row_ranges_render(const MetaSnapshot *snapshot, MetaSchema *schema, MetaRowRangeWriter write,
                                MetaTextFunc take_text, gpointer user, GError **error);
