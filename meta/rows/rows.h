/* The rows that a Java batch read returns, one unit of a plan at a time. Units can be read on any threads. */
#pragma once

#include "meta/rows/cursor.h"

typedef struct MetaRows MetaRows;

/*
 * Gives only the rows that match the read's condition. With a primary key they come in the keys' order,
 * except under pk-clustering-override. The read must pass meta_read_plan_check().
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
