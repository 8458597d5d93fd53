#include "meta/types/cast-text.h"

#include "meta/avro/cursor.h"

static gboolean take(MetaCursor *cursor, char wanted)
{
    gboolean found = cursor->at < cursor->end && g_ascii_tolower((char)*cursor->at) == wanted;
    cursor->at += found;
    return found;
}

static gboolean take_minus(MetaCursor *cursor)
{
    return !take(cursor, '+') && take(cursor, '-');
}

static MetaSlice take_digits(MetaCursor *cursor)
{
    const guint8 *start = cursor->at;
    while (cursor->at < cursor->end && g_ascii_isdigit(*cursor->at))
        cursor->at++;
    return (MetaSlice){start, cursor->at - start};
}

/* At least one digit, and a value that fits. */
static gboolean take_number(MetaCursor *cursor, gboolean negative, gint64 *value)
{
    MetaSlice digits = take_digits(cursor);
    *value = 0;
    for (gsize i = 0; i < digits.size; i++)
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, negative ? '0' - digits.data[i] : digits.data[i] - '0', value))
            return FALSE;
    return digits.size > 0;
}

/* Digit `index` of the two runs together, which zeros surround. */
static int digit_at(MetaSlice whole, MetaSlice fraction, gint64 index)
{
    if (index < 0 || (gsize)index >= whole.size + fraction.size)
        return 0;
    return ((gsize)index < whole.size ? whole.data[index] : fraction.data[index - whole.size]) - '0';
}

gboolean meta_cast_text_to_decimal(MetaSlice text, const MetaType *type, MetaValue *value)
{
    MetaCursor cursor = meta_cursor_of(text);
    gboolean negative = take_minus(&cursor);
    MetaSlice whole = take_digits(&cursor);
    MetaSlice fraction = take(&cursor, '.') ? take_digits(&cursor) : (MetaSlice){0};
    gint64 exponent = 0;
    if (whole.size + fraction.size == 0 ||
        (take(&cursor, 'e') && !take_number(&cursor, take_minus(&cursor), &exponent)) ||
        exponent != (gint32)exponent || meta_cursor_left(&cursor) > 0)
        return FALSE;

    gint64 end = (gint64)whole.size + exponent + type->scale;
    MetaInt128 unscaled = 0;
    for (gint64 i = end - type->precision; i < end; i++)
        unscaled = unscaled * 10 + digit_at(whole, fraction, i);
    unscaled += digit_at(whole, fraction, end) >= 5;
    *value = (MetaValue){.is_null = unscaled == meta_power_of_ten(type->precision),
                         .unscaled = negative ? -unscaled : unscaled};
    for (gint64 i = 0; i < MIN(end - type->precision, (gint64)(whole.size + fraction.size)); i++)
        value->is_null |= digit_at(whole, fraction, i) != 0;
    return TRUE;
}

gboolean meta_cast_text_to_integer(MetaSlice text, gint64 *value)
{
    MetaCursor cursor = meta_cursor_of(text);
    gboolean negative = take_minus(&cursor);
    *value = 0;
    if (!take(&cursor, '.') && !take_number(&cursor, negative, value))
        return FALSE;
    if (cursor.at[-1] == '.' || take(&cursor, '.'))
        take_digits(&cursor);
    return meta_cursor_left(&cursor) == 0;
}

gboolean meta_cast_text_to_boolean(MetaSlice text, gint64 *value)
{
    static const char *const words[] = {"false", "true", "f", "t", "no", "yes", "n", "y", "0", "1"};
    for (gsize i = 0; i < G_N_ELEMENTS(words); i++) {
        *value = (gint64)(i % 2);
        if (text.size == strlen(words[i]) &&
            g_ascii_strncasecmp((const char *)text.data, words[i], text.size) == 0)
            return TRUE;
    }
    return FALSE;
}

/* Whether it is all digits, with or without a minus. */
static gboolean is_count(MetaSlice text, gint64 *count)
{
    MetaCursor cursor = meta_cursor_of(text);
    return take_number(&cursor, take(&cursor, '-'), count) && meta_cursor_left(&cursor) == 0;
}

gboolean meta_cast_text_to_date(MetaSlice text, gint64 *days)
{
    MetaCursor cursor = meta_cursor_of(text);
    gint64 year = 0;
    gint64 month = 0;
    gint64 day = 1;
    if (is_count(text, days))
        return *days == (gint32)*days;
    if (!take_number(&cursor, FALSE, &year))
        return FALSE;
    if (!take(&cursor, '-') || !take_number(&cursor, FALSE, &month) ||
        (take(&cursor, '-') && !take_number(&cursor, FALSE, &day)) ||
        (meta_cursor_left(&cursor) > 0 && !take(&cursor, ' ')) || year > 9999 || month < 1 || month > 12 ||
        day < 1 || day > 31)
        return FALSE;
    *days = meta_date_to_days((MetaDate){year, (int)month, (int)day});
    return meta_date_from_days(*days).day == day;
}

static void skip_spaces(MetaCursor *cursor)
{
    while (cursor->at < cursor->end && *cursor->at <= ' ')
        cursor->at++;
}

/* C takes more spellings than Java, and no suffix. */
static gboolean is_java_real(const char *text, const char *end)
{
    const char *start = text + (*text == '+' || *text == '-');
    if (g_ascii_isalpha(*start))
        return g_str_equal(start, "NaN") || g_str_equal(start, "Infinity");
    gboolean is_hexadecimal = g_ascii_strncasecmp(start, "0x", 2) == 0;
    return end > text && (!is_hexadecimal || strpbrk(start, "pP") != NULL) &&
           (*end == '\0' || (strchr("fFdD", *end) != NULL && end[1] == '\0'));
}

gboolean meta_cast_text_to_real(MetaSlice text, const MetaType *type, double *value)
{
    MetaCursor cursor = meta_cursor_of(text);
    skip_spaces(&cursor);
    while (cursor.end > cursor.at && cursor.end[-1] <= ' ')
        cursor.end--;
    g_autofree char *trimmed = g_strndup((const char *)cursor.at, meta_cursor_left(&cursor));
    char *end = NULL;
    *value = meta_real_parse(type, trimmed, &end);
    return strlen(trimmed) == meta_cursor_left(&cursor) && is_java_real(trimmed, end);
}

/* Adds up to `count` numbers with colons between them, as hours, minutes and seconds. Returns how many. */
static int take_clock(MetaCursor *cursor, int count, gint64 *millis)
{
    int taken = 0;
    for (gint64 unit = 3600000; taken < count && (taken == 0 || take(cursor, ':')); unit /= 60, taken++) {
        gint64 number = 0;
        skip_spaces(cursor);
        if (!take_number(cursor, FALSE, &number) || number > G_MAXINT32)
            return 0;
        skip_spaces(cursor);
        *millis += number * unit;
    }
    return taken;
}

gboolean meta_cast_text_to_time(MetaSlice text, gint64 *millis)
{
    if (is_count(text, millis))
        return *millis >= 0 && *millis < META_MILLIS_PER_DAY;
    MetaCursor cursor = meta_cursor_of(text);
    *millis = 0;
    int parts = take_clock(&cursor, 3, millis);
    if (parts == 3 && take(&cursor, '.')) {
        MetaSlice none = {0};
        MetaSlice digits = take_digits(&cursor);
        *millis += digit_at(none, digits, 0) * 100 + digit_at(none, digits, 1) * 10 +
                   digit_at(none, digits, 2) + (digit_at(none, digits, 3) >= 5);
        skip_spaces(&cursor);
    }
    /* Java adds an offset, where a reader of ISO 8601 would subtract it. */
    gint64 offset = 0;
    int sign = take(&cursor, '+') ? 1 : take(&cursor, '-') ? -1 : 0;
    if (sign != 0 && take_clock(&cursor, 2, &offset) == 0)
        return FALSE;
    *millis += sign * offset;
    return parts > 0 && meta_cursor_left(&cursor) == 0 && *millis >= 0 && *millis < META_MILLIS_PER_DAY;
}

/* One or two digits after `separator`. */
static gboolean take_field(MetaCursor *cursor, char separator, gint64 *value)
{
    const guint8 *start = cursor->at;
    return cursor->at < cursor->end && *cursor->at++ == (guint8)separator &&
           take_number(cursor, FALSE, value) && cursor->at - start <= 3;
}

/* After a space the seconds are needed, and after a T they are not. */
static gboolean take_time_of_day(MetaCursor *cursor, gint64 *nanos)
{
    char separator = *cursor->at == 'T' ? 'T' : ' ';
    gint64 hour = 0;
    gint64 minute = 0;
    gint64 second = 0;
    if (!take_field(cursor, separator, &hour) || !take_field(cursor, ':', &minute) ||
        ((separator == ' ' || meta_cursor_left(cursor) > 0) && !take_field(cursor, ':', &second)))
        return FALSE;
    MetaSlice fraction = take(cursor, '.') ? take_digits(cursor) : (MetaSlice){0};
    *nanos = (hour * 60 + minute) * 60 + second;
    for (gint64 i = 0; i < 9; i++)
        *nanos = *nanos * 10 + digit_at((MetaSlice){0}, fraction, i);
    return minute < 60 && second < 60 && *nanos <= META_MILLIS_PER_DAY * 1000000 && fraction.size <= 9 &&
           meta_cursor_left(cursor) == 0;
}

gboolean meta_cast_text_to_timestamp(MetaSlice text, const MetaType *type, MetaTimestamp *time)
{
    gint64 count = 0;
    if (is_count(text, &count)) {
        gint64 per_milli = type->precision == 9 ? 1000000 : type->precision == 6 ? 1000 : 1;
        *time = (MetaTimestamp){type->precision == 0 ? (gint64)((guint64)count * 1000)
                                                     : meta_floor_div(count, per_milli),
                                (gint32)(meta_floor_mod(count, per_milli) * (1000000 / per_milli))};
        return type->precision % 3 == 0;
    }
    MetaCursor cursor = meta_cursor_of(text);
    gint64 year = 0;
    gint64 month = 0;
    gint64 day = 0;
    gint64 nanos = 0;
    if (!take_number(&cursor, FALSE, &year) || cursor.at - text.data != 4 ||
        !take_field(&cursor, '-', &month) || !take_field(&cursor, '-', &day) || year < 1 || month < 1 ||
        month > 12 || day < 1 || day > 31 ||
        (meta_cursor_left(&cursor) > 0 && !take_time_of_day(&cursor, &nanos)))
        return FALSE;
    /* Java takes the 31st of a shorter month for its last day. */
    gint64 days = meta_date_to_days((MetaDate){year, (int)month, 1}) - 1 +
                  MIN(day, g_date_get_days_in_month((GDateMonth)month, (GDateYear)year));
    *time = (MetaTimestamp){days * META_MILLIS_PER_DAY + nanos / 1000000, (gint32)(nanos % 1000000)};
    return TRUE;
}
