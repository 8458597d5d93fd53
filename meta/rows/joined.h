/* The rows of a unit that needs no merge: those of one file, or of the files of a row range. For one thread.
 */
#pragma once

#include "meta/rows/cursor.h"

typedef struct MetaJoined MetaJoined;

/* Each row is put into `values`. The read must have its condition's fields. In a row range, rows can come of
 * which that is not true. */
MetaJoined *meta_joined_open(const MetaRead *read, const MetaUnit *unit, MetaValue *values, GError **error);
void meta_joined_free(MetaJoined *joined);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaJoined, meta_joined_free)

/* Sets `*place` to the row's in the unit, or to META_ABSENT at the end. */
gboolean meta_joined_next(MetaJoined *joined, gint64 *place, GError **error);
