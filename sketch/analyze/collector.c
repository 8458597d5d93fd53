#include "sketch/analyze/collector.h"

#include "meta/base/extremes.h"
#include "sketch/analyze/hashing.h"
#include "sketch/theta/builder.h"
#include "sketch/theta/murmur.h"

#include <math.h>

#define RECENT_BITS 13
#define RECENT_SIZE ((gsize)1 << RECENT_BITS)
/* Looking for repeats is judged after this many values, and then left off for a multiple of that. */
#define TRIAL_SIZE (2 * RECENT_SIZE)
#define REST_SIZE (32 * TRIAL_SIZE)

struct SketchCollector {
    MetaType type;
    MetaValueForm form;
    SketchSummary *summary;
    SketchBuilder builder;

    gint64 *recent; /* ranks seen lately, each in the one slot that it maps to; made on first use */
    gsize tried;
    gsize missed;
    gsize resting; /* values to let through unchecked */
};

SketchCollector *sketch_collector_new(const MetaType *type, guint64 theta)
{
    SketchCollector *collector = g_new(SketchCollector, 1);
    *collector =
        (SketchCollector){.type = *type, .form = meta_value_form(type), .summary = sketch_summary_new()};
    sketch_builder_init(&collector->builder, theta);
    return collector;
}

SketchSummary *sketch_collector_finish(SketchCollector *collector)
{
    SketchSummary *summary = collector->summary;
    g_free(summary->sketch);
    summary->sketch = sketch_builder_result(&collector->builder);
    sketch_builder_clear(&collector->builder);
    g_free(collector->recent);
    g_free(collector);
    return summary;
}

/* A value seen before can change neither the bounds nor the sketch. Returns how many others there are. */
static gsize drop_repeats(SketchCollector *collector, const gint64 *ranks, gsize count, gint64 *fresh)
{
    if (collector->recent == NULL) {
        collector->recent = g_new0(gint64, RECENT_SIZE);
        collector->recent[0] = 1; /* only here could a 0 be taken for the rank 0 */
    }
    gint64 *recent = collector->recent;
    gsize kept = 0;
    for (gsize i = 0; i < count; i++) {
        gint64 rank = ranks[i];
        gint64 *slot = &recent[(guint64)rank * 0x9e3779b97f4a7c15 >> (64 - RECENT_BITS)];
        fresh[kept] = rank;
        kept += *slot != rank;
        *slot = rank;
    }
    collector->tried += count;
    collector->missed += kept;
    if (collector->tried >= TRIAL_SIZE) {
        collector->resting = collector->missed > collector->tried / 4 * 3 ? REST_SIZE : 0;
        collector->tried = collector->missed = 0;
    }
    return kept;
}

static void widen(SketchSummary *summary, MetaInt128 min, MetaInt128 max)
{
    summary->min = MIN(summary->min, min);
    summary->max = MAX(summary->max, max);
}

static void add_ranks(SketchCollector *collector, const gint64 *ranks, gsize count)
{
    gint64 fresh[SKETCH_CHUNK];
    if (collector->resting >= count) {
        collector->resting -= count;
    } else {
        count = drop_repeats(collector, ranks, count, fresh);
        ranks = fresh;
    }
    if (count == 0)
        return;

    gint64 min = G_MAXINT64;
    gint64 max = G_MININT64;
    meta_widen_extremes(ranks, count, &min, &max);
    widen(collector->summary, min, max);
    guint64 hashes[SKETCH_CHUNK];
    sketch_hash_ranks(&collector->type, ranks, count, hashes);
    sketch_builder_add(&collector->builder, hashes, count);
}

static void add_wide_rank(SketchCollector *collector, MetaInt128 rank)
{
    widen(collector->summary, rank, rank);
    sketch_builder_add(&collector->builder, &(guint64){sketch_hash_rank(&collector->type, rank)}, 1);
}

/* All NaNs become the one without sign or payload. Without a branch, so that it is vectorized. */
static inline gint64 rank_of_real(double value)
{
    gint64 bits;
    memcpy(&bits, &(double){isnan(value) ? NAN : value}, sizeof bits);
    return sketch_real_rank(bits);
}

/* Queues a rank that fits 64 bits, and takes in any other at once. */
static inline void queue_rank(SketchCollector *collector, MetaInt128 rank, gint64 *ranks, gsize *queued)
{
    if (G_LIKELY(rank == (gint64)rank))
        ranks[(*queued)++] = (gint64)rank;
    else
        add_wide_rank(collector, rank);
}

static void add_fixed_width(SketchCollector *collector, const MetaValues *values, gsize first, gsize count)
{
    if (collector->form == META_FORM_INTEGERS) {
        add_ranks(collector, values->integers + first, count);
        return;
    }
    gint64 ranks[SKETCH_CHUNK];
    gsize queued = 0;
    if (collector->form == META_FORM_REALS) {
        for (const double *reals = values->reals + first; queued < count; queued++)
            ranks[queued] = rank_of_real(reals[queued]);
    } else if (collector->form == META_FORM_UNSCALED) {
        for (gsize i = first; i < first + count; i++)
            queue_rank(collector, values->unscaled[i], ranks, &queued);
    } else {
        for (gsize i = first; i < first + count; i++)
            queue_rank(collector, sketch_timestamp_rank(values->timestamps[i]), ranks, &queued);
    }
    add_ranks(collector, ranks, queued);
}

/* By first bytes alone, as Paimon counts, whether or not the text is valid. */
static gsize count_characters(MetaSlice text)
{
    gsize count = 0;
    for (gsize at = 0; at < text.size; at += meta_character_sizes[text.data[at]])
        count++;
    return count;
}

static void add_bytes(SketchCollector *collector, const MetaValues *values, gsize first, gsize count)
{
    SketchSummary *summary = collector->summary;
    gboolean is_text = meta_type_is_text(&collector->type);
    guint64 hashes[SKETCH_CHUNK];
    gsize hashed = 0;
    guint64 total = 0;
    gsize longest = 0;
    for (gsize i = first; i < first + count; i++) {
        MetaSlice value = values->bytes[i];
        gsize length = is_text && !meta_slice_is_ascii(value) ? count_characters(value) : value.size;
        total += values->repeats != NULL ? length * values->repeats[i] : length;
        longest = MAX(longest, length);
        hashes[hashed] = sketch_hash_bytes(value);
        hashed += value.size > 0;
    }
    summary->has_empty |= hashed < count;
    summary->total_length = meta_add(summary->total_length, (gint64)total);
    summary->max_length = MAX(summary->max_length, (gint64)longest);
    sketch_builder_add(&collector->builder, hashes, hashed);
}

void sketch_collector_add(SketchCollector *collector, const MetaValues *values)
{
    SketchSummary *summary = collector->summary;
    gint64 rows = values->repeats != NULL ? 0 : (gint64)values->count;
    for (gsize i = 0; values->repeats != NULL && i < values->count; i++)
        rows = meta_add(rows, values->repeats[i]);
    summary->value_count = meta_add(summary->value_count, rows);
    summary->null_count = meta_add(summary->null_count, values->null_count);

    for (gsize first = 0; first < values->count; first += SKETCH_CHUNK) {
        gsize count = MIN(values->count - first, SKETCH_CHUNK);
        (collector->form == META_FORM_BYTES ? add_bytes : add_fixed_width)(collector, values, first, count);
    }
}
