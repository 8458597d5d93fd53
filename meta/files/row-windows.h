/*
 * A snapshot's row ranges, as many at a time as memory allows. A file with its name and its column sequences
 * takes hundreds of bytes, so for a large snapshot the manifests are read once for each window of row ids.
 */
#pragma once

#include "meta/files/row-range.h"

/* `ranges` is as from meta_row_ranges(), and lasts for the call. */
typedef gboolean (*MetaRowRangesFunc)(gpointer user, const GArray *ranges, GError **error);

/* Each range is in one call, and they come in order. */
gboolean meta_row_ranges_visit(const MetaSnapshot *snapshot, MetaSchema *schema, MetaRowRangesFunc visit,
                               gpointer user, GError **error);
