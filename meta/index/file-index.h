/* What one bloom filter, bitmap, bit-slice or range index says about a column of a data file. */
#pragma once

#include "meta/base/positions.h"
#include "meta/types/value.h"

typedef struct MetaFileIndex MetaFileIndex;

/* Whether indexes of that name are read, on a column of that type. */
gboolean meta_file_index_is_known(const char *kind, const MetaType *type);

/* For a known kind. Borrows `type`, which is the one that was written. `row_count` is the data file's. */
MetaFileIndex *meta_file_index_parse(const char *kind, const MetaType *type, gint64 row_count, GBytes *bytes,
                                     GError **error);
void meta_file_index_free(MetaFileIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaFileIndex, meta_file_index_free)

/* Both return a new set with at least the matching records; NULL if the index cannot tell. */
MetaPositions *meta_file_index_find(const MetaFileIndex *index, MetaRelations relations, MetaValue value);
MetaPositions *meta_file_index_find_nulls(const MetaFileIndex *index, gboolean are_null);

/* Whether a search for `value`, which may be null but not NaN, finds that record. Not thread-safe. */
gboolean meta_file_index_admits(MetaFileIndex *index, gint64 position, MetaValue value);

/* Writes members into the JSON object that is open; docs/reference/records.md has them. */
gboolean meta_file_index_describe(const MetaFileIndex *index, GString *out, GError **error);
