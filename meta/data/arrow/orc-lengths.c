#include "meta/data/arrow/orc-lengths.h"

#include "meta/base/number.h"
#include "meta/data/arrow/orc-messages.h"

enum { SHORT_REPEAT, DIRECT, PATCHED_BASE, DELTA };

/* The widths in bits that version 2 has, by their code. */
static const guint8 widths[32] = {1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
                                  17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64};

typedef struct {
    MetaCursor cursor;
    MetaUint128 bits; /* read, and not yet taken */
    guint bit_count;
    MetaUint128 sum; /* in which a negative length is a huge one */
    gboolean is_malformed;
} Run;

/* Highest bit first. */
static guint64 take_bits(Run *run, guint width)
{
    for (; run->bit_count < width; run->bit_count += 8) {
        run->is_malformed |= run->cursor.at == run->cursor.end;
        run->bits = run->bits << 8 | (run->is_malformed ? 0 : *run->cursor.at++);
    }
    run->bit_count -= width;
    return (guint64)(run->bits >> run->bit_count & (((MetaUint128)1 << width) - 1));
}

static guint64 take_varint(Run *run)
{
    guint64 value = 0;
    run->is_malformed |= !read_varint(&run->cursor, &value);
    return value;
}

static void add_version_1(Run *run)
{
    gboolean is_literal = take_bits(run, 1) == 1;
    guint64 count = take_bits(run, 7);
    if (is_literal) {
        for (; count < 128; count++)
            run->sum += take_varint(run);
        return;
    }
    gint64 step = (gint64)(take_bits(run, 8) ^ 0x80) - 0x80;
    guint64 value = take_varint(run);
    for (guint64 i = 0; i < count + 3; i++, value += step)
        run->sum += value;
}

static void add_patched(Run *run, guint width, guint64 count)
{
    guint base_width = 8 * (take_bits(run, 3) + 1);
    guint patch_width = widths[take_bits(run, 5)];
    guint gap_width = take_bits(run, 3) + 1;
    guint64 patch_count = take_bits(run, 5);
    /* The base is the least length, so its sign bit is clear. */
    run->is_malformed |= take_bits(run, 1) == 1 || patch_width + gap_width > 64 || width >= 64;
    run->sum += (MetaUint128)take_bits(run, base_width - 1) * count;
    for (guint64 i = 0; i < count; i++)
        run->sum += take_bits(run, width);
    run->bit_count = 0;
    guint code = 0;
    while (!run->is_malformed && widths[code] < patch_width + gap_width)
        code++;
    for (guint64 i = 0; !run->is_malformed && i < patch_count; i++)
        run->sum += (MetaUint128)(take_bits(run, widths[code]) & G_MAXUINT64 >> (64 - patch_width)) << width;
}

static void add_deltas(Run *run, guint width, guint64 count)
{
    guint64 value = take_varint(run);
    gint64 first_step = 0;
    run->is_malformed |= !meta_cursor_long(&run->cursor, &first_step);
    run->sum += value;
    for (guint64 i = 1; i < count; i++) {
        if (i == 1 || width == 0)
            value += first_step;
        else
            value += first_step < 0 ? -take_bits(run, width) : take_bits(run, width);
        run->sum += value;
    }
}

static void add_version_2(Run *run)
{
    guint64 kind = take_bits(run, 2);
    if (kind == SHORT_REPEAT) {
        guint width = 8 * (take_bits(run, 3) + 1);
        guint64 count = take_bits(run, 3) + 3;
        run->sum = (MetaUint128)take_bits(run, width) * count;
        return;
    }
    guint64 code = take_bits(run, 5);
    guint64 count = take_bits(run, 9) + 1;
    if (kind == PATCHED_BASE)
        add_patched(run, widths[code], count);
    else if (kind == DELTA)
        add_deltas(run, code > 0 ? widths[code] : 0, count);
    else
        for (guint64 i = 0; i < count; i++)
            run->sum += take_bits(run, widths[code]);
}

gboolean meta_orc_lengths_are_within(MetaSlice stream, int version, guint64 limit, guint64 total)
{
    for (MetaCursor cursor = meta_cursor_of(stream); meta_cursor_left(&cursor) > 0;) {
        Run run = {.cursor = cursor};
        (version == 1 ? add_version_1 : add_version_2)(&run);
        if (run.is_malformed || run.sum > MIN(limit, total))
            return FALSE;
        total -= (guint64)run.sum;
        cursor = run.cursor;
    }
    return TRUE;
}
