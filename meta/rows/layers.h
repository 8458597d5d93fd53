/* Files that hold columns of the same rows, read side by side by their place in the unit. For one thread. */
#pragma once

#include "meta/rows/cursor.h"

/* The place of no row, beyond all. */
#define META_LAYER_END G_MAXINT64

/* One file. */
typedef struct {
    MetaSource source;
    gint64 first_place; /* of its first row */
    MetaFileCursor *cursor;
    MetaRecord record;
} MetaLayer;

MetaLayer *meta_layer_open(const MetaRead *read, MetaSource source, gint64 first_place, GError **error);
void meta_layer_free(MetaLayer *layer);

/* Moves on to the first record at `*place` or after it, and sets `*place` to that record's. */
gboolean meta_layer_seek(MetaLayer *layer, gint64 *place, GError **error);

/* Some files of a row range, each open just while the rows that it covers are read. */
typedef struct {
    GPtrArray *layers; /* MetaLayer, for those that cover the present row; newest first */

    MetaRead read;
    const MetaRowRange *range;
    gboolean takes_all;
    guint next_file;
} MetaLayerStack;

/*
 * Of the blob and vector files that store one of the read's fields; with `takes_all`, also of the others.
 * Neither deletion vectors nor the read's condition apply.
 */
void meta_layer_stack_init(MetaLayerStack *stack, const MetaRead *read, const MetaRowRange *range,
                           gboolean takes_all);
void meta_layer_stack_clear(MetaLayerStack *stack);

/* Places must ascend. */
gboolean meta_layer_stack_move(MetaLayerStack *stack, gint64 place, GError **error);

/* The layer from which the present row has its value of the read's `column`; NULL if there is none. */
const MetaLayer *meta_layer_stack_supplier(const MetaLayerStack *stack, guint column);
