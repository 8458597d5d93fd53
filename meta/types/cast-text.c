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
    MetaInt128 limit = 1;
    for (gint64 i = end - type->precision; i < end; i++, limit *= 10)
        unscaled = unscaled * 10 + digit_at(whole, fraction, i);
    unscaled += digit_at(whole, fraction, end) >= 5;
    *value = (MetaValue){.is_null = unscaled == limit, .unscaled = negative ? -unscaled : unscaled};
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

gboolean meta_cast_text_to_date(MetaSlice text, gint64 *days)
{
    MetaCursor cursor = meta_cursor_of(text);
    gint64 year = 0;
    gint64 month = 0;
    gint64 day = 1;
    if (!take_number(&cursor, FALSE, &year))
        return FALSE;
    *days = year;
    if (meta_cursor_left(&cursor) == 0)
        return year <= G_MAXINT32;
    if (!take(&cursor, '-') || !take_number(&cursor, FALSE, &month) ||
        (take(&cursor, '-') && !take_number(&cursor, FALSE, &day)) ||
        (meta_cursor_left(&cursor) > 0 && !take(&cursor, ' ')) || year > 9999 || month < 1 || month > 12 ||
        day < 1 || day > 31)
        return FALSE;
    *days = meta_date_to_days((MetaDate){year, (int)month, (int)day});
    return meta_date_from_days(*days).day == day;
}
