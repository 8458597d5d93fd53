/* Reading Avro's binary encoding. Each function is FALSE where the bytes run out or are wrong. */
#pragma once

#include "meta/base/slice.h"

typedef struct {
    const guint8 *at;
    const guint8 *end;
} MetaCursor;

static inline MetaCursor meta_cursor_of(MetaSlice bytes)
{
    return (MetaCursor){bytes.data, bytes.data + bytes.size};
}

static inline gsize meta_cursor_left(const MetaCursor *cursor)
{
    return cursor->end - cursor->at;
}

/* An int, a long, an enum, a union's branch or a count. */
static inline gboolean meta_cursor_long(MetaCursor *cursor, gint64 *value)
{
    guint64 zigzag = 0;
    for (int shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
        guint8 byte = *cursor->at++;
        zigzag |= (guint64)(byte & 0x7f) << shift;
        if (G_LIKELY(byte < 0x80)) {
            *value = (gint64)((zigzag >> 1) ^ -(zigzag & 1));
            return TRUE;
        }
    }
    return FALSE;
}

static inline gboolean meta_cursor_fixed(MetaCursor *cursor, gsize size, MetaSlice *value)
{
    if (size > meta_cursor_left(cursor))
        return FALSE;
    *value = (MetaSlice){cursor->at, size};
    cursor->at += size;
    return TRUE;
}

/* A little-endian number of up to 8 bytes, for other formats than Avro. */
static inline gboolean meta_cursor_le(MetaCursor *cursor, gsize size, guint64 *number)
{
    MetaSlice bytes;
    if (!meta_cursor_fixed(cursor, size, &bytes))
        return FALSE;
    *number = meta_load_partial(bytes.data, size);
    return TRUE;
}

/* Bytes or a string. */
static inline gboolean meta_cursor_bytes(MetaCursor *cursor, MetaSlice *value)
{
    gint64 size = 0;
    return meta_cursor_long(cursor, &size) && meta_cursor_fixed(cursor, (gsize)size, value);
}

/* The number of items in the next run of an array or a map, 0 at its end. An item takes at least a byte. */
static inline gboolean meta_cursor_run(MetaCursor *cursor, gsize *count)
{
    gint64 stored = 0;
    gint64 byte_size = 0;
    if (!meta_cursor_long(cursor, &stored) || (stored < 0 && !meta_cursor_long(cursor, &byte_size)))
        return FALSE;
    *count = stored < 0 ? -(gsize)stored : (gsize)stored;
    return *count <= meta_cursor_left(cursor);
}
