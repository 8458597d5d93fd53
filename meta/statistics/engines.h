/* What engines cannot be given: statistics that are true, and that stop or mislead a released engine. */
#pragma once

#include "meta/statistics/draft.h"

/*
 * Removes such figures from a column's entry: bounds become null, and `field` does if the whole entry must
 * go. Returns what was removed and why, or NULL.
 */
const char *meta_engines_withhold(MetaColumnStats *column);

/* META_FOR_STRICT_ENGINES if the table's writers may be on Paimon 0.8.0, which fails on `blobMetadata`. */
gboolean meta_engines_audience(MetaSnapshot *latest, const MetaSchema *schema, MetaAudience *audience,
                               GError **error);
