/* Values from text, as Java's casts read them. Each is FALSE for text that it does not accept. */
#pragma once

#include "meta/types/value.h"

/* Rounds half up; a number with too many digits for the type is null. */
gboolean meta_cast_text_to_decimal(MetaSlice text, const MetaType *type, MetaValue *value);

/* Drops a fraction. */
gboolean meta_cast_text_to_integer(MetaSlice text, gint64 *value);

gboolean meta_cast_text_to_boolean(MetaSlice text, gint64 *value);

/* A day number, or year-month-day with anything after a space ignored. */
gboolean meta_cast_text_to_date(MetaSlice text, gint64 *days);
