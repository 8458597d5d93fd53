#include "meta/data/claim.h"

#include "meta/base/extremes.h"

#include <float.h>

#define SIGN_BIT (G_GUINT64_CONSTANT(1) << 63)
/* From here on UTF-8 has U+FFFD, and the characters that UTF-16 puts in another order. */
#define FIRST_DOUBTFUL_BYTE 0xee

static MetaInt128 rank_of_real(double value)
{
    gint64 bits;
    memcpy(&bits, &value, sizeof bits);
    return bits < 0 ? -(bits & G_MAXINT64) : bits;
}

static inline guint64 first_word(const guint8 *bytes, gsize size)
{
    return size >= sizeof(guint64) ? meta_load_be64(bytes)
                                   : __builtin_bswap64(meta_load_partial(bytes, size));
}

static inline MetaInt128 rank_of_bytes(MetaSlice bytes)
{
    const gsize word = sizeof(guint64);
    guint64 low = bytes.size > word ? first_word(bytes.data + word, bytes.size - word) : 0;
    return (MetaInt128)(gint64)(first_word(bytes.data, bytes.size) ^ SIGN_BIT) * ((MetaInt128)1 << 64) + low;
}

/*
 * A bound of text holds only up to what a writer may have changed. Java turns bytes that are not UTF-8 into
 * U+FFFD and half a surrogate pair into "?", and ORC's C++ library has stopped comparing at a NUL.
 */
static MetaInt128 rank_of_text_bound(MetaSlice text, guint8 filler)
{
    guint8 start[META_RANKED_BYTES] = {0};
    for (gsize i = 0; i < MIN(text.size, sizeof start); i++) {
        if (text.data[i] >= FIRST_DOUBTFUL_BYTE || text.data[i] == '?' || text.data[i] == '\0') {
            memset(start + i, filler, sizeof start - i);
            break;
        }
        start[i] = text.data[i];
    }
    return rank_of_bytes((MetaSlice){start, sizeof start});
}

static MetaInt128 rank_of_bound(const MetaType *type, const MetaValue *bound, gboolean is_upper)
{
    MetaInt128 unknown = is_upper ? META_MAX_RANK : META_MIN_RANK;
    if (bound->is_null)
        return unknown;
    switch (meta_value_form(type)) {
    case META_FORM_INTEGERS:
        return bound->integer;
    case META_FORM_REALS:
        return isnan(bound->real) ? unknown : rank_of_real(bound->real);
    case META_FORM_UNSCALED:
        return bound->unscaled;
    case META_FORM_TIMESTAMPS:
        return bound->timestamp.millis;
    default:
        return meta_type_is_text(type) ? rank_of_text_bound(bound->bytes, is_upper ? G_MAXUINT8 : 0)
                                       : rank_of_bytes(bound->bytes);
    }
}

void meta_column_claim_set_bounds(MetaColumnClaim *claim, const MetaType *type, const MetaValue *min,
                                  const MetaValue *max)
{
    claim->min = rank_of_bound(type, min, FALSE);
    claim->max = rank_of_bound(type, max, TRUE);
}

void meta_column_claim_set_footer_bounds(MetaColumnClaim *claim, const MetaType *type, const MetaValue *min,
                                         const MetaValue *max)
{
    meta_column_claim_set_bounds(claim, type, min, max);
    claim->is_tight = meta_value_form(type) != META_FORM_BYTES && claim->min != META_MIN_RANK &&
                      claim->max != META_MAX_RANK;
}

MetaInt128 meta_rank_of(const MetaType *type, const MetaValue *value)
{
    return meta_type_is_text(type) ? rank_of_bytes(value->bytes) : rank_of_bound(type, value, FALSE);
}

static inline void widen(MetaSeen *seen, MetaInt128 min, MetaInt128 max)
{
    if (G_UNLIKELY(min < seen->min))
        seen->min = min;
    if (G_UNLIKELY(max > seen->max))
        seen->max = max;
}

static void widen_by_integers(MetaSeen *seen, const gint64 *values, gsize count)
{
    gint64 min = G_MAXINT64;
    gint64 max = G_MININT64;
    meta_widen_extremes(values, count, &min, &max);
    widen(seen, min, max);
}

static void widen_by_reals(MetaSeen *seen, const double *values, gsize count)
{
    double min = values[0];
    double max = values[0];
    for (gsize i = 0; i < count; i++) {
        if (G_LIKELY(values[i] >= min && values[i] <= max))
            continue;
        seen->has_nan |= isnan(values[i]) != 0;
        min = MIN(values[i], min);
        max = MAX(values[i], max);
    }
    widen(seen, rank_of_real(min), rank_of_real(max));
}

static void widen_by_timestamps(MetaSeen *seen, const MetaTimestamp *values, gsize count)
{
    gint64 min = G_MAXINT64;
    gint64 max = G_MININT64;
    for (gsize i = 0; i < count; i++) {
        min = MIN(min, values[i].millis);
        max = MAX(max, values[i].millis);
    }
    widen(seen, min, max);
}

static void widen_by_unscaled(MetaSeen *restrict seen, const MetaInt128 *values, gsize count)
{
    for (gsize i = 0; i < count; i++)
        widen(seen, values[i], values[i]);
}

static void widen_by_bytes(MetaSeen *restrict seen, const MetaSlice *values, gsize count)
{
    for (gsize i = 0; i < count; i++) {
        gint64 high = (gint64)(first_word(values[i].data, values[i].size) ^ SIGN_BIT);
        if (high > (gint64)(seen->min >> 64) && high < (gint64)(seen->max >> 64))
            continue;
        MetaInt128 rank = rank_of_bytes(values[i]);
        widen(seen, rank, rank);
    }
}

void meta_seen_widen(MetaSeen *seen, MetaValueForm storage, const void *values, gsize count)
{
    if (count == 0)
        return;
    if (storage == META_FORM_INTEGERS)
        widen_by_integers(seen, values, count);
    else if (storage == META_FORM_REALS)
        widen_by_reals(seen, values, count);
    else if (storage == META_FORM_UNSCALED)
        widen_by_unscaled(seen, values, count);
    else if (storage == META_FORM_TIMESTAMPS)
        widen_by_timestamps(seen, values, count);
    else
        widen_by_bytes(seen, values, count);
}

static void add_up_reals(MetaSeen *restrict seen, const double *values, gsize count)
{
    for (gsize i = 0; i < count; i++) {
        seen->real_sum += values[i];
        seen->magnitude += fabs(values[i]);
    }
    seen->real_count += (gint64)count;
}

void meta_seen_add_up(MetaSeen *seen, MetaValueForm storage, const void *values, gsize count)
{
    guint64 sum = seen->sum;
    for (gsize i = 0; storage == META_FORM_INTEGERS && i < count; i++)
        sum += ((const guint64 *)values)[i];
    for (gsize i = 0; storage == META_FORM_BYTES && i < count; i++)
        sum += ((const MetaSlice *)values)[i].size;
    seen->sum = (gint64)sum;
    if (storage == META_FORM_REALS)
        add_up_reals(seen, values, count);
}

/* A sum of reals depends on their order, but by no more than one rounding for each. */
static gboolean sums_agree(const MetaColumnClaim *claim, const MetaSeen *seen)
{
    if (!isfinite(claim->real_sum))
        return claim->sum == META_ABSENT || claim->sum == seen->sum;
    double tolerance = 2 * DBL_EPSILON * (double)seen->real_count * seen->magnitude;
    return isinf(tolerance) || fabs(claim->real_sum - seen->real_sum) <= tolerance;
}

gboolean meta_column_claim_check_bounds(const MetaColumnClaim *claim, const MetaSeen *seen,
                                        const MetaField *field, const char *source, GError **error)
{
    return meta_column_claim_bounds_hold(claim, seen) ||
           meta_damaged(error, "the column %s has a value %s that %s gives", field->name,
                        seen->min < claim->min ? "below the minimum" : "above the maximum", source);
}

gboolean meta_column_claim_check(const MetaColumnClaim *claim, const MetaSeen *seen, const MetaField *field,
                                 const char *source, GError **error)
{
    if (!meta_column_claim_check_bounds(claim, seen, field, source, error))
        return FALSE;
    if (claim->is_tight && !seen->has_nan && seen->min <= seen->max &&
        (seen->min != claim->min || seen->max != claim->max))
        return meta_damaged(error, "the column %s lacks the %s that %s gives", field->name,
                            seen->min != claim->min ? "minimum" : "maximum", source);
    if (claim->null_count >= 0 && claim->null_count != seen->null_count)
        return meta_damaged(error,
                            "the column %s has %" G_GINT64_FORMAT " nulls, but %s says %" G_GINT64_FORMAT,
                            field->name, seen->null_count, source, claim->null_count);
    return sums_agree(claim, seen) ||
           meta_damaged(error, "the column %s does not add up to the sum that %s gives", field->name, source);
}
