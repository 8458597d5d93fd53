/* How a table's options have each column folded. */
#pragma once

#include "meta/rows/engines/functions/aggregator.h"
#include "meta/rows/engines/sequence-groups.h"

/* NULL unless the engine is partial-update, and on failure. */
MetaSequenceGroups *meta_fold_groups(const MetaSchema *schema, GError **error);

/* NULL if the column has no function, and on failure. `groups` is what the call above gave. */
MetaAggregator *meta_fold_aggregator(const MetaSchema *schema, const MetaSequenceGroups *groups,
                                     const MetaField *field, GError **error);
