/* Which global indexes of a snapshot Paimon would refresh. */
#pragma once

#include "meta/manifest/index.h"

/* Sets `stale[i]`, FALSE at first, for each stale MetaIndexEntry. Reads manifests only if it must. */
gboolean meta_indexes_find_stale(const MetaSnapshot *snapshot, MetaSchema *schema, const GArray *entries,
                                 gboolean *stale, GError **error);
