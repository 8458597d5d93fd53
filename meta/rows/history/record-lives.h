/* When a read sees each record of a file: the file's life, with its deletion vectors read. */
#pragma once

#include "meta/rows/history/timeline.h"
#include "meta/rows/selection.h"

typedef struct {
    const MetaFileLife *life;
    MetaSelection first; /* the records that are not deleted when the file is first seen */
    GArray *flips;       /* guint64, ascending: a position and a step at which it is deleted or comes back */
} MetaRecordLives;

gboolean meta_record_lives_load(MetaRecordLives *lives, const MetaTimeline *timeline,
                                const MetaDataFile *file, GError **error);
void meta_record_lives_clear(MetaRecordLives *lives);

/* Whether anything happens to any record after snapshot 0. */
gboolean meta_record_lives_change(const MetaRecordLives *lives);

/* Zero it but for `lives` and `position`. */
typedef struct {
    const MetaRecordLives *lives;
    gint64 position;
    gboolean has_started;
    guint next_depth;
    guint next_flip;
    gboolean is_deleted;
    gint32 file_depth;
    gint32 depth;
} MetaRecordLifeIter;

/* The changes of one record's depth, in order. Before the first it is unseen. */
gboolean meta_record_life_next(MetaRecordLifeIter *iter, MetaDepthChange *change);
