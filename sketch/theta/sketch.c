#include "sketch/theta/sketch.h"

static gboolean is_empty(const MetaTheta *sketch)
{
    return sketch->count == 0 && sketch->theta == META_THETA_EXACT;
}

MetaTheta *sketch_theta_intersection(const MetaTheta *a, const MetaTheta *b)
{
    MetaTheta *common = meta_theta_new(MIN(a->count, b->count));
    if (is_empty(a) || is_empty(b))
        return common;
    common->theta = MIN(a->theta, b->theta);
    for (gsize i = 0, j = 0; i < a->count && j < b->count;) {
        guint64 from_a = a->hashes[i];
        guint64 from_b = b->hashes[j];
        if (from_a == from_b)
            common->hashes[common->count++] = from_a;
        i += from_a <= from_b;
        j += from_b <= from_a;
    }
    return common;
}
