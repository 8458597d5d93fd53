/* The rows of a unit whose files need a merge: each key's records, folded. For one thread. */
#pragma once

#include "meta/rows/cursor.h"

/* Whether each row is one of the stored records, whatever their values. */
gboolean meta_merge_picks_records(const MetaReadPlan *plan, const MetaUnit *unit);

typedef struct MetaMerge MetaMerge;

/* The read's condition only leaves out keys, as in meta_key_groups_open(). */
MetaMerge *meta_merge_open(const MetaRead *read, const MetaUnit *unit, GError **error);
void meta_merge_free(MetaMerge *merge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaMerge, meta_merge_free)

/* Consecutive records of a batch that are each a row, or one row that was computed. */
typedef struct {
    gsize count; /* 0 at the end */
    MetaRecord first;
    const MetaValue *computed; /* one for each of the read's fields; NULL for records */
} MetaMergedRows;

/* In the keys' order. They last until the next call. */
gboolean meta_merge_next(MetaMerge *merge, MetaMergedRows *rows, GError **error);
