/*
 * Holding the values that were read against what a file's footer or its manifest entry says of them. Many
 * files have no checksums, and none has one for its headers or its footer, so this is what notices damage.
 */
#pragma once

#include "meta/base/error.h"
#include "meta/table/schema.h"
#include "sketch/rows/values.h"

#include <math.h>

/*
 * Bounds are ranks: numbers in the order of the values, which need not tell all values apart. Timestamps rank
 * by their milliseconds, strings and binaries by their first 16 bytes, and -0.0 as 0.0.
 */
#define SKETCH_RANKED_BYTES 16
#define SKETCH_MAX_RANK (((MetaInt128)G_MAXINT64 << 64) | G_MAXUINT64)
#define SKETCH_MIN_RANK (-SKETCH_MAX_RANK - 1)

/* What statistics say of one column. */
typedef struct {
    MetaInt128 min;
    MetaInt128 max;
    gboolean is_tight; /* both bounds are among the values, if there are any */
    gint64 null_count; /* negative if unknown */
    gint64 sum;        /* of integers, or of the sizes of strings; or META_ABSENT */
    double real_sum;   /* or NaN */
} SketchClaim;

#define SKETCH_NO_CLAIM ((SketchClaim){SKETCH_MIN_RANK, SKETCH_MAX_RANK, FALSE, -1, META_ABSENT, NAN})

/* A bound that is null claims nothing. */
void sketch_claim_set_bounds(SketchClaim *claim, const MetaType *type, const MetaValue *min,
                             const MetaValue *max);

/* The same for a footer, whose bounds are tight unless they are strings or binaries. */
void sketch_claim_set_footer_bounds(SketchClaim *claim, const MetaType *type, const MetaValue *min,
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
} SketchSeen;

#define SKETCH_NOTHING_SEEN ((SketchSeen){.min = SKETCH_MAX_RANK, .max = SKETCH_MIN_RANK})

void sketch_seen_widen(SketchSeen *seen, SketchStorage storage, const void *values, gsize count);
void sketch_seen_add_up(SketchSeen *seen, SketchStorage storage, const void *values, gsize count);

/* Beside a NaN, writers leave other values outside their bounds too. */
static inline gboolean sketch_claim_bounds_hold(const SketchClaim *claim, const SketchSeen *seen)
{
    return seen->has_nan || (seen->min >= claim->min && seen->max <= claim->max);
}

/* `source` is "its footer" or the like. */
gboolean sketch_claim_check(const SketchClaim *claim, const SketchSeen *seen, const MetaField *field,
                            const char *source, GError **error);
