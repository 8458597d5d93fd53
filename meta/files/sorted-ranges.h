/*
 * A snapshot's row ranges, a few megabytes at a time. A file with its name and its column sequences takes
 * hundreds of bytes, so the files of a large snapshot are sorted through a temporary file.
 */
#pragma once

#include "meta/files/row-range.h"

/* `ranges` is as from meta_row_ranges(), and lasts for the call. Its files have no sizes, keys or external
 * paths. */
typedef gboolean (*MetaRowRangesFunc)(gpointer user, const GArray *ranges, GError **error);

/* Each range is in one call, and they come in order. */
gboolean meta_row_ranges_visit(const MetaSnapshot *snapshot, MetaSchema *schema, MetaRowRangesFunc visit,
                               gpointer user, GError **error);
