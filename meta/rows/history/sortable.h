/* Values as bytes that sort as scalar values do, also when those of several columns follow each other. */
#pragma once

#include "meta/types/value.h"

/* Equal values give equal bytes: every NaN is the same, and the order of a map's entries does not count. */
void meta_sortable_append(GString *out, const MetaType *type, const MetaValue *value);
