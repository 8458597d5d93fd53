/* What a file's manifest entry says of its columns. For this folder only. */
#pragma once

#include "sketch/rows/files/claim.h"
#include "sketch/rows/rows.h"

/*
 * A claim for each field of the file's schema, by position. `stored_names` are those of the file's columns,
 * in order. Statistics that cannot be decoded, or that may be those of other columns, claim nothing.
 */
SketchClaim *sketch_entry_claims(const SketchPlan *plan, const MetaDataFile *file,
                                 const GPtrArray *stored_names, GError **error);
