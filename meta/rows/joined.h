/* The rows of a unit without a merge: those of one file, or of a row range's files. For one thread. */
#pragma once

#include "meta/rows/cursor.h"

typedef struct MetaJoined MetaJoined;

/*
 * Each row is put into `values`. The read's fields must include those of its condition. A row range can also
 * give rows that do not match.
 */
MetaJoined *meta_joined_open(const MetaRead *read, const MetaUnit *unit, MetaValue *values, GError **error);
void meta_joined_free(MetaJoined *joined);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaJoined, meta_joined_free)

/* Sets `*place` to the row's in the unit, or to META_ABSENT at the end. */
gboolean meta_joined_next(MetaJoined *joined, gint64 *place, GError **error);
