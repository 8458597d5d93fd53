/* What an earlier run left for this one, in the store or in published statistics. */
#pragma once

#include "sketch/analyze/newest.h"
#include "sketch/analyze/state.h"

/* Zero it to start. */
typedef struct {
    SketchCandidates candidates;
    MetaStatistics *statistics; /* those that `state` is of; without one, the newest that load */
    SketchState *state;         /* verified and with every sketch; NULL if there is none to trust */
    gboolean shares_history;    /* see sketch_shares_history() */
    char *restart_reason;       /* why there is no state; NULL if the table shows no sign of an earlier run */
} SketchPrevious;

/* An earlier run's files that cannot be read are no failure, but a reason to start afresh. */
gboolean sketch_previous_load(SketchPrevious *previous, const MetaSnapshot *snapshot,
                              const MetaSchema *schema, GError **error);
void sketch_previous_clear(SketchPrevious *previous);

/* Whether the earlier statistics have figures for the field. */
gboolean sketch_previous_lists(const SketchPrevious *previous, const MetaField *field);

/* ENODATA for another writer's statistics. Reading the whole state also verifies the rest of the sidecar. */
SketchState *sketch_statistics_state(const MetaStatistics *statistics, SketchStateExtent extent,
                                     GError **error);
