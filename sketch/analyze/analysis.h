/*
 * One snapshot's statistics in the making. Its units are put in groups, and each group has a cell for each
 * column. Cells are filled from earlier state where fingerprints allow (reuse.h), then by reading (scan.h).
 */
#pragma once

#include "meta/rows/scope.h"
#include "sketch/analyze/fingerprint.h"
#include "sketch/analyze/summary.h"

/* One of `count` shares of the units, numbered from 1. */
typedef struct {
    guint number;
    guint count;
} SketchShard;

#define SKETCH_ALL_UNITS ((SketchShard){1, 1})

typedef struct {
    SketchSummary *summary; /* NULL until something is added */
    guint unit_count;       /* how many of the group's units it covers */
} SketchCell;

typedef struct {
    GPtrArray *units; /* const MetaUnit * */
    gint64 row_count;
    SketchCell *cells; /* by field position */
} SketchGroup;

typedef struct {
    const MetaUnit *unit;
    SketchGroup *group;
    /* NULL if nothing is known of the unit. Else its rows are counted, as are these fields, by position. */
    const gboolean *known;
} SketchWork;

typedef struct {
    /* The figures are filed under it, and describe what a batch read returned while it was the latest. */
    MetaSnapshot *snapshot;
    MetaScope *scope;
    MetaReadPlan *plan;
    SketchFingerprinter *fingerprinter;
    SketchFingerprint *fingerprints; /* by field position, of the whole snapshot */
    gboolean *wanted;                /* by field position: the columns to read; none at first */
    GPtrArray *groups;               /* SketchGroup *, none of them empty */
    GArray *work;                    /* SketchWork for each unit, group by group */
    GPtrArray *known_arrays;         /* owns what the `known` of each SketchWork points to */
} SketchAnalysis;

/* The groups, and the shard's units, follow from the scope alone. */
SketchAnalysis *sketch_analysis_new(MetaSnapshot *snapshot, SketchShard shard, GError **error);
void sketch_analysis_free(SketchAnalysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SketchAnalysis, sketch_analysis_free)

static inline const GPtrArray *sketch_analysis_fields(const SketchAnalysis *analysis)
{
    return analysis->plan->schema->fields;
}

void sketch_cell_add(SketchCell *cell, const SketchSummary *summary);

static inline gboolean sketch_group_has(const SketchGroup *group, const MetaField *field)
{
    return group->cells[field->position].unit_count == group->units->len;
}

/* Whether every group has all of the column. */
gboolean sketch_analysis_has(const SketchAnalysis *analysis, const MetaField *field);

/* The sum of such a column's cells. */
SketchSummary *sketch_analysis_total(const SketchAnalysis *analysis, const MetaField *field);

gint64 sketch_analysis_row_count(const SketchAnalysis *analysis);
