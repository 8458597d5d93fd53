/* The ways in which a sieve finds the records that can match. Each takes others out of `wanted`. */
#pragma once

#include "meta/data/pages.h"
#include "meta/files/condition-tests.h"
#include "meta/rows/plan.h"

typedef struct {
    const MetaReadPlan *plan;
    const MetaCondition *condition;
    const MetaDataFile *file;
    MetaDataReader *reader; /* a step leaves it anywhere, with fields that are gone */
    MetaPositions *wanted;
} MetaSifting;

/* By the file's indexes. */
gboolean meta_sift_by_indexes(MetaSifting *sifting, GError **error);

/* By the statistics of row groups and stripes, and by Parquet's page index. */
gboolean meta_sift_by_claims(MetaSifting *sifting, GError **error);

/* By bisection, in a file that is sorted by its primary key. It needs no statistics. */
gboolean meta_sift_by_keys(MetaSifting *sifting, GError **error);

/* The first of `positions` from `position` on; G_MAXINT64 if there is none. */
static inline gint64 meta_positions_next(const MetaPositions *positions, gint64 position)
{
    guint32 found = 0;
    return position <= META_MAX_POSITIONS &&
                   roaring_bitmap_select(
                       positions, position > 0 ? roaring_bitmap_rank(positions, position - 1) : 0, &found)
               ? found
               : G_MAXINT64;
}

static inline gboolean meta_sifting_wants(const MetaSifting *sifting, gint64 first, gint64 end)
{
    return meta_positions_next(sifting->wanted, first) < end;
}

/* The file's own field for `field`; NULL unless the file stores the very values that are read. */
static inline const MetaField *meta_sifting_stored_field(const MetaSifting *sifting, const MetaField *field)
{
    const MetaField *written = meta_data_file_field(sifting->file, field);
    return written != NULL && meta_data_file_partition_position(sifting->file, field) < 0 &&
                   meta_type_keeps_values(&written->type, &field->type)
               ? written
               : NULL;
}
