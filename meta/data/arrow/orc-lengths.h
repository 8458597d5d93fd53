/* Arrow's ORC library allocates what a stored length claims, and crashes if it cannot: they are checked
 * first. */
#pragma once

#include "meta/base/slice.h"

/*
 * Whether `stream` is whole runs in version 1 or 2 of ORC's encoding of unsigned integers, and none of the
 * runs, which have up to 512 values, adds up to more than `limit`, nor all of them to more than `total`.
 */
gboolean meta_orc_lengths_are_within(MetaSlice stream, int version, guint64 limit, guint64 total);
