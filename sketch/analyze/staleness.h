/* Whether statistics still describe a snapshot's columns, from metadata alone. */
#pragma once

#include "meta/statistics/statistics.h"
#include "meta/table/snapshot.h"

/*
 * `*stale` is FALSE only if the field, read under `schema`, surely has the values that `statistics` describe.
 * So it is TRUE where metadata is lost or damaged; a storage that fails is an error.
 */
gboolean sketch_column_is_stale(MetaSnapshot *snapshot, MetaSchema *schema, const MetaStatistics *statistics,
                                gint64 field_id, gboolean *stale, GError **error);
