/* A sorted run, batch by batch: of each record, only what decides a merge. */
#pragma once

#include "meta/rows/cursor.h"
#include "meta/rows/merge/merge.h"

/* What all runs of a merge share. */
typedef struct {
    const MetaReadPlan *plan;
    const MetaUnit *unit;
    const guint *runs;              /* the run of each source */
    const MetaSelection *undeleted; /* of each source */
    /* The reader's fields: the keys, then the sequence fields, then those whose nulls matter. */
    const MetaField *const *fields;
    guint key_count;
    guint ordering_count; /* of keys and sequence fields */
    guint field_count;
    gboolean prefix_is_key; /* equal prefixes mean equal keys, so keys have no `values` */
} MetaRunShape;

/* The arrays have an item for each record of the batch. */
typedef struct {
    gsize at;
    gsize count;
    guint64 *prefixes; /* where two differ, the keys are in the same order */
    gint64 *rows;      /* in the file */
    gint64 *sequences;
    gint64 *kinds;
    gboolean has_retracts;
    MetaValue **values; /* for each field; beyond `ordering_count`, only `is_null` is set */
    guint source;

    const MetaRunShape *shape;
    guint number;
    guint next_source;
    guint next_group;
    MetaDataReader *reader;
    GPtrArray *stored; /* const MetaField *: what is read from the current file */
    int *places;       /* of each field in `stored`, or -1 */
    GStringChunk *strings;
    guint64 last_prefix;
} MetaRun;

MetaRun *meta_run_new(const MetaRunShape *shape, guint number);
void meta_run_free(MetaRun *run);

/* Loads the next batch, without the records that a deletion vector deletes. `count` is 0 at the end. */
gboolean meta_run_load(MetaRun *run, GError **error);
