#include "meta/rows/engines/functions/java-key.h"

#include "meta/types/java-hash.h"
#include "meta/types/nested.h"

#include <math.h>

static guint32 fold_long(guint64 bits)
{
    return (guint32)(bits ^ bits >> 32);
}

static guint32 hash_code(const MetaType *type, const MetaValue *value, MetaHash identity)
{
    switch (type->kind) {
    case META_BOOLEAN:
        return value->integer != 0 ? 1231 : 1237;
    case META_TINYINT:
    case META_SMALLINT:
    case META_INT:
    case META_DATE:
    case META_TIME:
        return (guint32)value->integer;
    case META_BIGINT:
    case META_DOUBLE:
        return fold_long((guint64)value->integer);
    case META_FLOAT:
        return (guint32)meta_java_real_bits(type, value->real);
    case META_DECIMAL:
        return meta_java_hash_decimal(value->unscaled, type->scale);
    case META_CHAR:
    case META_VARCHAR:
        return (guint32)meta_java_hash_bytes(value->bytes);
    case META_TIMESTAMP:
    case META_TIMESTAMP_LTZ:
        return 31 * fold_long((guint64)value->timestamp.millis) + (guint32)value->timestamp.nanos;
    default:
        return (guint32)identity.low;
    }
}

static MetaHash identify(const MetaType *type, const MetaValue *value)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    if (meta_type_has_members(type))
        meta_nested_append_sorted(bytes, type, value->bytes);
    else
        meta_nested_append(bytes, type, value);
    return meta_hash(meta_slice_of_text(bytes));
}

MetaJavaKey meta_java_key(const MetaType *type, const MetaValue *value)
{
    if (value->is_null)
        return (MetaJavaKey){0};
    /* Java has all NaNs equal. */
    MetaValue plain = meta_type_is_real(type) && isnan(value->real) ? (MetaValue){.real = NAN} : *value;
    MetaHash identity = identify(type, &plain);
    return (MetaJavaKey){identity, (gint32)hash_code(type, &plain, identity)};
}

MetaJavaKey meta_java_row_key(const MetaType *const *types, const MetaValue *values, guint count)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    for (guint i = 0; i < count; i++)
        meta_nested_append(bytes, types[i], &values[i]);
    return (MetaJavaKey){meta_hash(meta_slice_of_text(bytes)), meta_java_hash_row(types, values, count)};
}
