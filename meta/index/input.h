/* Reads what Java's DataOutput wrote. After one read fails, all do, and give zeros. For this folder only. */
#pragma once

#include "meta/base/positions.h"

/* It has no data once it has failed. */
typedef MetaSlice MetaInput;

static inline gboolean meta_input_is_sound(const MetaInput *input)
{
    return input->data != NULL;
}

static inline void meta_input_require(MetaInput *input, gboolean holds)
{
    if (!holds)
        *input = (MetaInput){0};
}

static inline MetaSlice meta_input_bytes(MetaInput *input, gint64 size)
{
    meta_input_require(input, size >= 0 && (guint64)size <= input->size);
    if (!meta_input_is_sound(input))
        return *input;
    *input = (MetaInput){input->data + size, input->size - size};
    return (MetaSlice){input->data - size, size};
}

/* What is left of `input` after `offset` more bytes. */
static inline MetaInput meta_input_from(MetaInput input, gint64 offset)
{
    meta_input_bytes(&input, offset);
    return input;
}

/* A signed big-endian number of 1 to 8 bytes. */
static inline gint64 meta_input_number(MetaInput *input, int size)
{
    MetaSlice bytes = meta_input_bytes(input, size);
    guint64 bits = bytes.size > 0 && bytes.data[0] > G_MAXINT8 ? G_MAXUINT64 : 0;
    for (gsize i = 0; i < bytes.size; i++)
        bits = bits << 8 | bytes.data[i];
    return (gint64)bits;
}

static inline gint64 meta_input_byte(MetaInput *input)
{
    return meta_input_number(input, sizeof(gint8));
}

static inline gint64 meta_input_int(MetaInput *input)
{
    return meta_input_number(input, sizeof(gint32));
}

/* Bytes that follow their size. */
static inline MetaSlice meta_input_sized(MetaInput *input)
{
    return meta_input_bytes(input, meta_input_int(input));
}

/* Of positions below `row_count`; empty, and never NULL, on failure. */
static inline MetaPositions *meta_input_positions(MetaInput *input, gint64 row_count)
{
    MetaPositions *positions = meta_input_is_sound(input) ? meta_positions_take(input, row_count) : NULL;
    meta_input_require(input, positions != NULL);
    return positions != NULL ? positions : roaring_bitmap_create();
}
