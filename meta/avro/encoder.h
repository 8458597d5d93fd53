/* Appending values in Avro's binary encoding: the reverse of cursor.h. */
#pragma once

#include "meta/base/out.h"

#define META_AVRO_MAX_LONG_SIZE 10

static inline void meta_avro_put_long(GString *out, gint64 value)
{
    char *at = meta_out_reserve(out, META_AVRO_MAX_LONG_SIZE);
    guint64 zigzag = (guint64)value << 1 ^ -((guint64)value >> 63);
    for (; zigzag >= 0x80; zigzag >>= 7)
        *at++ = (char)(zigzag | 0x80);
    *at++ = (char)zigzag;
    meta_out_advance(out, at);
}

static inline void meta_avro_put_bytes(GString *out, MetaSlice bytes)
{
    meta_avro_put_long(out, (gint64)bytes.size);
    meta_out_append(out, bytes.data, bytes.size);
}
