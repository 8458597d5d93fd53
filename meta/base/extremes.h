/* The least and the greatest of many integers, with the processor's vector instructions. */
#pragma once

#include <glib.h>

/* Lowers `*min` and raises `*max` to take in `values`. */
void meta_widen_extremes(const gint64 *values, gsize count, gint64 *min, gint64 *max);
