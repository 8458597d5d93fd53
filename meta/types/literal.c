#include "meta/types/literal.h"

#define MAX_DECIMAL_DIGITS 38
#define NANOS_PER_MILLI 1000000
#define NANO_DIGITS 9

#define DATE "(?<year>[+-]?[0-9]{4,7})-(?<month>0[1-9]|1[0-2])-(?<day>[0-3][0-9])"
#define TIME \
    "(?<hour>[01][0-9]|2[0-3]):(?<minute>[0-5][0-9])(:(?<second>[0-5][0-9])(\\.(?<fraction>[0-9]{1,9}))?)?"
#define ZONE "(Z|(?<sign>[+-])(?<zoneHour>[01][0-9]):(?<zoneMinute>[0-5][0-9]))"

/* NULL unless `pattern` matches all of `text`, which the result borrows. */
static GMatchInfo *match(const char *pattern, const char *text)
{
    g_autofree char *whole = g_strconcat("\\A(", pattern, ")\\z", NULL);
    g_autoptr(GRegex) regex = g_regex_new(whole, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) info = NULL;
    return g_regex_match(regex, text, 0, &info) ? g_steal_pointer(&info) : NULL;
}

/* "" for a group that took no part. */
static char *group_text(const GMatchInfo *info, const char *name)
{
    char *text = g_match_info_fetch_named(info, name);
    return text != NULL ? text : g_strdup("");
}

static gint64 group_number(const GMatchInfo *info, const char *name)
{
    g_autofree char *text = group_text(info, name);
    return g_ascii_strtoll(text, NULL, 10);
}

/* Appends the first `count` digits of `fraction`, padded with zeros. FALSE if that loses any but zeros. */
static gboolean append_fraction(MetaInt128 *number, const char *fraction, int count)
{
    for (int i = 0; i < count; i++)
        *number = *number * 10 + (*fraction != '\0' ? *fraction++ - '0' : 0);
    return fraction[strspn(fraction, "0")] == '\0';
}

static gboolean parse_decimal(const char *text, int scale, MetaInt128 *unscaled)
{
    g_autoptr(GMatchInfo) info = match("[+-]?(?=\\.?[0-9])0*(?<whole>[0-9]*)(\\.(?<fraction>[0-9]*))?", text);
    if (info == NULL)
        return FALSE;
    g_autofree char *whole = group_text(info, "whole");
    g_autofree char *fraction = group_text(info, "fraction");
    *unscaled = 0;
    if (strlen(whole) + scale > MAX_DECIMAL_DIGITS || !append_fraction(unscaled, whole, (int)strlen(whole)) ||
        !append_fraction(unscaled, fraction, scale))
        return FALSE;
    *unscaled = *text == '-' ? -*unscaled : *unscaled;
    return TRUE;
}

/* Any of the date, the time and the zone that `pattern` has, as one instant. */
static gboolean parse_instant(const char *pattern, const char *text, MetaTimestamp *instant)
{
    g_autoptr(GMatchInfo) info = match(pattern, text);
    if (info == NULL)
        return FALSE;
    MetaDate date = {group_number(info, "year"), (int)group_number(info, "month"),
                     (int)group_number(info, "day")};
    gint64 days = date.month != 0 ? meta_date_to_days(date) : 0;
    if (date.month != 0 && meta_date_from_days(days).day != date.day)
        return FALSE;

    g_autofree char *sign = group_text(info, "sign");
    g_autofree char *fraction = group_text(info, "fraction");
    gint64 offset = group_number(info, "zoneHour") * 60 + group_number(info, "zoneMinute");
    gint64 minutes =
        group_number(info, "hour") * 60 + group_number(info, "minute") - (*sign == '-' ? -offset : offset);
    MetaInt128 nanos = (MetaInt128)minutes * 60 + group_number(info, "second");
    append_fraction(&nanos, fraction, NANO_DIGITS);
    instant->millis = days * META_MILLIS_PER_DAY + meta_floor_div((gint64)nanos, NANOS_PER_MILLI);
    instant->nanos = (gint32)meta_floor_mod((gint64)nanos, NANOS_PER_MILLI);
    return TRUE;
}

static gboolean parse_base64(char *text, MetaSlice *bytes)
{
    /* GLib's decoder passes over whatever is not base64. */
    g_autoptr(GMatchInfo) info = match("[A-Za-z0-9+/]*={0,2}", text);
    *bytes = meta_slice_of_string(text);
    if (info == NULL || bytes->size % 4 != 0)
        return FALSE;
    if (bytes->size > 0)
        g_base64_decode_inplace(text, &bytes->size);
    return TRUE;
}

/* NULL, or what `text` should have been. */
static const char *parse(const MetaType *type, char *text, MetaValue *value)
{
    MetaTimestamp instant = {0};
    gboolean parsed = FALSE;
    char *end = NULL;
    switch (type->kind) {
    case META_BOOLEAN:
        value->integer = g_ascii_strcasecmp(text, "true") == 0;
        return value->integer || g_ascii_strcasecmp(text, "false") == 0 ? NULL : "true or false";
    case META_FLOAT:
    case META_DOUBLE:
        value->real = meta_real_parse(type, text, &end);
        return end != text && *end == '\0' ? NULL : "a number";
    case META_DECIMAL:
        return parse_decimal(text, type->scale, &value->unscaled)
                   ? NULL
                   : "a plain decimal within the column's scale";
    case META_CHAR:
    case META_VARCHAR:
        value->bytes = meta_slice_of_string(text);
        return NULL;
    case META_BINARY:
    case META_VARBINARY:
        return parse_base64(text, &value->bytes) ? NULL : "base64";
    case META_DATE:
        parsed = parse_instant(DATE, text, &instant);
        value->integer = instant.millis / META_MILLIS_PER_DAY;
        return parsed ? NULL : "a date like 2024-01-31";
    case META_TIME:
        parsed = parse_instant(TIME, text, &instant) && instant.nanos == 0;
        value->integer = instant.millis;
        return parsed ? NULL : "a time like 10:00:05.123";
    case META_TIMESTAMP:
        return parse_instant(DATE "([T ]" TIME ")?", text, &value->timestamp)
                   ? NULL
                   : "a timestamp like 2024-01-31T10:00:05.123";
    case META_TIMESTAMP_LTZ:
        return parse_instant(DATE "([T ]" TIME ")?" ZONE, text, &value->timestamp)
                   ? NULL
                   : "a timestamp with a zone, like 2024-01-31T10:00:05Z or 2024-01-31T18:00+08:00";
    default:
        return g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, &value->integer, NULL)
                   ? NULL
                   : "a 64-bit integer";
    }
}

gboolean meta_literal_parse(const MetaType *type, char *text, MetaValue *value, GError **error)
{
    *value = (MetaValue){0};
    const char *expected = parse(type, text, value);
    return expected == NULL || meta_fail(error, EINVAL, "\"%s\" is not %s", text, expected);
}
