/* Paimon's serialized BinaryRow. It carries no types: the caller brings them from the right schema. */
#pragma once

#include "meta/types/value.h"

#define META_ROW_SLOT_SIZE 8

/* A byte for the row kind and a null bit for each field, rounded up to whole slots. */
static inline gsize meta_row_header_size(gsize arity)
{
    return META_ROW_SLOT_SIZE * ((arity + 8 + 63) / 64);
}

typedef struct {
    MetaSlice bytes; /* after the arity: offsets in the row count from here */
    gsize arity;
    const guint8 *slots;
} MetaRow;

/* The arity that the row claims; 0 if it is too short to claim any. */
static inline gsize meta_row_arity(MetaSlice serialized)
{
    return serialized.size >= sizeof(guint32) ? meta_load_be32(serialized.data) : 0;
}

/* Fails unless the row has `arity` fields. `what` names it in the message. */
gboolean meta_row_open(MetaRow *row, MetaSlice serialized, gsize arity, const char *what, GError **error);

/* A value of a type that is not scalar reads as null. `value` may borrow from the row. */
gboolean meta_row_get(const MetaRow *row, gsize index, const MetaType *type, MetaValue *value,
                      GError **error);
