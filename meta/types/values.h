/* A batch of one column's values. */
#pragma once

#include "meta/types/value.h"

/* The most values in a batch: few enough to stay in the processor's cache between passes. */
#define META_BATCH_SIZE 2048

/* The array is the one that matches the member of MetaValue for the column's type. */
typedef struct {
    gsize count; /* of values in the array, none of them null; may be 0 */
    union {
        const void *data;
        const gint64 *integers; /* also BOOLEAN (0 or 1), DATE (days) and TIME (milliseconds) */
        const double *reals;    /* a FLOAT is widened */
        const MetaInt128 *unscaled;
        const MetaTimestamp *timestamps;
        const MetaSlice *bytes;
    };
    /* How many rows have each value, at least 1: for a dictionary or a constant. NULL means one each. */
    const gint64 *repeats;
    gint64 null_count; /* further rows, which are null */
} MetaValues;

typedef enum {
    META_FORM_INTEGERS,
    META_FORM_REALS,
    META_FORM_UNSCALED,
    META_FORM_TIMESTAMPS,
    META_FORM_BYTES
} MetaValueForm;

/* Which array holds values of a type. Those of a nested one are bytes: see nested.h. */
MetaValueForm meta_value_form(const MetaType *type);

/* Item `index` of an array of that kind. */
static inline MetaValue meta_value_at(MetaValueForm form, const void *values, gsize index)
{
    MetaValue value = {.is_null = FALSE};
    if (form <= META_FORM_REALS)
        memcpy(&value.integer, (const gint64 *)values + index, sizeof(gint64));
    else
        memcpy(&value.unscaled, (const MetaSlice *)values + index, sizeof(MetaInt128));
    return value;
}

/* By its first byte, the size of a character as Paimon counts. One that UTF-8 does not allow stands alone. */
extern const guint8 meta_character_sizes[256];

/* The size of one item of that array. */
static inline gsize meta_value_form_width(MetaValueForm form)
{
    return form <= META_FORM_REALS ? sizeof(gint64) : sizeof(MetaInt128);
}
