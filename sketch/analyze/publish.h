/* A finished analysis as a statistics file and its sidecar. */
#pragma once

#include "sketch/analyze/previous.h"

/* `fields` (const MetaField *) are the columns to list; the analysis has all of each. */
MetaDraft *sketch_analysis_draft(const SketchAnalysis *analysis, const GPtrArray *fields);

/* A column's entry in `colStats`, from its total. */
MetaColumnStats sketch_analysis_stats(const SketchAnalysis *analysis, const MetaField *field,
                                      const SketchSummary *total);

/* Whether `previous` is a sound entry of the store, and the draft would say nothing else. */
gboolean sketch_draft_is_stored(const MetaDraft *draft, const SketchAnalysis *analysis,
                                const GPtrArray *fields, const SketchPrevious *previous);

/* The same for the statistics that the analyzed snapshot names, with `audience` that of a new commit. */
gboolean sketch_draft_is_published(const MetaDraft *draft, MetaAudience audience,
                                   const SketchAnalysis *analysis, const GPtrArray *fields,
                                   const SketchPrevious *previous);
