/* Finding the rows that differ between each snapshot of a series and the next, under one schema. */
#pragma once

#include "meta/rows/history/changes.h"
#include "meta/rows/history/record-lives.h"

typedef struct {
    MetaBranch *branch;
    const GPtrArray *snapshots; /* the first is NULL for an empty table */
    MetaSchema *schema;
    gboolean has_condition;
    /* Two parts of the condition, either of which may be NULL. */
    const MetaCondition *required; /* true of every version of a row that ever matches, and of its records */
    const MetaCondition *wanted;   /* true of some record of each version that matches */
    MetaChanges *changes;
} MetaComparison;

/* Opens each data file once. Not for data evolution, postponed buckets or files not sorted by key. */
gboolean meta_compare_timeline(const MetaComparison *comparison, const MetaTimeline *timeline,
                               GError **error);

/* The part of that for one merge unit. `lives` has an item for each of the unit's sources. */
gboolean meta_compare_keys(MetaChanges *changes, const MetaRead *read, const MetaUnit *unit,
                           const MetaRecordLives *lives, GError **error);

/* Works for every table, but plans each snapshot anew and reads each unit that differs twice. */
gboolean meta_compare_plans(const MetaComparison *comparison, GError **error);
