/* Plain loops, which the compiler vectorizes for the instruction set that SKETCH_TARGET names. */
#include "sketch/theta/kernels.h"

#include "meta/base/number.h"
#include "sketch/theta/murmur.h"

/* Text is put together eight characters to a word, the first one lowest. */
#define ZEROS 0x3030303030303030
#define AT(position, character) ((guint64)(character) << 8 * (position))

static void hash_words(const guint64 *restrict words, gsize count, guint64 *restrict hashes)
{
    for (gsize i = 0; i < count; i++)
        hashes[i] = sketch_hash_word(words[i]);
}

static void hash_short_texts(const SketchTexts *restrict texts, gsize count, guint64 *restrict hashes)
{
    for (gsize i = 0; i < count; i++) {
        SketchMurmur state = sketch_murmur_tail(SKETCH_MURMUR_START, texts->words[0][i], texts->words[1][i]);
        hashes[i] = sketch_murmur_finish(state, texts->sizes[i]);
    }
}

static void hash_long_texts(const SketchTexts *restrict texts, gsize count, guint64 *restrict hashes)
{
    for (gsize i = 0; i < count; i++) {
        SketchMurmur state = sketch_murmur_block(SKETCH_MURMUR_START, texts->words[0][i], texts->words[1][i]);
        state = sketch_murmur_tail(state, texts->words[2][i], texts->words[3][i]);
        hashes[i] = sketch_murmur_finish(state, texts->sizes[i]);
    }
}

/* The digits of a number below 10,000, as the numbers 0 to 9. The products are divisions by 100 and 10. */
static inline guint32 four_digits(guint32 value)
{
    guint32 hundreds = value * 5243 >> 19;
    guint32 pairs = hundreds | (value - 100 * hundreds) << 16;
    guint32 tens = (pairs * 103 >> 10) & 0x000f000f;
    return tens | (pairs - 10 * tens) << 8;
}

static inline guint64 eight_digits(guint32 value)
{
    return four_digits(value / 10000) | (guint64)four_digits(value % 10000) << 32;
}

/* Of a number below 10^8; none for 0. */
static inline guint32 count_digits(gint32 value)
{
    return (value > 0) + (value > 9) + (value > 99) + (value > 999) + (value > 9999) + (value > 99999) +
           (value > 999999) + (value > 9999999);
}

static void spell_decimals(const gint64 *restrict unscaled, gsize count, int scale,
                           SketchTexts *restrict texts)
{
    /* No vector instruction divides 64 bits. */
    guint32 highs[SKETCH_CHUNK];
    guint32 lows[SKETCH_CHUNK];
    for (gsize i = 0; i < count; i++) {
        guint64 magnitude = ABS(unscaled[i]);
        highs[i] = magnitude / 100000000;
        lows[i] = magnitude % 100000000;
    }

    /* Of sixteen digits, those before the point move one place to the front to make room for it. */
    MetaUint128 moving = scale > 0 ? ~(MetaUint128)0 >> 8 * scale : 0;
    MetaUint128 point = scale > 0 ? (MetaUint128)'.' << 8 * (15 - scale) : 0;
    const guint64 moving_words[] = {(guint64)moving, (guint64)(moving >> 64)};
    const guint64 point_words[] = {(guint64)point, (guint64)(point >> 64)};
    const guint32 fewest_digits = scale + 1;
    const guint32 points = scale > 0;
    for (gsize i = 0; i < count; i++) {
        guint64 high = eight_digits(highs[i]) | ZEROS;
        guint64 low = eight_digits(lows[i]) | ZEROS;
        high = (high & moving_words[0]) >> 8 | (low & moving_words[1]) << 56 | point_words[0] |
               (high & ~moving_words[0]);
        low = (low & moving_words[1]) >> 8 | point_words[1] | (low & ~moving_words[1]);

        guint32 digits = count_digits((gint32)(highs[i] != 0 ? highs[i] : lows[i])) + (highs[i] != 0 ? 8 : 0);
        guint64 negative = (guint64)unscaled[i] >> 63;
        guint64 size = MAX(digits, fewest_digits) + points + negative;
        /* The leading zeros are shifted out, but for one that becomes the sign. */
        guint64 shift = (16 - size) * 8 & 63;
        guint64 both_words = -((size + 7) >> 4);
        guint64 first = ((high >> shift | low << (-shift & 63)) & both_words) | (low >> shift & ~both_words);
        texts->words[0][i] = first ^ (-negative & ('0' ^ '-'));
        texts->words[1][i] = low >> shift & both_words;
        texts->sizes[i] = size;
    }
}

/* `value` if `amount` is positive, else 0. A comparison would become a branch, and stop vectorizing. */
static inline guint32 pick(guint32 amount, guint32 value)
{
    return (guint32)((gint32)-amount >> 31) & value;
}

/* meta_date_from_days() in 32 bits and without branches, as the number 20240131. */
static inline guint32 date_number(guint32 days_since_first_march)
{
    guint32 quarter_days = 4 * days_since_first_march + 3;
    guint32 century = quarter_days / 146097;
    guint32 of_century = quarter_days % 146097 | 3;
    guint32 of_year = of_century % 1461 / 4;
    guint32 month = (5 * of_year + 2) / 153;
    guint32 day = of_year - (153 * month + 2) / 5 + 1;
    return (100 * century + of_century / 1461 - 400) * 10000 + (month + 3 + pick(month - 9, 100 - 12)) * 100 +
           day;
}

/* How much of ":05.120300" is printed, given the digits 0512 and 0300. `zoned` is a mask. */
static inline guint32 size_after_minutes(guint32 first, guint32 last, guint32 zoned)
{
    guint32 sql = 5 + pick(first >> 24 | last, 1) + pick(last, 1) + pick(last >> 8, 1) + pick(last >> 16, 1) +
                  pick(last >> 24, 1);
    guint32 local = pick(first | last, 3) + pick(first >> 16 | last, 4) + pick(last >> 8, 3);
    return (sql & zoned) | (local & ~zoned);
}

/* Four characters of `pattern` from position `start`, cut off at `size`. */
static inline guint32 printed(guint32 pattern, guint32 start, guint32 size)
{
    return pattern & (pick(size - start, 0xff) | pick(size - start - 1, 0xff00) |
                      pick(size - start - 2, 0xff0000) | pick(size - start - 3, 0xff000000));
}

#define FOUR(a, b, c, d) ((guint32)(AT(0, a) | AT(1, b) | AT(2, c) | AT(3, d)))
#define JOIN(first, second) ((guint64)(second) << 32 | (first))

/* The low halves of a batch of timestamps in three units, which are enough for their differences. */
typedef struct {
    guint32 days[SKETCH_CHUNK];
    guint32 seconds[SKETCH_CHUNK];
    guint32 micros[SKETCH_CHUNK];
} Times;

/* Inlined twice: events come in order, so a batch mostly has one date, which then is spelled once. */
static inline __attribute__((always_inline)) void spell_times(const Times *restrict times, gsize count,
                                                              gboolean has_one_date, gboolean zoned,
                                                              SketchTexts *restrict texts)
{
    const guint32 separator = zoned ? ' ' : 'T';
    const guint32 zoned_mask = zoned ? G_MAXUINT32 : 0;
    for (gsize i = 0; i < count; i++) {
        guint32 day = times->days[has_one_date ? 0 : i];
        guint32 fraction = times->micros[i] - times->seconds[i] * 1000000;
        guint32 second = times->seconds[i] - day * 86400;
        guint32 date = date_number(day);
        guint32 year = four_digits(date / 10000);
        guint32 month_and_day = four_digits(date % 10000);
        guint32 clock = four_digits(second / 3600 * 100 + second / 60 % 60);
        guint32 first = four_digits(second % 60 * 100 + fraction / 10000);
        guint32 last = four_digits(fraction % 10000);
        guint32 size = size_after_minutes(first, last, zoned_mask);

        /* The digits that are left off are zeros, so only the patterns need cutting. */
        texts->words[0][i] =
            JOIN(year | FOUR('0', '0', '0', '0'), (month_and_day & 0xffff) << 8 | FOUR('-', '0', '0', '-'));
        texts->words[1][i] = JOIN(month_and_day >> 16 | clock << 24 | FOUR('0', '0', separator, '0'),
                                  (clock >> 8 & 0xff) | (clock & 0xffff0000) | FOUR('0', ':', '0', '0'));
        texts->words[2][i] = JOIN((first & 0xffff) << 8 | printed(FOUR(':', '0', '0', '.'), 0, size),
                                  first >> 16 | last << 16 | printed(FOUR('0', '0', '0', '0'), 4, size));
        texts->words[3][i] = last >> 16 | printed(FOUR('0', '0', 0, 0), 8, size);
        texts->sizes[i] = 16 + size;
    }
}

static void spell_timestamps(const gint64 *restrict micros, gsize count, gboolean zoned,
                             SketchTexts *restrict texts)
{
    /* Days count from March of the year -400, which keeps them positive. */
    const gint64 epoch = 865565;
    Times times;
    guint32 other_dates = 0;
    for (gsize i = 0; i < count; i++) {
        guint64 since = micros[i] + epoch * SKETCH_MICROS_PER_DAY;
        times.days[i] = since / SKETCH_MICROS_PER_DAY;
        times.seconds[i] = since / 1000000;
        times.micros[i] = since;
        other_dates |= times.days[i] ^ times.days[0];
    }
    if (other_dates == 0)
        spell_times(&times, count, TRUE, zoned, texts);
    else
        spell_times(&times, count, FALSE, zoned, texts);
}

const SketchKernels G_PASTE(sketch_kernels_, SKETCH_TARGET) = {
    .name = G_STRINGIFY(SKETCH_TARGET),
    .hash_words = hash_words,
    .hash_short_texts = hash_short_texts,
    .hash_long_texts = hash_long_texts,
    .spell_decimals = spell_decimals,
    .spell_timestamps = spell_timestamps,
};
