/* Newest snapshots that are lost. No gap shows them, and their files would pass for orphans. */
#pragma once

#include "meta/audit/walk.h"

/*
 * A GError for each branch that has lost one, which blames the snapshot's path and gives the evidence. Waits
 * for a writer that could be the cause, and is EAGAIN if one was: see meta_walk_repeat().
 */
GPtrArray *meta_walk_find_losses(MetaWalk *walk, GError **error);

/* Fails, blaming the snapshot, if some branch has lost one from between two others. */
gboolean meta_walk_require_no_gap(const MetaWalk *walk, GError **error);
