/* Reading the Protocol Buffers messages that describe an ORC file. For this folder only. */
#pragma once

#include "meta/avro/cursor.h"

/* Field numbers and constants of ORC's specification. */
enum {
    POSTSCRIPT_FOOTER_SIZE = 1,
    POSTSCRIPT_COMPRESSION,
    POSTSCRIPT_BLOCK_SIZE,
    POSTSCRIPT_METADATA_SIZE = 5,
    POSTSCRIPT_WRITER_VERSION,
    POSTSCRIPT_MAGIC = 8000
};
enum {
    FOOTER_STRIPE = 3,
    FOOTER_TYPE,
    FOOTER_ROWS = 6,
    FOOTER_STATISTICS,
    FOOTER_INDEX_STRIDE,
    FOOTER_WRITER,
    FOOTER_CALENDAR = 11
};
enum { METADATA_STRIPE = 1 };
enum { METADATA_STRIPE_STATISTICS = 1 };
enum { WRITER_JAVA, WRITER_CPP };
enum { STRIPE_OFFSET = 1, STRIPE_INDEX_SIZE, STRIPE_DATA_SIZE, STRIPE_FOOTER_SIZE, STRIPE_ROWS };
enum { STRIPE_FOOTER_STREAM = 1, STRIPE_FOOTER_ENCODING, STRIPE_FOOTER_ZONE };
enum { STREAM_KIND = 1, STREAM_COLUMN, STREAM_SIZE };
enum { STREAM_PRESENT, STREAM_DATA, STREAM_LENGTH, STREAM_DICTIONARY_DATA, STREAM_SECONDARY = 5 };
enum { ENCODING_KIND = 1, ENCODING_DICTIONARY_SIZE };
enum { ENCODING_DIRECT, ENCODING_FIRST_OF_VERSION_2 = 2 };
enum { TYPE_KIND = 1, TYPE_CHILDREN, TYPE_CHILD_NAME, TYPE_ATTRIBUTE = 7 };
enum {
    KIND_LONG = 4,
    KIND_STRING = 7,
    KIND_TIMESTAMP = 9,
    KIND_LIST,
    KIND_MAP,
    KIND_STRUCT,
    KIND_DECIMAL = 14,
    KIND_CHAR = 17,
    KIND_INSTANT
};
enum { COMPRESSION_NONE, COMPRESSION_LZO = 3, COMPRESSION_LZ4, COMPRESSION_ZSTD };
enum { CALENDAR_PROLEPTIC = 2 };

#define BLOCK_HEADER_SIZE 3

/* One field of a Protocol Buffers message. */
typedef struct {
    guint64 number;
    guint64 integer;
    MetaSlice bytes; /* of a string or a message; or those of the integer */
} Field;

static inline gboolean read_varint(MetaCursor *cursor, guint64 *value)
{
    gint64 zigzag = 0;
    if (!meta_cursor_long(cursor, &zigzag))
        return FALSE;
    *value = ((guint64)zigzag << 1) ^ (guint64)(zigzag >> 63);
    return TRUE;
}

/* FALSE at the end, and at damage, which Arrow reports when it parses the same message. */
static inline gboolean next_field(MetaCursor *cursor, Field *field)
{
    guint64 tag = 0;
    if (!read_varint(cursor, &tag))
        return FALSE;
    *field = (Field){.number = tag >> 3, .bytes = {cursor->at, 0}};
    switch (tag & 7) {
    case 0:
        if (!read_varint(cursor, &field->integer))
            return FALSE;
        field->bytes.size = cursor->at - field->bytes.data;
        return TRUE;
    case 2:
        return read_varint(cursor, &tag) && meta_cursor_fixed(cursor, tag, &field->bytes);
    default:
        return meta_cursor_fixed(cursor, (tag & 7) == 1 ? sizeof(guint64) : sizeof(guint32), &field->bytes);
    }
}

/* The last occurrence counts. */
static inline guint64 integer_field(MetaSlice message, guint64 number, guint64 fallback)
{
    Field field;
    for (MetaCursor cursor = meta_cursor_of(message); next_field(&cursor, &field);)
        if (field.number == number)
            fallback = field.integer;
    return fallback;
}

static inline MetaSlice slice_of_array(const GByteArray *array)
{
    return (MetaSlice){array->len > 0 ? array->data : (const guint8 *)"", array->len};
}
