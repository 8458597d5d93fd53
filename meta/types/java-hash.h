/* The hashCode() of Paimon's Java objects, where stored data depends on it. */
#pragma once

#include "meta/types/value.h"

/* That of a BinaryString: 32-bit MurmurHash3, but for how it takes the last bytes. */
gint32 meta_java_hash_bytes(MetaSlice bytes);

/* That of a BigDecimal. */
guint32 meta_java_hash_decimal(MetaInt128 unscaled, int scale);

/* That of a BinaryRow of these scalar values. */
gint32 meta_java_hash_row(const MetaType *const *types, const MetaValue *values, guint count);

/* That BinaryRow as manifests store it, which row.h reads. */
GBytes *meta_java_serialize_row(const MetaType *const *types, const MetaValue *values, guint count);

/* Float.floatToIntBits() or Double.doubleToLongBits(), by the type, but a NaN keeps its bits. */
static inline gint64 meta_java_real_bits(const MetaType *type, double real)
{
    union {
        float real;
        gint32 bits;
    } narrow = {(float)real};
    return type->kind == META_FLOAT ? narrow.bits : (MetaValue){.real = real}.integer;
}
