/* Which rows of a data file count. */
#pragma once

#include "meta/rows/plan.h"

typedef struct {
    gint64 row_count;
    guint64 *bits; /* a set bit for each row that counts, and a spare word; NULL if all do */
} MetaSelection;

/* An array of `count` zeroed selections, which owns their bits. */
GArray *meta_selections_new(guint count);

static inline MetaSelection *meta_selections_at(GArray *selections, guint index)
{
    return &g_array_index(selections, MetaSelection, index);
}

/* The rows of the source that its deletion vector leaves. */
gboolean meta_selection_load(MetaSelection *selection, MetaTable *table, const MetaSource *source,
                             GError **error);

/* Makes `copy` select the same rows, with `bits` that can be changed. */
gboolean meta_selection_copy(MetaSelection *copy, const MetaSelection *selection, GError **error);

/* How many of the rows from `first` and before `end` count. */
gint64 meta_selection_count(const MetaSelection *selection, gint64 first, gint64 end);

/* These two need `bits`. */
static inline gsize meta_selection_has(const MetaSelection *selection, gint64 row)
{
    return selection->bits[(guint64)row / 64] >> ((guint64)row % 64) & 1;
}

static inline void meta_selection_drop(MetaSelection *selection, gint64 row)
{
    selection->bits[(guint64)row / 64] &= ~(G_GUINT64_CONSTANT(1) << ((guint64)row % 64));
}
