/*
 * Views of an ORC file that Arrow reads without loss.
 *
 * Arrow refuses a timestamp outside the years 1677 to 2262, converts the rest by other rules than Java's, and
 * takes the length of a CHAR for bytes. A view is the file with a second footer appended, in which those
 * types are others that are stored the same way. In every view a CHAR is a string.
 */
#pragma once

#include "meta/data/arrow/orc-layout.h"

typedef enum {
    META_ORC_NANOSECONDS, /* timestamps are as if written in UTC, and must be within Arrow's range */
    META_ORC_SECONDS,     /* timestamps are integers: their stored seconds */
} MetaOrcTimestamps;

MetaFile *meta_orc_view(const MetaOrcLayout *layout, MetaOrcTimestamps timestamps);

/*
 * One stripe alone, in which a map is a list of structs: Arrow aborts on a map with a null key. The
 * timestamps in the given columns keep their fractions but have no stored seconds. With no columns they are
 * their seconds.
 */
MetaFile *meta_orc_view_stripe(const MetaOrcLayout *layout, const MetaOrcStripe *stripe, gint64 rows,
                               const int *fraction_columns, gsize fraction_count);
