/*
 * Holding the values that were read against what a file's footer or its manifest entry says of them. Many
 * files have no checksums, and none has one for its headers or its footer, so this is what notices damage.
 */
#pragma once

#include "meta/base/error.h"
#include "meta/table/schema.h"
#include "meta/types/values.h"

#include <math.h>

/*
 * Bounds are ranks: numbers in the order of the values, which need not tell all values apart. Timestamps rank
 * by their milliseconds, strings and binaries by their first 16 bytes, and -0.0 as 0.0.
 */
#define META_RANKED_BYTES 16
#define META_MAX_RANK (((MetaInt128)G_MAXINT64 << 64) | G_MAXUINT64)
#define META_MIN_RANK (-META_MAX_RANK - 1)

/* Of a value that is neither null nor NaN. */
MetaInt128 meta_rank_of(const MetaType *type, const MetaValue *value);

/* What statistics say of one column. */
typedef struct {
    MetaInt128 min;
    MetaInt128 max;
    gboolean is_tight; /* both bounds are among the values, if there are any */
    gint64 null_count; /* negative if unknown */
    gint64 sum;        /* of integers, or of the sizes of strings; or META_ABSENT */
    double real_sum;   /* or NaN */
} MetaColumnClaim;

#define META_NO_CLAIM ((MetaColumnClaim){META_MIN_RANK, META_MAX_RANK, FALSE, -1, META_ABSENT, NAN})

/* A bound that is null claims nothing. */
void meta_column_claim_set_bounds(MetaColumnClaim *claim, const MetaType *type, const MetaValue *min,
                                  const MetaValue *max);

/* The same for a footer, whose bounds are tight unless they are strings or binaries. */
void meta_column_claim_set_footer_bounds(MetaColumnClaim *claim, const MetaType *type, const MetaValue *min,
                                         const MetaValue *max);

/* What was read of one column. */
typedef struct {
    MetaInt128 min;
    MetaInt128 max;
    gint64 null_count;
    gint64 sum; /* it wraps around */
    double real_sum;
    double magnitude; /* the sum without signs */
    gint64 real_count;
    gboolean has_nan;
} MetaSeen;

#define META_NOTHING_SEEN ((MetaSeen){.min = META_MAX_RANK, .max = META_MIN_RANK})

void meta_seen_widen(MetaSeen *seen, MetaValueForm storage, const void *values, gsize count);
void meta_seen_add_up(MetaSeen *seen, MetaValueForm storage, const void *values, gsize count);

/* Beside a NaN, writers leave other values outside their bounds too. */
static inline gboolean meta_column_claim_bounds_hold(const MetaColumnClaim *claim, const MetaSeen *seen)
{
    return seen->has_nan || (seen->min >= claim->min && seen->max <= claim->max);
}

/* `source` is "its footer" or the like. */
gboolean meta_column_claim_check_bounds(const MetaColumnClaim *claim, const MetaSeen *seen,
                                        const MetaField *field, const char *source, GError **error);
gboolean meta_column_claim_check(const MetaColumnClaim *claim, const MetaSeen *seen, const MetaField *field,
                                 const char *source, GError **error);
