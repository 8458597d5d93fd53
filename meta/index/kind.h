/* What the kinds of file index have in common. For this folder only. */
#pragma once

#include "meta/index/file-index.h"
#include "meta/index/keys.h"
#include "meta/index/slices.h"

typedef struct MetaIndexKind MetaIndexKind;

/* A kind fills the members that it needs. */
struct MetaFileIndex {
    const MetaIndexKind *kind;
    const MetaType *type;
    gint64 row_count;
    GBytes *bytes;

    MetaPositions *present; /* the records that are not null; NULL if the kind does not tell */
    MetaIndexKeys keys;
    MetaSlices slices;
    MetaSlices negative_slices; /* of the magnitudes of negative numbers */
    MetaInput body;
    gint64 hash_count;
    GHashTable *bitmaps; /* MetaPositions by the code of their key: those that `admits` has read */
};

/*
 * `find` and `admits` get no NaN, and a timestamp only with the digits that an index keeps. `parse` and
 * `describe` return FALSE for a malformed index.
 */
struct MetaIndexKind {
    const char *name;
    gboolean (*takes)(const MetaType *type);
    gboolean (*parse)(MetaFileIndex *index, MetaInput input);
    MetaPositions *(*find)(const MetaFileIndex *index, MetaRelations relations, const MetaValue *value);
    gboolean (*admits)(MetaFileIndex *index, guint32 position, const MetaValue *value);
    gboolean (*describe)(const MetaFileIndex *index, GString *out);
};

extern const MetaIndexKind meta_bloom_filter_index;
extern const MetaIndexKind meta_bitmap_index;
extern const MetaIndexKind meta_bit_slice_index;
extern const MetaIndexKind meta_range_bitmap_index;
