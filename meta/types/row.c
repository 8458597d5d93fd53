#include "meta/types/row.h"

gboolean meta_row_open(MetaRow *row, MetaSlice serialized, gsize arity, const char *what, GError **error)
{
    gsize header_size = meta_row_header_size(arity);
    if (meta_row_arity(serialized) != arity)
        return meta_damaged(error, "%s has %zu fields, but the schema gives it %zu", what,
                            meta_row_arity(serialized), arity);
    if (arity == 0) {
        *row = (MetaRow){0};
        return TRUE;
    }
    if (serialized.size < sizeof(guint32) + header_size + META_ROW_SLOT_SIZE * arity)
        return meta_damaged(error, "%s is cut short", what);
    MetaSlice bytes = {serialized.data + sizeof(guint32), serialized.size - sizeof(guint32)};
    *row = (MetaRow){bytes, arity, bytes.data + header_size};
    return TRUE;
}

/* The `size` bytes at the offset in the slot's high half. */
static gboolean follow(const MetaRow *row, guint64 slot, gsize size, MetaSlice *bytes)
{
    gsize offset = slot >> 32;
    if (offset + size > row->bytes.size)
        return FALSE;
    *bytes = (MetaSlice){row->bytes.data + offset, size};
    return TRUE;
}

static gboolean get_bytes(const MetaRow *row, const guint8 *slot, MetaSlice *bytes)
{
    if (slot[META_ROW_SLOT_SIZE - 1] < 0x80)
        return follow(row, meta_load_le64(slot), meta_load_le32(slot), bytes);
    *bytes = (MetaSlice){slot, slot[META_ROW_SLOT_SIZE - 1] & 0x7f};
    return bytes->size < META_ROW_SLOT_SIZE;
}

static gboolean get_decimal(const MetaRow *row, guint64 slot, const MetaType *type, MetaInt128 *unscaled)
{
    *unscaled = (gint64)slot;
    if (meta_type_is_compact(type))
        return TRUE;
    MetaSlice bytes;
    if (!follow(row, slot, (guint32)slot, &bytes) || bytes.size == 0 || bytes.size > sizeof *unscaled)
        return FALSE;
    *unscaled = meta_unscaled_from_bytes(bytes);
    return TRUE;
}

static gboolean get_timestamp(const MetaRow *row, guint64 slot, const MetaType *type,
                              MetaTimestamp *timestamp)
{
    *timestamp = (MetaTimestamp){(gint64)slot, 0};
    if (meta_type_is_compact(type))
        return TRUE;
    MetaSlice millis;
    if (!follow(row, slot, sizeof(gint64), &millis) || (guint32)slot > 999999)
        return FALSE;
    *timestamp = (MetaTimestamp){(gint64)meta_load_le64(millis.data), (gint32)slot};
    return TRUE;
}

static gboolean get_value(const MetaRow *row, const guint8 *slot, const MetaType *type, MetaValue *value)
{
    guint64 bits = meta_load_le64(slot);
    union {
        guint32 bits;
        float real;
    } narrow = {(guint32)bits};
    switch (type->kind) {
    case META_BOOLEAN:
        value->integer = slot[0] != 0;
        return TRUE;
    case META_TINYINT:
        value->integer = (gint64)(gint8)bits;
        return TRUE;
    case META_SMALLINT:
        value->integer = (gint16)bits;
        return TRUE;
    case META_INT:
    case META_DATE:
    case META_TIME:
        value->integer = (gint32)bits;
        return TRUE;
    case META_BIGINT:
    case META_DOUBLE: /* the same bits, through the union */
        value->integer = (gint64)bits;
        return TRUE;
    case META_FLOAT:
        value->real = narrow.real;
        return TRUE;
    case META_DECIMAL:
        return get_decimal(row, bits, type, &value->unscaled);
    case META_TIMESTAMP:
    case META_TIMESTAMP_LTZ:
        return get_timestamp(row, bits, type, &value->timestamp);
    default:
        return get_bytes(row, slot, &value->bytes);
    }
}

gboolean meta_row_get(const MetaRow *row, gsize index, const MetaType *type, MetaValue *value, GError **error)
{
    value->is_null = (row->bytes.data[1 + index / 8] >> (index % 8) & 1) != 0 || !meta_type_is_scalar(type);
    return value->is_null || get_value(row, row->slots + META_ROW_SLOT_SIZE * index, type, value) ||
           meta_damaged(error, "field %zu of a row does not fit its type", index);
}
