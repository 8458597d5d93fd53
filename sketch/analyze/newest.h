/* The newest figures that a snapshot has: the statistics that it names, or an analysis in the store. */
#pragma once

#include "meta/statistics/statistics.h"
#include "meta/table/snapshot.h"

/* Zero it to start. Either can be NULL. */
typedef struct {
    MetaStatistics *stored;
    MetaStatistics *published;
    GError *stored_failure; /* why one that should be there could not be loaded */
    GError *published_failure;
    gboolean is_own;       /* `stored` is this branch's entry, which no other branch's runs can sweep away */
    gboolean has_expired;  /* the snapshot that `stored` describes has expired */
    gboolean has_stranded; /* the branch has entries in the store, and none is of the snapshot's history */
} SketchCandidates;

/* Fails only if the store, or what its entries are held against, cannot be read. */
gboolean sketch_candidates_load(SketchCandidates *candidates, const MetaSnapshot *snapshot, GError **error);
void sketch_candidates_clear(SketchCandidates *candidates);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SketchCandidates, sketch_candidates_clear)

/* Of two analyses of one snapshot and schema the stored one counts, as nothing is left out of it. */
gboolean sketch_published_is_newer(const SketchCandidates *candidates);

typedef enum { SKETCH_FIGURES, SKETCH_SKETCHES } SketchNeed;

/* Sets `*newest` to NULL if there are none. Later figures without sketches do not hide earlier sketches. */
gboolean sketch_newest_load(const MetaSnapshot *snapshot, SketchNeed need, MetaStatistics **newest,
                            GError **error);

/*
 * Whether `snapshot` provably descends from the one that `statistics` describe, whose identity was
 * `analyzed`. Only then does a sequence number mean the same commit in both. It is not worked out, and FALSE,
 * unless `schema` has data evolution.
 */
gboolean sketch_shares_history(const MetaSnapshot *snapshot, const MetaSchema *schema,
                               const MetaStatistics *statistics, MetaHash analyzed, gboolean *shares,
                               GError **error);
