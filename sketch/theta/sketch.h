/* What Theta sketches say of their sets. */
#pragma once

#include "meta/theta/theta.h"

/* The largest serialized sketch that we write. */
#define SKETCH_MAX_OWN_SIZE ((3 + META_THETA_K) * sizeof(guint64))

MetaTheta *sketch_theta_intersection(const MetaTheta *a, const MetaTheta *b);

/* The number of distinct values, and bounds at two standard deviations. */
double sketch_theta_estimate(const MetaTheta *sketch);
double sketch_theta_lower_bound(const MetaTheta *sketch);
double sketch_theta_upper_bound(const MetaTheta *sketch);

/* Those three and the number of hashes, as members of the JSON object that is open. */
void sketch_out_estimate(GString *out, const MetaTheta *sketch);
