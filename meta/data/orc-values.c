#include "meta/data/orc-values.h"

#include "meta/types/cast.h"

/* 1582-10-15. Before it, Java's two calendars differ. */
#define FIRST_GREGORIAN_DAY (-141427)

static gboolean bind_integers(MetaOrcScalar *scalar, const char *format)
{
    if (scalar->type->kind == META_DATE) {
        scalar->format = 'i';
        return g_str_equal(format, "tdD");
    }
    if (g_str_equal(format, "b"))
        return TRUE;
    static const char by_width[] = "csil";
    const char *letter = strlen(format) == 1 ? strchr(by_width, format[0]) : NULL;
    scalar->precision = letter != NULL ? 8 << (letter - by_width) : 0;
    return letter != NULL && scalar->kind == META_ORC_OTHER;
}

/* Java converts between most types, some by way of text. Only what leaves a value as it is gets bound. */
gboolean meta_orc_scalar_bind(MetaOrcScalar *scalar, const char *format, MetaOrcKind kind,
                              const MetaType *type)
{
    *scalar =
        (MetaOrcScalar){type, meta_value_form(type), kind, format[0], format[0] == 'g' ? 64 : 32, FALSE};
    const char *scale = strchr(format, ',');
    switch (scalar->form) {
    case META_FORM_INTEGERS:
        return bind_integers(scalar, format);
    case META_FORM_REALS:
        return g_str_equal(format, "f") || (g_str_equal(format, "g") && type->kind == META_DOUBLE);
    case META_FORM_BYTES:
        scalar->is_padded = type->kind == META_CHAR || (meta_type_is_text(type) && kind == META_ORC_CHAR);
        return g_str_equal(format, "u") || (g_str_equal(format, "z") && !meta_type_is_text(type));
    case META_FORM_UNSCALED:
        if (!g_str_has_prefix(format, "d:") || scale == NULL)
            return FALSE;
        scalar->precision = (int)g_ascii_strtoll(format + strlen("d:"), NULL, 10);
        return g_ascii_strtoll(scale + 1, NULL, 10) == type->scale;
    default:
        return g_str_equal(format, "l") && (kind == META_ORC_TIMESTAMP || kind == META_ORC_INSTANT);
    }
}

/* Java's reader trims a CHAR, which its writer pads, and cuts both kinds to their length. */
MetaSlice meta_orc_text(const MetaOrcScalar *scalar, MetaSlice stored)
{
    gsize characters = 0;
    if (meta_type_is_text(scalar->type) && stored.size > (gsize)scalar->type->precision)
        stored = meta_text_prefix(stored, scalar->type->precision, &characters);
    return scalar->is_padded ? meta_without_padding(stored) : stored;
}

MetaTimestamp meta_orc_timestamp(const MetaOrcScalar *scalar, MetaOrcReading *reading, MetaOrcArrays arrays,
                                 gint64 row)
{
    gint64 nanos = meta_add(meta_arrow_integer(arrays.fractions, 'l', row), -META_ORC_EPOCH * 1000000000);
    MetaTimestamp instant =
        meta_orc_instant(scalar->kind == META_ORC_INSTANT ? META_ORC_EPOCH : reading->clock.local_epoch,
                         meta_arrow_integer(arrays.values, 'l', row), nanos);
    gboolean is_exact = scalar->type->kind == META_TIMESTAMP_LTZ && !reading->legacy_instants;
    return is_exact ? instant : meta_orc_wall_time(&reading->clock, instant);
}

static gboolean check_calendar(const MetaField *field, const void *values, gsize count, GError **error)
{
    gboolean is_date = field->type.kind == META_DATE;
    for (gsize i = 0; i < count && (is_date || meta_type_is_timestamp(&field->type)); i++)
        if ((is_date ? ((const gint64 *)values)[i]
                     : ((const MetaTimestamp *)values)[i].millis / META_MILLIS_PER_DAY) < FIRST_GREGORIAN_DAY)
            return meta_fail(error, ENOTSUP,
                             "the column %s has a date before 1582-10-15 in ORC's proleptic calendar, "
                             "whose conversion is not reproduced",
                             field->name);
    return TRUE;
}

gboolean meta_orc_values_check(const MetaOrcScalar *scalar, const MetaOrcReading *reading,
                               const MetaField *field, const void *values, gsize count, GError **error)
{
    return meta_check_fit(field, scalar->precision, values, count, error) &&
           (!reading->is_proleptic || check_calendar(field, values, count, error));
}
