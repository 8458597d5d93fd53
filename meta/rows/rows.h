/* The rows that a Java batch read returns, one unit of a plan at a time. Units can be read on any threads. */
#pragma once

#include "meta/rows/cursor.h"

typedef struct MetaRows MetaRows;

/*
 * Only rows of which the read's condition is true; with a primary key, in the keys' order, but under
 * pk-clustering-override. The plan must have
 * no refusal, nor may it have one for a column that is read or that the condition names.
 */
MetaRows *meta_rows_open(const MetaRead *read, const MetaUnit *unit, GError **error);
void meta_rows_free(MetaRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaRows, meta_rows_free)

typedef struct {
    const MetaValue *values; /* one for each of the read's fields; NULL at the end */
    gint64 position;         /* in the unit's file or row range; META_ABSENT in a merge */
} MetaLogicalRow;

/* The row lasts until the next call. */
gboolean meta_rows_next(MetaRows *rows, MetaLogicalRow *row, GError **error);
