/* What a file's manifest entry says of its columns. For this folder only. */
#pragma once

#include "meta/data/claim.h"
#include "meta/files/file-set.h"

/*
 * A claim for each field of the file's schema, by position. `stored_names` are those of the file's columns,
 * in order. Statistics that cannot be decoded, or that may be those of other columns, claim nothing.
 */
MetaColumnClaim *meta_entry_claims(MetaTable *table, const MetaDataFile *file, const GPtrArray *stored_names,
                                   GError **error);
