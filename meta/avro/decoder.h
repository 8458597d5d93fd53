/*
 * Decoding Avro records straight into structs. A decoder matches the writer's schema with a table of bindings
 * by field name. It skips a field without a binding; a binding without a field is null.
 */
#pragma once

#include "meta/avro/cursor.h"
#include "meta/base/error.h"

typedef enum {
    META_BIND_INT,     /* gint64, META_ABSENT for null */
    META_BIND_BYTES,   /* MetaSlice, from bytes or a string */
    META_BIND_ARRAY,   /* MetaArray; `members` is the one binding of its item */
    META_BIND_RECORD,  /* a struct; `members` ends with a nameless binding */
    META_BIND_ENCODED, /* MetaSlice: the bytes that encode a value of any type */
} MetaBindTarget;

typedef struct MetaBinding MetaBinding;
struct MetaBinding {
    const char *name;
    MetaBindTarget target;
    gsize offset; /* in the enclosing struct */
    gboolean required;
    const MetaBinding *members;
};

typedef struct MetaDecoder MetaDecoder;
typedef struct MetaDecoderStep MetaDecoderStep;

/* An array that was checked but left encoded. It borrows from the block and from the decoder. */
typedef struct {
    MetaSlice encoded; /* no data for a null array */
    gsize count;
    const MetaDecoderStep *item;
} MetaArray;

/* `root` is a static META_BIND_RECORD for a struct of `size` bytes. Decoders are immutable, and shared. */
MetaDecoder *meta_decoder_get(const char *schema_json, const MetaBinding *root, gsize size, GError **error);
/* A decoder of its own, for bindings that are not static. They must outlive it. */
MetaDecoder *meta_decoder_new(const char *schema_json, const MetaBinding *root, gsize size, GError **error);
void meta_decoder_unref(MetaDecoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaDecoder, meta_decoder_unref)

/* Fills `record` with the next one. Its slices point into the cursor's bytes. */
gboolean meta_decoder_read(const MetaDecoder *decoder, MetaCursor *cursor, void *record, GError **error);

typedef struct {
    MetaCursor cursor;
    gsize left_in_run;
    gsize left;
    const MetaDecoderStep *item;
} MetaArrayIter;

static inline MetaArrayIter meta_array_iter(const MetaArray *array)
{
    return array->count > 0 ? (MetaArrayIter){meta_cursor_of(array->encoded), 0, array->count, array->item}
                            : (MetaArrayIter){0};
}

/* Decodes the next item into `item`, which has the type of the item's binding. FALSE at the end. */
gboolean meta_array_next(MetaArrayIter *iter, void *item);
