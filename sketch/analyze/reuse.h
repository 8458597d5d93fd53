/*
 * Filling an analysis' cells from stored ones.
 *
 * A column's sequence number means the same commit only within one history. So it counts if the latest
 * snapshot names the earlier statistics, or if the retained commits lead from the analyzed snapshot's files
 * to its own. Otherwise, as after that snapshot's expiry, a column is reused only from the same files.
 */
#pragma once

#include "sketch/analyze/state.h"

typedef enum {
    SKETCH_REUSE_WANTED = 1 << 0, /* the wanted columns, and the row counts */
    SKETCH_REUSE_OTHERS = 1 << 1,
    SKETCH_REUSE_BY_SEQUENCE = 1 << 2, /* the state is provably of this history */
} SketchReuse;

/*
 * Takes each stored cell whose units are all still there with the same fingerprint. Every cell of `state`
 * must have its sketch. If the state shows that a column's writes were undone, takes nothing and returns
 * that column; else NULL.
 */
const MetaField *sketch_analysis_reuse(SketchAnalysis *analysis, const SketchState *state, SketchReuse which);
