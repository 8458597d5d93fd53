/* The hash of a fixed-width value, from its rank (see summary.h), as in docs/internals/formats.md. */
#pragma once

#include "meta/types/value.h"
#include "sketch/theta/kernels.h"

/* Any value, one at a time. */
guint64 sketch_hash_rank(const MetaType *type, MetaInt128 rank);

/* The same for up to SKETCH_CHUNK values, and several times faster. */
void sketch_hash_ranks(const MetaType *type, const gint64 *ranks, gsize count, guint64 *hashes);
