#include "sketch/theta/builder.h"

#define FIRST_SLOTS 64
#define STRIDE 16
#define MOST_SLOTS ((gsize)4 * META_THETA_K)

void sketch_builder_init(SketchBuilder *builder, guint64 theta)
{
    *builder =
        (SketchBuilder){.theta = theta, .slots = g_new0(guint64, FIRST_SLOTS), .mask = FIRST_SLOTS - 1};
}

void sketch_builder_clear(SketchBuilder *builder)
{
    g_clear_pointer(&builder->slots, g_free);
}

static inline guint64 *find_slot(const SketchBuilder *builder, guint64 hash)
{
    gsize at = hash & builder->mask;
    while (builder->slots[at] != hash && builder->slots[at] != 0)
        at = (at + 1) & builder->mask;
    return &builder->slots[at];
}

/* Hashes are spread evenly below theta, so dealing them into as many bins leaves little to sort. */
static void sort_evenly_spread(const guint64 *hashes, gsize count, guint64 theta, guint64 *sorted)
{
    guint shift = 0;
    while (theta >> shift > 2 * count)
        shift++;
    g_autofree guint32 *starts = g_new0(guint32, 2 * count + 2);
    for (gsize i = 0; i < count; i++)
        starts[(hashes[i] >> shift) + 1]++;
    for (gsize bin = 1; bin <= 2 * count; bin++)
        starts[bin] += starts[bin - 1];
    for (gsize i = 0; i < count; i++)
        sorted[starts[hashes[i] >> shift]++] = hashes[i];

    for (gsize i = 1; i < count; i++) {
        guint64 hash = sorted[i];
        gsize at = i;
        for (; at > 0 && sorted[at - 1] > hash; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = hash;
    }
}

MetaTheta *sketch_builder_result(const SketchBuilder *builder)
{
    g_autofree guint64 *held = g_new0(guint64, builder->count + 1);
    gsize count = 0;
    for (gsize i = 0; i <= builder->mask; i++) {
        held[count] = builder->slots[i];
        count += builder->slots[i] != 0;
    }
    MetaTheta *sketch = meta_theta_new(count);
    sort_evenly_spread(held, count, builder->theta, sketch->hashes);
    sketch->count = MIN(count, META_THETA_K);
    sketch->theta = count > META_THETA_K ? sketch->hashes[META_THETA_K] : builder->theta;
    return sketch;
}

/* Grows the set, or at its full size drops all but the least hashes. */
static void make_room(SketchBuilder *builder)
{
    g_autoptr(MetaTheta) kept = sketch_builder_result(builder);
    gsize size = MIN(4 * (builder->mask + 1), MOST_SLOTS);
    g_free(builder->slots);
    *builder = (SketchBuilder){kept->theta, g_new0(guint64, size), size - 1, kept->count};
    for (gsize i = 0; i < kept->count; i++)
        *find_slot(builder, kept->hashes[i]) = kept->hashes[i];
}

static inline void insert(SketchBuilder *builder, guint64 hash)
{
    guint64 *slot = find_slot(builder, hash);
    if (G_LIKELY(*slot == hash) || hash >= builder->theta)
        return;
    *slot = hash;
    /* A column with few values looks every row up, so a small set stays sparse enough to hit at once. */
    gsize size = builder->mask + 1;
    if (++builder->count > (size < MOST_SLOTS ? size / 16 : size / 2))
        make_room(builder);
}

/* Hashes have 63 bits, so the sign of a difference is a comparison, and one that SSE2 can do. */
static inline gboolean has_any_below(const guint64 *hashes, guint64 theta)
{
    guint64 signs = 0;
    for (gsize i = 0; i < STRIDE; i++)
        signs |= hashes[i] - theta;
    return (gint64)signs < 0;
}

void sketch_builder_add(SketchBuilder *builder, const guint64 *hashes, gsize count)
{
    /* Soon nearly every hash is dropped, or else every one is in the set: the branches are predictable. */
    guint64 theta = builder->theta;
    for (gsize first = 0; first < count; first += STRIDE) {
        if (first + STRIDE <= count && G_LIKELY(!has_any_below(hashes + first, theta)))
            continue;
        for (gsize i = first; i < MIN(first + STRIDE, count); i++)
            if (hashes[i] < theta)
                insert(builder, hashes[i]);
    }
}
