#include "meta/types/java-hash.h"

#include "meta/types/row.h"

#define SEED 42

static guint32 mix(guint32 hash, guint32 word)
{
    word *= 0xcc9e2d51;
    hash ^= (word << 15 | word >> 17) * 0x1b873593;
    return (hash << 13 | hash >> 19) * 5 + 0xe6546b64;
}

gint32 meta_java_hash_bytes(MetaSlice bytes)
{
    guint32 hash = SEED;
    gsize at = 0;
    for (; at + sizeof hash <= bytes.size; at += sizeof hash)
        hash = mix(hash, meta_load_le32(bytes.data + at));
    for (; at < bytes.size; at++)
        hash = mix(hash, (guint32)(gint8)bytes.data[at]);
    hash ^= (guint32)bytes.size;
    hash = (hash ^ hash >> 16) * 0x85ebca6b;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35;
    return (gint32)(hash ^ hash >> 16);
}

guint32 meta_java_hash_decimal(MetaInt128 unscaled, int scale)
{
    MetaUint128 magnitude = unscaled < 0 ? -(MetaUint128)unscaled : (MetaUint128)unscaled;
    guint32 hash = 0;
    for (int shift = 96; shift >= 0; shift -= 32)
        hash = 31 * hash + (guint32)(magnitude >> shift);
    return 31 * (unscaled < 0 ? -hash : hash) + (guint32)scale;
}

/* Appends `bytes`, and zeros up to `room`. Returns the half of a slot that points there. */
static guint64 append_padded(GByteArray *row, MetaSlice bytes, gsize room)
{
    guint offset = row->len;
    g_byte_array_set_size(row, offset + room);
    memcpy(memset(row->data + offset, 0, room), bytes.data, bytes.size);
    return (guint64)offset << 32;
}

static guint64 put_bytes(GByteArray *row, MetaSlice bytes)
{
    if (bytes.size < META_ROW_SLOT_SIZE)
        return meta_load_partial(bytes.data, bytes.size) | (0x80 | (guint64)bytes.size) << 56;
    gsize slots = (bytes.size + META_ROW_SLOT_SIZE - 1) / META_ROW_SLOT_SIZE;
    return append_padded(row, bytes, slots * META_ROW_SLOT_SIZE) | bytes.size;
}

/* In as few bytes as keep the sign, the highest first. */
static guint64 put_long_decimal(GByteArray *row, MetaInt128 unscaled)
{
    guint8 bytes[sizeof unscaled];
    gsize size = 0;
    do {
        bytes[sizeof bytes - ++size] = (guint8)unscaled;
        unscaled >>= 8;
    } while (unscaled != (bytes[sizeof bytes - size] < 0x80 ? 0 : -1));
    return append_padded(row, (MetaSlice){bytes + sizeof bytes - size, size}, sizeof bytes) | size;
}

static guint64 put_long_timestamp(GByteArray *row, MetaTimestamp time)
{
    guint64 millis = GUINT64_TO_LE(time.millis);
    return append_padded(row, (MetaSlice){(const guint8 *)&millis, sizeof millis}, sizeof millis) |
           (guint32)time.nanos;
}

/* Returns the value's slot. What does not fit there is appended to `row`. */
static guint64 put_value(GByteArray *row, const MetaType *type, const MetaValue *value)
{
    switch (type->kind) {
    case META_BOOLEAN:
    case META_TINYINT:
        return (guint8)value->integer;
    case META_SMALLINT:
        return (guint16)value->integer;
    case META_INT:
    case META_DATE:
    case META_TIME:
        return (guint32)value->integer;
    case META_FLOAT:
        return (guint32)meta_java_real_bits(type, value->real);
    case META_BIGINT:
    case META_DOUBLE:
        return value->integer;
    case META_DECIMAL:
        return meta_type_is_compact(type) ? (guint64)value->unscaled : put_long_decimal(row, value->unscaled);
    case META_TIMESTAMP:
    case META_TIMESTAMP_LTZ:
        return meta_type_is_compact(type) ? (guint64)value->timestamp.millis
                                          : put_long_timestamp(row, value->timestamp);
    default:
        return put_bytes(row, value->bytes);
    }
}

/* A long decimal or timestamp keeps its room even when it is null. */
static guint64 put_null(GByteArray *row, guint index, const MetaType *type)
{
    row->data[1 + index / 8] |= 1 << index % 8;
    gsize room = 0;
    if (type->kind == META_DECIMAL && !meta_type_is_compact(type))
        room = sizeof(MetaInt128);
    else if (meta_type_is_timestamp(type) && !meta_type_is_compact(type))
        room = sizeof(gint64);
    return room > 0 ? append_padded(row, meta_slice_of_string(""), room) : 0;
}

static GByteArray *encode_row(const MetaType *const *types, const MetaValue *values, guint count)
{
    gsize header_size = meta_row_header_size(count);
    GByteArray *row = g_byte_array_new();
    append_padded(row, meta_slice_of_string(""), header_size + (gsize)META_ROW_SLOT_SIZE * count);
    for (guint i = 0; i < count; i++) {
        guint64 slot = values[i].is_null ? put_null(row, i, types[i]) : put_value(row, types[i], &values[i]);
        slot = GUINT64_TO_LE(slot);
        memcpy(row->data + header_size + (gsize)META_ROW_SLOT_SIZE * i, &slot, sizeof slot);
    }
    return row;
}

gint32 meta_java_hash_row(const MetaType *const *types, const MetaValue *values, guint count)
{
    g_autoptr(GByteArray) row = encode_row(types, values, count);
    return meta_java_hash_bytes((MetaSlice){row->data, row->len});
}

GBytes *meta_java_serialize_row(const MetaType *const *types, const MetaValue *values, guint count)
{
    guint32 arity = GUINT32_TO_BE(count);
    return g_byte_array_free_to_bytes(
        g_byte_array_prepend(encode_row(types, values, count), (const guint8 *)&arity, sizeof arity));
}
