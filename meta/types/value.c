#include "meta/types/value.h"

#include "meta/base/out.h"
#include "meta/types/nested.h"
#include "meta/types/short-value.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>

static int compare_reals(double a, double b)
{
    if (isnan(a) || isnan(b))
        return (isnan(a) != 0) - (isnan(b) != 0);
    return a != b ? META_ORDER(a, b) : (signbit(b) != 0) - (signbit(a) != 0);
}

int meta_value_compare(const MetaType *type, const MetaValue *a, const MetaValue *b)
{
    if (a->is_null || b->is_null)
        return (b->is_null != 0) - (a->is_null != 0);
    switch (type->kind) {
    case META_FLOAT:
    case META_DOUBLE:
        return compare_reals(a->real, b->real);
    case META_DECIMAL:
        return META_ORDER(a->unscaled, b->unscaled);
    case META_CHAR:
    case META_VARCHAR:
    case META_BINARY:
    case META_VARBINARY:
        return meta_slice_compare(a->bytes, b->bytes);
    case META_TIMESTAMP:
    case META_TIMESTAMP_LTZ:
        return a->timestamp.millis != b->timestamp.millis
                   ? META_ORDER(a->timestamp.millis, b->timestamp.millis)
                   : META_ORDER(a->timestamp.nanos, b->timestamp.nanos);
    default:
        return META_ORDER(a->integer, b->integer);
    }
}

void meta_out_value(GString *out, const char *key, const MetaType *type, const MetaValue *value)
{
    if (key != NULL)
        meta_out_key(out, key);
    if (meta_value_is_short(type, value)) {
        meta_out_key(out, NULL);
        meta_out_advance(out,
                         meta_format_short_value(meta_out_reserve(out, META_SHORT_VALUE_SIZE), type, value));
        return;
    }
    switch (type->kind) {
    case META_CHAR:
    case META_VARCHAR:
        meta_out_text(out, NULL, value->bytes);
        break;
    case META_BINARY:
    case META_VARBINARY:
    case META_GEOMETRY:
        meta_out_base64(out, NULL, value->bytes);
        break;
    case META_VARIANT:
        meta_out_raw(out, NULL, value->bytes);
        break;
    default:
        meta_out_nested(out, type, value->bytes);
    }
}

MetaInt128 meta_unscaled_from_bytes(MetaSlice bytes)
{
    MetaUint128 bits = bytes.data[0] >= 0x80 ? ~(MetaUint128)0 : 0;
    for (gsize i = 0; i < bytes.size; i++)
        bits = bits << 8 | bytes.data[i];
    return (MetaInt128)bits;
}

double meta_real_parse(const MetaType *type, const char *text, char **end)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    double real = type->kind == META_FLOAT ? strtof_l(text, end, plain) : strtod_l(text, end, plain);
    freelocale(plain);
    return real;
}

MetaRelations meta_value_relation(const MetaType *type, MetaValue value, const MetaValue *given)
{
    if (meta_type_is_real(type) && (isnan(value.real) || isnan(given->real)))
        return isnan(value.real) && isnan(given->real) ? META_EQUAL : META_UNORDERED;
    if (type->kind == META_CHAR)
        value.bytes = meta_without_padding(value.bytes);
    int order = meta_type_is_real(type) ? META_ORDER(value.real, given->real)
                                        : meta_value_compare(type, &value, given);
    return order < 0 ? META_BELOW : order > 0 ? META_ABOVE : META_EQUAL;
}
