/* One value of a scalar type. */
#pragma once

#include "meta/base/calendar.h"
#include "meta/base/number.h"
#include "meta/types/type.h"

typedef struct {
    gboolean is_null;
    union {
        gint64 integer; /* also BOOLEAN (0 or 1), DATE (days) and TIME (milliseconds) */
        double real;    /* a FLOAT is widened */
        MetaInt128 unscaled;
        MetaTimestamp timestamp;
        MetaSlice bytes;
    };
} MetaValue;

/* How a column's value can stand to a given one. A null stands in none of these. */
typedef enum {
    META_BELOW = 1 << 0,
    META_EQUAL = 1 << 1,
    META_ABOVE = 1 << 2,
    META_UNORDERED = 1 << 3, /* one of them is NaN */
} MetaRelations;

/* Paimon's order: null first, -0.0 below 0.0, NaN last. */
int meta_value_compare(const MetaType *type, const MetaValue *a, const MetaValue *b);

/* As SQL compares two that are not null: -0.0 equals 0.0, and NaN only itself. `given` has no padding. */
MetaRelations meta_value_relation(const MetaType *type, MetaValue value, const MetaValue *given);

/* As Java narrows a long to an integer type, or to BOOLEAN. */
static inline gint64 meta_wrap_integer(gint64 value, const MetaType *type)
{
    switch (type->kind) {
    case META_BOOLEAN:
        return value != 0;
    case META_TINYINT:
        return (gint8)value;
    case META_SMALLINT:
        return (gint16)value;
    case META_INT:
        return (gint32)value;
    default:
        return value;
    }
}

/* `exponent` is at most 38. */
static inline MetaInt128 meta_power_of_ten(int exponent)
{
    MetaInt128 power = 1;
    while (exponent-- > 0)
        power *= 10;
    return power;
}

/* A CHAR as SQL compares it. */
static inline MetaSlice meta_without_padding(MetaSlice text)
{
    while (text.size > 0 && text.data[text.size - 1] == ' ')
        text.size--;
    return text;
}

/* Writes the value as JSON, in the manner of out.h. */
void meta_out_value(GString *out, const char *key, const MetaType *type, const MetaValue *value);

/* As g_ascii_strtod(), but a FLOAT is rounded once and not by way of a double. */
double meta_real_parse(const MetaType *type, const char *text, char **end);

/* A big-endian two's complement number of 1 to 16 bytes. */
MetaInt128 meta_unscaled_from_bytes(MetaSlice bytes);
