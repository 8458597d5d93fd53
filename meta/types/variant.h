/* VARIANT values, from their binary encoding to the JSON of Java's toJson() in UTC. */
#pragma once

#include "meta/types/value.h"

/* Arrays and objects inside each other. Java's JSON parser takes as many. */
#define META_MAX_VARIANT_DEPTH 1000

/*
 * Appends the JSON of a variant in the form in which a file has it. `stored_type` is a ROW of the binaries
 * `metadata` and `value`, and in a shredded variant also of `typed_value`; `stored` is packed by it.
 */
gboolean meta_out_variant(GString *out, const MetaType *stored_type, MetaSlice stored, GError **error);

/* The `stored_type` of a variant that is not shredded. */
extern const MetaType meta_plain_variant;
