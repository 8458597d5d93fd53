/* ORC's scalar values, from Arrow's arrays to the form of a column's type. For this folder only. */
#pragma once

#include "meta/data/arrow/columnar.h"
#include "meta/data/arrow/orc-clock.h"
#include "meta/data/formats.h"

/* How the dates and times of a stripe are read. */
typedef struct {
    gboolean legacy_instants;
    gboolean is_proleptic; /* by the word of the file or of the table */
    MetaOrcClock clock;
} MetaOrcReading;

/* One column, or one part of it, in the two views of orc-view.h. */
typedef struct {
    const struct ArrowArray *values;    /* in which a timestamp is its seconds */
    const struct ArrowArray *fractions; /* NULL if the column has no timestamps */
} MetaOrcArrays;

typedef struct {
    const MetaType *type;
    MetaValueForm form;
    MetaOrcKind kind;
    char format;   /* Arrow's letter; 'i' for a date too */
    int precision; /* as meta_check_fit() takes it */
    gboolean is_padded;
} MetaOrcScalar;

/* FALSE if Arrow's `format` is no form of `type`, which stays borrowed. */
gboolean meta_orc_scalar_bind(MetaOrcScalar *scalar, const char *format, MetaOrcKind kind,
                              const MetaType *type);

MetaSlice meta_orc_text(const MetaOrcScalar *scalar, MetaSlice stored);
MetaTimestamp meta_orc_timestamp(const MetaOrcScalar *scalar, MetaOrcReading *reading, MetaOrcArrays arrays,
                                 gint64 row);

/* Sets item `index` of an array of the scalar's form, from a row that is not null. */
static inline void meta_orc_scalar_read(const MetaOrcScalar *scalar, MetaOrcReading *reading,
                                        MetaOrcArrays arrays, gint64 row, void *values, gsize index)
{
    const struct ArrowArray *array = arrays.values;
    if (scalar->form == META_FORM_INTEGERS)
        ((gint64 *)values)[index] = meta_arrow_integer(array, scalar->format, row);
    else if (scalar->form == META_FORM_BYTES)
        ((MetaSlice *)values)[index] = meta_orc_text(scalar, meta_arrow_bytes(array, row));
    else if (scalar->form == META_FORM_TIMESTAMPS)
        ((MetaTimestamp *)values)[index] = meta_orc_timestamp(scalar, reading, arrays, row);
    else if (scalar->form == META_FORM_UNSCALED)
        ((MetaInt128 *)values)[index] =
            meta_value_at(scalar->form, array->buffers[1], array->offset + row).unscaled;
    else if (scalar->format == 'f')
        ((double *)values)[index] = ((const float *)array->buffers[1])[array->offset + row];
    else
        ((double *)values)[index] = ((const double *)array->buffers[1])[array->offset + row];
}

/* Refuses values that Java would read otherwise. */
gboolean meta_orc_values_check(const MetaOrcScalar *scalar, const MetaOrcReading *reading,
                               const MetaField *field, const void *values, gsize count, GError **error);
