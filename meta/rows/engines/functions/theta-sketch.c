/* theta_sketch: the union of Theta sketches, as DataSketches for Java stores it. */
#include "meta/rows/engines/functions/function.h"
#include "meta/theta/theta.h"

/* Java's union passes over whatever is too short to hold a hash. */
static MetaTheta *parse(MetaSlice bytes, GError **error)
{
    return bytes.size < 2 * sizeof(guint64) ? meta_theta_new(0) : meta_theta_parse_any(bytes, error);
}

static gboolean add(MetaAggregator *self, MetaValue *total, const MetaValue *input, GError **error)
{
    g_autoptr(MetaTheta) a = parse(total->bytes, error);
    g_autoptr(MetaTheta) b = a != NULL ? parse(input->bytes, error) : NULL;
    if (b == NULL) {
        g_prefix_error(error, "its value, or an earlier one of this key: ");
        return FALSE;
    }
    g_autoptr(MetaTheta) united = meta_theta_union(a, b);
    meta_theta_append_as_java(meta_aggregator_begin(self), united);
    return meta_aggregator_finish(self, total, error);
}

const MetaAggregateFunction meta_function_theta_sketch = {
    .name = "theta_sketch", .prepare = meta_aggregator_expect_bytes, .add = add, .skips_nulls = TRUE};
