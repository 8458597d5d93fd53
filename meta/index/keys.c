#include "meta/index/keys.h"

#define MICROS_PER_MILLI 1000
#define NANOS_PER_MICRO 1000

MetaInt128 meta_index_number(const MetaType *type, const MetaValue *value)
{
    if (!meta_type_is_timestamp(type))
        return type->kind == META_DECIMAL ? value->unscaled : value->integer;
    const MetaTimestamp *time = &value->timestamp;
    return type->precision <= 3 ? time->millis
                                : (MetaInt128)time->millis * MICROS_PER_MILLI + time->nanos / NANOS_PER_MICRO;
}

MetaValue meta_index_number_value(const MetaType *type, gint64 number)
{
    if (!meta_type_is_timestamp(type))
        return type->kind == META_DECIMAL ? (MetaValue){.unscaled = number} : (MetaValue){.integer = number};
    if (type->precision <= 3)
        return (MetaValue){.timestamp = {number, 0}};
    return (MetaValue){.timestamp = {meta_floor_div(number, MICROS_PER_MILLI),
                                     (gint32)meta_floor_mod(number, MICROS_PER_MILLI) * NANOS_PER_MICRO}};
}

MetaValue meta_input_key(MetaInput *input, const MetaType *type)
{
    union {
        gint32 bits;
        float real;
    } narrow;
    switch (type->kind) {
    case META_CHAR:
    case META_VARCHAR:
        return (MetaValue){.bytes = meta_input_sized(input)};
    case META_BOOLEAN:
        return (MetaValue){.integer = meta_input_byte(input) != 0};
    case META_TINYINT:
        return (MetaValue){.integer = meta_input_byte(input)};
    case META_SMALLINT:
        return (MetaValue){.integer = meta_input_number(input, sizeof(gint16))};
    case META_INT:
    case META_DATE:
    case META_TIME:
        return (MetaValue){.integer = meta_input_int(input)};
    case META_FLOAT:
        narrow.bits = (gint32)meta_input_int(input);
        return (MetaValue){.real = narrow.real};
    default: /* a DOUBLE is its bits */
        return meta_index_number_value(type, meta_input_number(input, sizeof(gint64)));
    }
}

MetaIndexKeys meta_index_keys_new(const MetaType *type, MetaSlice bytes)
{
    return (MetaIndexKeys){type, bytes, g_array_new(FALSE, FALSE, sizeof(guint32))};
}

void meta_index_keys_take(MetaIndexKeys *keys, MetaInput *input)
{
    const guint8 *start = input->data;
    meta_input_key(input, keys->type);
    if (meta_input_is_sound(input))
        g_array_append_vals(keys->offsets, &(guint32){start - keys->bytes.data}, 1);
}

static int compare_stored(gconstpointer a, gconstpointer b, gpointer user)
{
    const MetaIndexKeys *keys = user;
    MetaInput left = meta_input_from(keys->bytes, *(const guint32 *)a);
    MetaInput right = meta_input_from(keys->bytes, *(const guint32 *)b);
    MetaValue values[] = {meta_input_key(&left, keys->type), meta_input_key(&right, keys->type)};
    return meta_value_compare(keys->type, &values[0], &values[1]);
}

void meta_index_keys_sort(MetaIndexKeys *keys)
{
    g_array_sort_with_data(keys->offsets, compare_stored, keys);
}

gboolean meta_index_keys_ascend(const MetaIndexKeys *keys)
{
    for (guint i = 1; i < keys->offsets->len; i++)
        if (compare_stored(&g_array_index(keys->offsets, guint32, i - 1),
                           &g_array_index(keys->offsets, guint32, i), (gpointer)keys) >= 0)
            return FALSE;
    return TRUE;
}

MetaValue meta_index_key(const MetaIndexKeys *keys, guint code, MetaInput *after)
{
    MetaInput input = meta_input_from(keys->bytes, g_array_index(keys->offsets, guint32, code));
    MetaValue key = meta_input_key(&input, keys->type);
    if (after != NULL)
        *after = input;
    return key;
}

MetaKeySplit meta_index_keys_split(const MetaIndexKeys *keys, const MetaValue *value)
{
    MetaKeySplit split = {.starts[META_RELATION_COUNT] = keys->offsets->len};
    for (int n = 1; n < META_RELATION_COUNT; n++) {
        guint low = split.starts[n - 1];
        for (guint high = keys->offsets->len; low < high;) {
            guint middle = low + (high - low) / 2;
            MetaValue key = meta_index_key(keys, middle, NULL);
            if (meta_value_relation(keys->type, key, value) < 1U << n)
                low = middle + 1;
            else
                high = middle;
        }
        split.starts[n] = low;
    }
    return split;
}
