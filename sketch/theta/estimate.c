/*
 * Estimates and their bounds. Each distinct value is kept with probability p, so the number of hashes is
 * binomial. Which approximation serves where follows DataSketches, so that both report the same bounds.
 */
#include "meta/base/out.h"
#include "sketch/theta/sketch.h"

#include <math.h>

#define SIGMAS 2.0
/* The weight of a normal distribution beyond SIGMAS, as DataSketches rounds it. */
#define TAIL 0.02275026189041357
/* Above this many hashes, the normal approximation needs no correction. */
#define FEW_HASHES 120
/* Below this estimate, the distribution is summed term by term. */
#define SMALL_ESTIMATE 360.0
#define NEARLY_EXACT (1 - 1e-5)

typedef enum { LOWER = -1, UPPER = 1 } Side;

static double probability(const MetaTheta *sketch)
{
    return (double)sketch->theta / (double)META_THETA_EXACT;
}

double sketch_theta_estimate(const MetaTheta *sketch)
{
    return (double)sketch->count / probability(sketch);
}

/* The size of a set for which `kept` lies `sigmas` from the mean, with a continuity correction. */
static double normal_bound(double kept, double p, double sigmas, Side side)
{
    double size = (kept + 0.5 * side) / p;
    double spread = sigmas * sqrt((1 - p) / p);
    return size + 0.5 * spread * spread + side * (0.5 * spread * sqrt(spread * spread + 4 * size)) +
           0.5 * side;
}

static double poisson_at_most(gsize events, double mean)
{
    double term = exp(-mean);
    double sum = term;
    for (gsize i = 1; i <= events; i++) {
        term *= mean / (double)i;
        sum += term;
    }
    return sum;
}

/* The sigmas that make normal_bound() exact as p tends to 0, where the count is Poisson. */
static double corrected_sigmas(gsize kept, Side side)
{
    double low = 0;
    double high = 2 * FEW_HASHES;
    for (int step = 0; step < 64; step++) {
        double mean = (low + high) / 2;
        if (side == UPPER ? poisson_at_most(kept, mean) > TAIL : poisson_at_most(kept - 1, mean) > 1 - TAIL)
            low = mean;
        else
            high = mean;
    }
    return (side * (low - (double)kept) - 0.5) / sqrt(low);
}

/* The least size of a set of which `kept` or more values are kept with a chance above `chance`. */
static double least_size(gsize kept, double p, double chance)
{
    double term = pow(p, (double)kept);
    double sum = term;
    gsize size = kept;
    for (; sum <= chance; size++) {
        term = term * (1 - p) * (double)size / (double)(size + 1 - kept);
        sum += term;
    }
    return (double)size;
}

static double bound(gsize kept, double p, Side side)
{
    if (kept == 0)
        return side == LOWER ? 0 : ceil(log(TAIL) / log1p(-p));
    if (kept == 1 && side == LOWER)
        return floor(log1p(-TAIL) / log1p(-p));
    if (kept > FEW_HASHES)
        return normal_bound((double)kept, p, SIGMAS, side);
    if (p > NEARLY_EXACT)
        return (double)kept + (side == UPPER);
    if (p < (double)kept / SMALL_ESTIMATE)
        return normal_bound((double)kept, p, corrected_sigmas(kept, side), side);
    return side == LOWER ? least_size(kept, p, TAIL) - 1 : least_size(kept + 1, p, 1 - TAIL);
}

double sketch_theta_lower_bound(const MetaTheta *sketch)
{
    if (probability(sketch) == 1)
        return (double)sketch->count;
    return fmin(sketch_theta_estimate(sketch),
                fmax((double)sketch->count, bound(sketch->count, probability(sketch), LOWER)));
}

double sketch_theta_upper_bound(const MetaTheta *sketch)
{
    if (probability(sketch) == 1)
        return (double)sketch->count;
    return fmax(sketch_theta_estimate(sketch), bound(sketch->count, probability(sketch), UPPER));
}

void sketch_out_estimate(GString *out, const MetaTheta *sketch)
{
    meta_out_double(out, "estimate", sketch_theta_estimate(sketch));
    meta_out_double(out, "lowerBound", sketch_theta_lower_bound(sketch));
    meta_out_double(out, "upperBound", sketch_theta_upper_bound(sketch));
    meta_out_int(out, "retained", (gint64)sketch->count);
}
