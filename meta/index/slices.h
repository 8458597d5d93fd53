/* A number for each record, stored as one bitmap for each binary digit. For this folder only. */
#pragma once

#include "meta/index/input.h"
#include "meta/types/value.h"

#define META_MAX_SLICES 64

typedef struct {
    gint64 base;            /* what is added to the digits */
    MetaPositions *present; /* NULL if no record has a number */
    MetaPositions *digits[META_MAX_SLICES];
    int count;
} MetaSlices;

/* `digits` has `count` bitmaps one after another, the lowest first. */
void meta_slices_take_digits(MetaSlices *slices, MetaInput *digits, gint64 count, gint64 row_count);
void meta_slices_clear(MetaSlices *slices);

/* A new set of the records whose number has one of `relations` to `number`. */
MetaPositions *meta_slices_find(const MetaSlices *slices, MetaRelations relations, MetaInt128 number);

static inline gboolean meta_slices_are_empty(const MetaSlices *slices)
{
    return slices->present == NULL || roaring_bitmap_is_empty(slices->present);
}

/* FALSE if the record has no number. */
gboolean meta_slices_get(const MetaSlices *slices, guint32 position, MetaInt128 *number);

/* The greatest or the least number of slices that are not empty. */
MetaInt128 meta_slices_extreme(const MetaSlices *slices, gboolean greatest);
