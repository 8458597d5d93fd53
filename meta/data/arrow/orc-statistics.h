/* What an ORC file's statistics say of one column of a stripe. */
#pragma once

#include "meta/data/arrow/orc-layout.h"
#include "meta/types/value.h"

typedef struct {
    gint64 value_count; /* of rows that are not null; or META_ABSENT */
    /* Which member of the bounds is set. Decimals and timestamps have none here. */
    enum { META_ORC_UNBOUNDED, META_ORC_INTEGERS, META_ORC_REALS, META_ORC_STRINGS } kind;
    MetaValue min; /* null if not given. Strings borrow from the layout */
    MetaValue max;
    gint64 sum;      /* of integers or booleans, or of the sizes of strings or binaries; or META_ABSENT */
    double real_sum; /* or NaN */
} MetaOrcStatistics;

/* `column` is a top-level one. */
MetaOrcStatistics meta_orc_statistics(const MetaOrcLayout *layout, const MetaOrcStripe *stripe, guint64 type);
