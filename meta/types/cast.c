/*
 * A value is cast straight from its file's type to the column's present one, by Java's rules. Integers wrap,
 * fractions are dropped, and a real saturates at the limits of INT or BIGINT. A decimal is rounded half up,
 * and is null if it does not fit. A timestamp is rounded down, also to seconds since 1970.
 *
 * Text and binaries are cut to the new length, and CHAR and BINARY padded. Paimon stores values that are
 * longer than their type allows, so even a greater length can cut one.
 */
#include "meta/types/cast.h"

#include "meta/types/cast-nested.h"
#include "meta/types/cast-text.h"
#include "meta/types/values.h"

#include <math.h>

/* A batch of values padded beyond this would not fit the bounds on memory. */
#define MAX_PADDED_LENGTH 4096
#define TEXT_SIZE (MAX(META_NUMBER_SIZE, META_TIMESTAMP_SIZE) + 1)

#define KIND(kind) (1U << (kind))
#define INTEGERS (KIND(META_TINYINT) | KIND(META_SMALLINT) | KIND(META_INT) | KIND(META_BIGINT))
#define REALS (KIND(META_FLOAT) | KIND(META_DOUBLE))
#define NUMBERS (INTEGERS | REALS | KIND(META_DECIMAL))
#define STRINGS (KIND(META_CHAR) | KIND(META_VARCHAR))
#define BINARIES (KIND(META_BINARY) | KIND(META_VARBINARY))
#define CLOCKS (KIND(META_DATE) | KIND(META_TIME) | KIND(META_TIMESTAMP))
/* What can stand for a timestamp, as seconds since 1970. */
#define SECONDS (KIND(META_INT) | KIND(META_BIGINT))

static gboolean is(const MetaType *type, guint kinds)
{
    return (KIND(type->kind) & kinds) != 0;
}

MetaCastKind meta_cast_kind(const MetaType *from, const MetaType *to)
{
    static const struct {
        guint from;
        guint to;
    } reproduced[] = {
        {NUMBERS | KIND(META_BOOLEAN), NUMBERS | STRINGS},
        {INTEGERS, KIND(META_BOOLEAN)},
        {STRINGS, STRINGS | BINARIES | NUMBERS | KIND(META_BOOLEAN) | CLOCKS},
        {BINARIES, BINARIES},
        {CLOCKS, STRINGS},
        {CLOCKS | SECONDS, KIND(META_TIMESTAMP)},
        {KIND(META_TIMESTAMP), CLOCKS | SECONDS},
        {KIND(META_TIMESTAMP_LTZ), KIND(META_TIMESTAMP_LTZ) | SECONDS},
    };
    if (!meta_type_is_scalar(from) || !meta_type_is_scalar(to))
        return meta_cast_nested_kind(from, to);
    if (meta_type_keeps_values(from, to))
        return META_CAST_NONE;
    if (is(to, KIND(META_CHAR) | KIND(META_BINARY)) && to->precision > MAX_PADDED_LENGTH)
        return META_CAST_UNKNOWN;
    for (gsize i = 0; i < G_N_ELEMENTS(reproduced); i++)
        if (is(from, reproduced[i].from) && is(to, reproduced[i].to))
            return META_CAST_CONVERT;
    return from->kind == META_TIMESTAMP_LTZ || to->kind == META_TIMESTAMP_LTZ ? META_CAST_ZONED
                                                                              : META_CAST_UNKNOWN;
}

MetaSlice meta_text_prefix(MetaSlice text, gsize limit, gsize *characters)
{
    gsize size = 0;
    for (*characters = 0; size < text.size && *characters < limit; ++*characters)
        size += meta_character_sizes[text.data[size]];
    return (MetaSlice){text.data, MIN(size, text.size)};
}

static char *format_clock(char *at, const MetaType *type, const MetaValue *value)
{
    if (type->kind == META_DATE)
        return meta_format_date(at, value->integer);
    MetaTimestamp time = type->kind == META_TIME ? (MetaTimestamp){value->integer, 0} : value->timestamp;
    int digits = meta_timestamp_fraction_digits(time);
    if (type->kind == META_TIME)
        return meta_format_time(at, time, MIN(MAX(digits, 1), type->precision));
    return meta_format_timestamp(at, time, ' ', MAX(digits, type->precision));
}

/* The value as Java prints it. What is not text already goes into `buffer`, with a NUL after it. */
static MetaSlice as_text(const MetaType *type, const MetaValue *value, char buffer[TEXT_SIZE])
{
    char *end = buffer;
    if (is(type, STRINGS | BINARIES))
        return value->bytes;
    if (type->kind == META_BOOLEAN)
        end = stpcpy(buffer, value->integer != 0 ? "true" : "false");
    else if (is(type, INTEGERS))
        end = meta_format_int(buffer, value->integer);
    else if (is(type, REALS))
        end = meta_format_real(buffer, value->real,
                               type->kind == META_FLOAT ? META_REAL_FLOAT : META_REAL_DOUBLE, META_REAL_JAVA);
    else if (type->kind == META_DECIMAL)
        end = meta_format_decimal(buffer, value->unscaled, type->scale);
    else
        end = format_clock(buffer, type, value);
    *end = '\0';
    return (MetaSlice){(const guint8 *)buffer, end - buffer};
}

static gboolean to_bytes(const MetaType *from, const MetaType *to, MetaValue *value, GStringChunk *strings)
{
    char buffer[MAX_PADDED_LENGTH * 4 + 1];
    MetaSlice text = as_text(from, value, buffer);
    /* Java keeps only four digits of a year, and no sign. */
    if (is(from, CLOCKS) && !g_ascii_isdigit(text.data[0]))
        return FALSE;
    gsize length = MIN(text.size, (gsize)to->precision);
    gboolean counts_characters = to->kind == META_CHAR || (to->kind == META_VARCHAR && length < text.size);
    text =
        counts_characters ? meta_text_prefix(text, to->precision, &length) : (MetaSlice){text.data, length};
    gsize padding = is(to, KIND(META_CHAR) | KIND(META_BINARY)) ? to->precision - length : 0;
    if (padding > 0) {
        memmove(buffer, text.data, text.size);
        memset(buffer + text.size, to->kind == META_CHAR ? ' ' : 0, padding);
        text = (MetaSlice){(const guint8 *)buffer, text.size + padding};
    }
    value->bytes.size = text.size;
    if (text.data == (const guint8 *)buffer)
        value->bytes.data = (const guint8 *)g_string_chunk_insert_len(strings, buffer, (gssize)text.size);
    return TRUE;
}

/* Java goes by way of an int for every type but BIGINT. */
static gint64 saturate(double value, const MetaType *type)
{
    gint64 highest = type->kind == META_BIGINT ? G_MAXINT64 : G_MAXINT32;
    if (isnan(value))
        return 0;
    if (fabs(value) >= (double)highest + 1)
        return value > 0 ? highest : -highest - 1;
    return (gint64)value;
}

static gboolean to_integer(const MetaType *from, const MetaType *to, MetaValue *value)
{
    gint64 integer = value->integer;
    if (is(from, STRINGS)) {
        if (to->kind == META_BOOLEAN)
            return meta_cast_text_to_boolean(value->bytes, &value->integer);
        if (!meta_cast_text_to_integer(value->bytes, &integer) || meta_wrap_integer(integer, to) != integer)
            return FALSE;
    } else if (is(from, REALS)) {
        integer = saturate(value->real, to);
    } else if (from->kind == META_DECIMAL) {
        integer = (gint64)(value->unscaled / meta_power_of_ten(from->scale));
    } else if (meta_type_is_timestamp(from)) {
        integer = meta_floor_div(value->timestamp.millis, 1000);
    }
    value->integer = meta_wrap_integer(integer, to);
    return TRUE;
}

static void to_real(const MetaType *from, const MetaType *to, MetaValue *value)
{
    char buffer[TEXT_SIZE];
    if (from->kind == META_DECIMAL && meta_type_is_compact(from))
        value->real = (double)value->unscaled / (double)meta_power_of_ten(from->scale);
    else if (from->kind == META_DECIMAL)
        value->real = g_ascii_strtod((const char *)as_text(from, value, buffer).data, NULL);
    else if (!is(from, REALS))
        value->real = to->kind == META_FLOAT ? (double)(float)value->integer : (double)value->integer;
    if (to->kind == META_FLOAT)
        value->real = (float)value->real;
}

static gboolean to_decimal(const MetaType *from, const MetaType *to, MetaValue *value)
{
    MetaType printed = *from;
    if (from->kind == META_BOOLEAN)
        printed.kind = META_INT;
    if (from->kind == META_FLOAT)
        printed.kind = META_DOUBLE;
    char buffer[TEXT_SIZE];
    return meta_cast_text_to_decimal(as_text(&printed, value, buffer), to, value);
}

static void to_timestamp(const MetaType *from, const MetaType *to, MetaValue *value)
{
    MetaTimestamp *time = &value->timestamp;
    if (from->kind == META_DATE) {
        *time = (MetaTimestamp){(gint32)value->integer * META_MILLIS_PER_DAY, 0};
    } else if (from->kind == META_TIME) {
        *time = (MetaTimestamp){value->integer, 0};
    } else if (is(from, SECONDS)) {
        *time = (MetaTimestamp){(gint64)((guint64)value->integer * 1000), 0};
    } else if (to->precision <= 3) {
        gint64 excess = meta_floor_mod(time->millis, (gint64)meta_power_of_ten(3 - to->precision));
        *time = (MetaTimestamp){meta_add(time->millis, -excess), 0};
    } else {
        time->nanos -= time->nanos % (gint32)meta_power_of_ten(9 - to->precision);
    }
}

static gboolean parse(const MetaType *from, const MetaType *to, MetaValue *value)
{
    if (is(to, REALS))
        return meta_cast_text_to_real(value->bytes, to, &value->real);
    if (to->kind == META_DATE)
        return meta_cast_text_to_date(value->bytes, &value->integer);
    if (to->kind == META_TIME)
        return meta_cast_text_to_time(value->bytes, &value->integer);
    if (!meta_cast_text_to_timestamp(value->bytes, to, &value->timestamp))
        return FALSE;
    to_timestamp(from, to, value);
    return TRUE;
}

static gboolean convert(const MetaType *from, const MetaType *to, MetaValue *value, GStringChunk *strings)
{
    if (is(to, STRINGS | BINARIES))
        return to_bytes(from, to, value, strings);
    if (is(to, INTEGERS | KIND(META_BOOLEAN)))
        return to_integer(from, to, value);
    if (to->kind == META_DECIMAL)
        return to_decimal(from, to, value);
    if (is(from, STRINGS))
        return parse(from, to, value);
    if (is(to, REALS))
        to_real(from, to, value);
    else if (to->kind == META_DATE)
        value->integer = (gint32)meta_floor_div(value->timestamp.millis, META_MILLIS_PER_DAY);
    else if (to->kind == META_TIME)
        value->integer = meta_floor_mod(value->timestamp.millis, META_MILLIS_PER_DAY);
    else
        to_timestamp(from, to, value);
    return TRUE;
}

gboolean meta_cast(const MetaType *from, const MetaType *to, MetaValue *value, GStringChunk *strings,
                   GError **error)
{
    if (!meta_type_is_scalar(from))
        return meta_cast_nested(from, to, value, strings, error);
    MetaValue stored = *value;
    if (convert(from, to, value, strings))
        return TRUE;
    char buffer[TEXT_SIZE];
    gsize length = 0;
    g_autofree char *start =
        meta_slice_dup(meta_text_prefix(as_text(from, &stored, buffer), TEXT_SIZE, &length));
    g_autofree char *shown = g_strescape(start, NULL);
    return meta_fail(error, EINVAL, "\"%s\" cannot be cast to the type that the column has now", shown);
}
