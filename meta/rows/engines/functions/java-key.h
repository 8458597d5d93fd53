/* What Java's equals() and hashCode() make of a value. */
#pragma once

#include "meta/base/hash.h"
#include "meta/types/value.h"

typedef struct {
    MetaHash identity; /* equal for equal values */
    gint32 hash_code;
} MetaJavaKey;

/* The hash code of a binary or a nested value is arbitrary: Java's does not follow from the value alone. */
MetaJavaKey meta_java_key(const MetaType *type, const MetaValue *value);
/* Of a BinaryRow of scalars. */
MetaJavaKey meta_java_row_key(const MetaType *const *types, const MetaValue *values, guint count);
