/* A set of positions of records in one file. Where it tells which records can match, NULL stands for all. */
#pragma once

#include "meta/base/slice.h"

#include <roaring/roaring.h>

/* A file with more records is not narrowed by position. */
#define META_MAX_POSITIONS G_MAXINT32

typedef roaring_bitmap_t MetaPositions;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaPositions, roaring_bitmap_free)

static inline gboolean meta_positions_are_none(const MetaPositions *positions)
{
    return positions != NULL && roaring_bitmap_is_empty(positions);
}

/* From `first`, and up to but without `end`. */
static inline MetaPositions *meta_positions_new(gint64 first, gint64 end)
{
    MetaPositions *positions = roaring_bitmap_create();
    roaring_bitmap_add_range(positions, first, end);
    return positions;
}

/* Takes a bitmap in Roaring's portable format off `bytes`. NULL if it is malformed or reaches `end`. */
MetaPositions *meta_positions_take(MetaSlice *bytes, gint64 end);

/* Visits each run of consecutive positions, from `first` to `last`, in order. */
typedef void (*MetaRunFunc)(gpointer user, gint64 first, gint64 last);
void meta_positions_visit_runs(const MetaPositions *positions, MetaRunFunc visit, gpointer user);

/* These two take `other`. */
static inline void meta_positions_unite(MetaPositions **positions, MetaPositions *other)
{
    g_autoptr(MetaPositions) taken = other;
    if (taken == NULL)
        g_clear_pointer(positions, roaring_bitmap_free);
    else if (*positions != NULL)
        roaring_bitmap_or_inplace(*positions, taken);
}

static inline void meta_positions_intersect(MetaPositions **positions, MetaPositions *other)
{
    g_autoptr(MetaPositions) taken = other;
    if (*positions == NULL)
        *positions = g_steal_pointer(&taken);
    else if (taken != NULL)
        roaring_bitmap_and_inplace(*positions, taken);
}
