/* Values of everyday size go through the kernels, and the others through the general formatters. */
#include "sketch/analyze/hashing.h"

#include "meta/base/extremes.h"
#include "sketch/analyze/summary.h"
#include "sketch/theta/murmur.h"

/* The years 0 to 9999, whose dates have ten characters. */
#define FIRST_PLAIN_DAY (-719528)
#define LAST_PLAIN_DAY 2932896

static char *format_rank(char *at, const MetaType *type, MetaInt128 rank)
{
    if (type->kind == META_BOOLEAN)
        return g_stpcpy(at, rank != 0 ? "true" : "false");
    if (type->kind == META_DECIMAL)
        return meta_format_decimal(at, rank, type->scale);
    if (type->kind == META_DATE)
        return meta_format_date(at, (gint64)rank);
    MetaTimestamp time = sketch_timestamp_of_rank(rank);
    if (type->kind == META_TIMESTAMP)
        return meta_format_local_date_time(at, time);
    int digits = meta_timestamp_fraction_digits(time);
    return meta_format_timestamp(at, time, ' ', MAX(digits, 1));
}

/* The bits of the double, with -0.0 as 0.0. */
static guint64 real_word(gint64 rank)
{
    return rank == sketch_real_rank(G_MININT64) ? 0 : (guint64)sketch_real_rank(rank);
}

guint64 sketch_hash_rank(const MetaType *type, MetaInt128 rank)
{
    char text[MAX(META_NUMBER_SIZE, META_TIMESTAMP_SIZE)];
    switch (type->kind) {
    case META_FLOAT:
    case META_DOUBLE:
        return sketch_hash_word(real_word((gint64)rank));
    case META_BOOLEAN:
    case META_DECIMAL:
    case META_DATE:
    case META_TIMESTAMP:
    case META_TIMESTAMP_LTZ:
        return sketch_hash_bytes((MetaSlice){(const guint8 *)text, format_rank(text, type, rank) - text});
    default:
        return sketch_hash_word((guint64)rank);
    }
}

static gboolean all_within(const gint64 *ranks, gsize count, gint64 first, gint64 last)
{
    gint64 min = first;
    gint64 max = last;
    meta_widen_extremes(ranks, count, &min, &max);
    return min == first && max == last;
}

static gboolean hash_decimals(const gint64 *ranks, gsize count, int scale, guint64 *hashes)
{
    if (scale > SKETCH_SHORT_DECIMAL_SCALE ||
        !all_within(ranks, count, 1 - SKETCH_SHORT_DECIMAL_LIMIT, SKETCH_SHORT_DECIMAL_LIMIT - 1))
        return FALSE;
    SketchTexts texts;
    sketch_kernels()->spell_decimals(ranks, count, scale, &texts);
    sketch_kernels()->hash_short_texts(&texts, count, hashes);
    return TRUE;
}

static gboolean hash_timestamps(const gint64 *ranks, gsize count, gboolean zoned, guint64 *hashes)
{
    if (!all_within(ranks, count, FIRST_PLAIN_DAY * SKETCH_MICROS_PER_DAY,
                    (LAST_PLAIN_DAY + 1) * SKETCH_MICROS_PER_DAY - 1))
        return FALSE;
    SketchTexts texts;
    sketch_kernels()->spell_timestamps(ranks, count, zoned, &texts);
    sketch_kernels()->hash_long_texts(&texts, count, hashes);
    return TRUE;
}

static void hash_reals(const gint64 *ranks, gsize count, guint64 *hashes)
{
    guint64 words[SKETCH_CHUNK];
    for (gsize i = 0; i < count; i++)
        words[i] = real_word(ranks[i]);
    sketch_kernels()->hash_words(words, count, hashes);
}

static gboolean hash_together(const MetaType *type, const gint64 *ranks, gsize count, guint64 *hashes)
{
    switch (type->kind) {
    case META_BOOLEAN:
    case META_DATE:
        return FALSE; /* they repeat so much that few get this far */
    case META_DECIMAL:
        return hash_decimals(ranks, count, type->scale, hashes);
    case META_TIMESTAMP:
    case META_TIMESTAMP_LTZ:
        return hash_timestamps(ranks, count, type->kind == META_TIMESTAMP_LTZ, hashes);
    case META_FLOAT:
    case META_DOUBLE:
        hash_reals(ranks, count, hashes);
        return TRUE;
    default:
        sketch_kernels()->hash_words((const guint64 *)ranks, count, hashes);
        return TRUE;
    }
}

void sketch_hash_ranks(const MetaType *type, const gint64 *ranks, gsize count, guint64 *hashes)
{
    if (count > 0 && !hash_together(type, ranks, count, hashes))
        for (gsize i = 0; i < count; i++)
            hashes[i] = sketch_hash_rank(type, ranks[i]);
}
