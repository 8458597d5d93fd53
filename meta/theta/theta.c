#include "meta/theta/theta.h"

MetaTheta *meta_theta_new(gsize capacity)
{
    MetaTheta *sketch = g_malloc(sizeof *sketch + capacity * sizeof *sketch->hashes);
    sketch->theta = META_THETA_EXACT;
    sketch->count = 0;
    return sketch;
}

static guint64 hash_at(const MetaTheta *sketch, gsize index)
{
    return index < sketch->count ? sketch->hashes[index] : META_THETA_EXACT;
}

MetaTheta *meta_theta_union(const MetaTheta *a, const MetaTheta *b)
{
    MetaTheta *both = meta_theta_new(MIN(a->count + b->count, META_THETA_K));
    both->theta = MIN(a->theta, b->theta);
    for (gsize i = 0, j = 0;;) {
        guint64 from_a = hash_at(a, i);
        guint64 from_b = hash_at(b, j);
        guint64 least = MIN(from_a, from_b);
        if (least >= both->theta || both->count == META_THETA_K) {
            both->theta = MIN(both->theta, least);
            return both;
        }
        both->hashes[both->count++] = least;
        i += from_a == least;
        j += from_b == least;
    }
}
