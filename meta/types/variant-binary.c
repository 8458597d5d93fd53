#include "meta/types/variant-binary.h"

#include "meta/avro/cursor.h"
#include "meta/base/out.h"
#include "meta/types/nested.h"
#include "meta/types/variant.h"

#include <math.h>

#define MAX_SCALE 38

/* The low two bits of a value's first byte; the others tell a primitive's type, a length, or widths. */
enum { PRIMITIVE, SHORT_STRING, OBJECT, ARRAY };
enum { NULL_VALUE, TRUE_VALUE, FALSE_VALUE, UUID = 20 };

/* By their type. `size` is that of the value, or of the length before it. */
static const struct {
    MetaTypeKind kind;
    guint8 size;
} primitives[] = {
    {META_BOOLEAN, 0},   {META_BOOLEAN, 0}, {META_BOOLEAN, 0},       {META_BIGINT, 1},    {META_BIGINT, 2},
    {META_BIGINT, 4},    {META_BIGINT, 8},  {META_DOUBLE, 8},        {META_DECIMAL, 5},   {META_DECIMAL, 9},
    {META_DECIMAL, 17},  {META_DATE, 4},    {META_TIMESTAMP_LTZ, 8}, {META_TIMESTAMP, 8}, {META_FLOAT, 4},
    {META_VARBINARY, 4}, {META_VARCHAR, 4},
};

gboolean meta_variant_malformed(MetaVariantWriter *writer)
{
    return meta_damaged(writer->error, "a VARIANT is malformed");
}

static gsize load_unsigned(const guint8 *numbers, gsize index, gsize size)
{
    return meta_load_partial(numbers + index * size, size);
}

static MetaInt128 load_signed(const guint8 *bytes, gsize size)
{
    MetaUint128 bits = size > 0 && bytes[size - 1] >= 0x80 ? ~(MetaUint128)0 : 0;
    while (size > 0)
        bits = bits << 8 | bytes[--size];
    return (MetaInt128)bits;
}

static gboolean take(MetaVariantWriter *writer, MetaCursor *cursor, gsize size, MetaSlice *bytes)
{
    if (size > writer->unread || !meta_cursor_fixed(cursor, size, bytes))
        return meta_variant_malformed(writer);
    writer->unread -= size;
    return TRUE;
}

static char *format_decimal(char *at, MetaInt128 unscaled, int scale)
{
    for (; scale > 0 && unscaled % 10 == 0; scale--)
        unscaled /= 10;
    return meta_format_decimal(at, unscaled, scale);
}

static char *format_real(char *at, const MetaType *type, double value)
{
    const char *quote = isfinite(value) ? "" : "\"";
    at = meta_format_real(stpcpy(at, quote), value,
                          type->kind == META_FLOAT ? META_REAL_FLOAT : META_REAL_DOUBLE, META_REAL_JAVA);
    return stpcpy(at, quote);
}

static char *format_timestamp(char *at, const MetaType *type, MetaTimestamp time)
{
    time.nanos -= time.nanos % 1000;
    at = meta_format_timestamp(stpcpy(at, "\""), time, ' ', meta_timestamp_fraction_digits(time));
    return stpcpy(at, type->kind == META_TIMESTAMP_LTZ ? "+00:00\"" : "\"");
}

void meta_variant_write_scalar(GString *out, const MetaType *type, const MetaValue *value)
{
    if (type->kind != META_DECIMAL && !meta_type_is_real(type) && !meta_type_is_timestamp(type)) {
        meta_out_value(out, NULL, type, value);
        return;
    }
    meta_out_key(out, NULL);
    char *at = meta_out_reserve(out, MAX(META_NUMBER_SIZE, META_TIMESTAMP_SIZE) + sizeof "\"+00:00\"");
    meta_out_advance(out, type->kind == META_DECIMAL ? format_decimal(at, value->unscaled, type->scale)
                          : meta_type_is_real(type)  ? format_real(at, type, value->real)
                                                     : format_timestamp(at, type, value->timestamp));
}

static gboolean write_uuid(MetaVariantWriter *writer, MetaCursor *cursor)
{
    MetaSlice bytes;
    if (!take(writer, cursor, 16, &bytes))
        return FALSE;
    meta_out_raw(writer->out, NULL, meta_slice_of_string("\""));
    for (gsize i = 0; i < bytes.size; i++)
        g_string_append_printf(writer->out, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "",
                               bytes.data[i]);
    g_string_append_c(writer->out, '"');
    return TRUE;
}

static gboolean write_primitive(MetaVariantWriter *writer, MetaCursor *cursor, guint number)
{
    if (number == UUID)
        return write_uuid(writer, cursor);
    if (number >= G_N_ELEMENTS(primitives))
        return meta_fail(writer->error, ENOTSUP, "a VARIANT has a value of the unknown type %u", number);
    MetaType type = {.kind = primitives[number].kind};
    MetaSlice bytes;
    if (!take(writer, cursor, primitives[number].size, &bytes))
        return FALSE;
    MetaValue value = {.is_null = number == NULL_VALUE};
    if (type.kind == META_DECIMAL) {
        type.scale = bytes.data[0];
        value.unscaled = load_signed(bytes.data + 1, bytes.size - 1);
    } else if (type.kind == META_FLOAT) {
        float single = 0;
        memcpy(&single, bytes.data, sizeof single);
        value.real = single;
    } else if (meta_type_is_timestamp(&type)) {
        gint64 micros = (gint64)meta_load_le64(bytes.data);
        value.timestamp =
            (MetaTimestamp){meta_floor_div(micros, 1000), (gint32)meta_floor_mod(micros, 1000) * 1000};
    } else if (!meta_type_has_bytes(&type)) {
        /* A DOUBLE has the same bits, through the union. */
        value.integer = number == TRUE_VALUE ? 1 : (gint64)load_signed(bytes.data, bytes.size);
    } else if (!take(writer, cursor, meta_load_le32(bytes.data), &value.bytes)) {
        return FALSE;
    }
    if (type.scale > MAX_SCALE)
        return meta_variant_malformed(writer);
    meta_variant_write_scalar(writer->out, &type, &value);
    return TRUE;
}

/* The cursor is past `header`. */
static gboolean open_container(MetaVariantWriter *writer, MetaCursor *cursor, guint8 header,
                               MetaVariantContainer *container)
{
    gboolean is_object = (header & 3) == OBJECT;
    gboolean is_large = (header & (is_object ? 0x40 : 0x10)) != 0;
    *container = (MetaVariantContainer){.id_size = is_object ? (header >> 4 & 3) + 1 : 0,
                                        .offset_size = (header >> 2 & 3) + 1};
    MetaSlice count;
    MetaSlice ids;
    MetaSlice offsets;
    if (!take(writer, cursor, is_large ? 4 : 1, &count))
        return FALSE;
    container->count = load_unsigned(count.data, 0, count.size);
    if (!take(writer, cursor, container->count * container->id_size, &ids) ||
        !take(writer, cursor, (container->count + 1) * container->offset_size, &offsets))
        return FALSE;
    container->ids = is_object ? ids.data : NULL;
    container->offsets = offsets.data;
    container->data = (MetaSlice){cursor->at, meta_cursor_left(cursor)};
    return TRUE;
}

gboolean meta_variant_open_object(MetaVariantWriter *writer, MetaSlice value, MetaVariantContainer *object)
{
    MetaCursor cursor = meta_cursor_of(value);
    MetaSlice header;
    return take(writer, &cursor, 1, &header) &&
           ((header.data[0] & 3) == OBJECT ? open_container(writer, &cursor, header.data[0], object)
                                           : meta_variant_malformed(writer));
}

/* The metadata is a byte with a width, the number of keys, their offsets and their end, and the keys. */
static gboolean find_key(MetaSlice metadata, gsize id, MetaSlice *key)
{
    gsize width = (metadata.data[0] >> 6) + 1;
    if (metadata.size <= width)
        return FALSE;
    gsize count = load_unsigned(metadata.data + 1, 0, width);
    gsize keys = 1 + (count + 2) * width;
    if (id >= count || keys > metadata.size)
        return FALSE;
    gsize start = load_unsigned(metadata.data + 1, id + 1, width);
    gsize end = load_unsigned(metadata.data + 1, id + 2, width);
    if (start > end || end > metadata.size - keys)
        return FALSE;
    *key = (MetaSlice){metadata.data + keys + start, end - start};
    return TRUE;
}

gboolean meta_variant_member(MetaVariantWriter *writer, const MetaVariantContainer *container, gsize index,
                             MetaSlice *key, MetaSlice *value)
{
    gsize offset = load_unsigned(container->offsets, index, container->offset_size);
    if (offset >= container->data.size ||
        (container->ids != NULL &&
         !find_key(writer->metadata, load_unsigned(container->ids, index, container->id_size), key)))
        return meta_variant_malformed(writer);
    *value = (MetaSlice){container->data.data + offset, container->data.size - offset};
    return TRUE;
}

void meta_variant_write_key(MetaVariantWriter *writer, MetaSlice key)
{
    meta_out_text(writer->out, NULL, key);
    meta_out_append(writer->out, ":", 1);
}

static gboolean write_container(MetaVariantWriter *writer, const MetaVariantContainer *container)
{
    if (++writer->depth > META_MAX_VARIANT_DEPTH)
        return meta_fail(writer->error, ENOTSUP, "a VARIANT is nested beyond the limit of %d levels",
                         META_MAX_VARIANT_DEPTH);
    gboolean is_object = container->ids != NULL;
    meta_out_raw(writer->out, NULL, meta_slice_of_string(is_object ? "{" : "["));
    for (gsize i = 0; i < container->count; i++) {
        MetaSlice key = {0};
        MetaSlice value;
        if (!meta_variant_member(writer, container, i, &key, &value))
            return FALSE;
        if (is_object)
            meta_variant_write_key(writer, key);
        if (!meta_variant_write(writer, value))
            return FALSE;
    }
    meta_out_append(writer->out, is_object ? "}" : "]", 1);
    writer->depth--;
    return TRUE;
}

gboolean meta_variant_write(MetaVariantWriter *writer, MetaSlice value)
{
    MetaCursor cursor = meta_cursor_of(value);
    MetaSlice bytes;
    /* A key is stored once, however often it is written. */
    if (writer->out->len > writer->out_limit)
        return meta_fail_value_size(writer->error);
    if (!take(writer, &cursor, 1, &bytes))
        return FALSE;
    guint8 header = bytes.data[0];
    if ((header & 3) == PRIMITIVE)
        return write_primitive(writer, &cursor, header >> 2);
    if ((header & 3) != SHORT_STRING) {
        MetaVariantContainer container;
        return open_container(writer, &cursor, header, &container) && write_container(writer, &container);
    }
    if (!take(writer, &cursor, header >> 2, &bytes))
        return FALSE;
    meta_out_text(writer->out, NULL, bytes);
    return TRUE;
}
