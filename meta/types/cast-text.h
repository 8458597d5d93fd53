/* Values from text, as Java's casts read them. Each is FALSE for text that it does not accept. */
#pragma once

#include "meta/types/value.h"

/* Rounds half up; a number with too many digits for the type is null. */
gboolean meta_cast_text_to_decimal(MetaSlice text, const MetaType *type, MetaValue *value);

/* Drops a fraction. */
gboolean meta_cast_text_to_integer(MetaSlice text, gint64 *value);

gboolean meta_cast_text_to_boolean(MetaSlice text, gint64 *value);

/* As Java's parseFloat() or parseDouble(), by the type. */
gboolean meta_cast_text_to_real(MetaSlice text, const MetaType *type, double *value);

/* A number of milliseconds, or hour:minute:second.fraction as far as it goes, plus or minus hour:minute. */
gboolean meta_cast_text_to_time(MetaSlice text, gint64 *millis);

/* A number of the type's units, or a date with or without a time. The fraction is not rounded to the type. */
gboolean meta_cast_text_to_timestamp(MetaSlice text, const MetaType *type, MetaTimestamp *time);

/* A day number, or year-month-day with anything after a space ignored. */
gboolean meta_cast_text_to_date(MetaSlice text, gint64 *days);
