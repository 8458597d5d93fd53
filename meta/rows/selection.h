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

/* Of a file or a row range, the one source that has a deletion vector; NULL if none has. */
const MetaSource *meta_unit_vector_source(const MetaUnit *unit);

/* Sets `*vector` to the source's, or to NULL if it has none. */
gboolean meta_source_read_vector(const MetaSource *source, MetaTable *table, MetaDeletionVector **vector,
                                 GError **error);

/* The rows of the source that its deletion vector leaves. */
gboolean meta_selection_load(MetaSelection *selection, MetaTable *table, const MetaSource *source,
                             GError **error);

/* None of `row_count` rows, to begin with. */
gboolean meta_selection_init_empty(MetaSelection *selection, gint64 row_count, GError **error);

/* How many of the rows from `first` and before `end` count. */
gint64 meta_selection_count(const MetaSelection *selection, gint64 first, gint64 end);

/* These need `bits`. */
static inline gsize meta_selection_has(const MetaSelection *selection, gint64 row)
{
    return selection->bits[(guint64)row / 64] >> ((guint64)row % 64) & 1;
}

static inline void meta_selection_add(MetaSelection *selection, gint64 row)
{
    selection->bits[(guint64)row / 64] |= G_GUINT64_CONSTANT(1) << ((guint64)row % 64);
}

void meta_selection_add_range(MetaSelection *selection, gint64 first, gint64 end);
