/*
 * The hint LATEST. For this folder only, and for snapshots of a MetaLiveView.
 *
 * Java believes the hint unless the snapshot after it exists. So a hint may be one behind, but one that is
 * two behind stops every reader and writer as soon as expiry has taken both those snapshots.
 */
#pragma once

#include "meta/table/snapshot.h"

/* Whether a new hint could be written, and Java's writers could still rewrite it. Tries a scratch file. */
gboolean meta_hint_check_access(const MetaSnapshot *latest, GError **error);

/* Before a commit: brings a hint that no server keeps up to `latest`. Can fail with META_OVERTAKEN. */
gboolean meta_hint_catch_up(const MetaSnapshot *latest, GError **error);

/* Points the hint at the highest snapshot of `model`'s branch. A first hint gets its owner and mode. */
gboolean meta_hint_update(const MetaSnapshot *model, GError **error);

/* Whether `snapshot` has just been rolled back: it is gone, and the hint names an older one that is not. */
gboolean meta_hint_shows_rollback(const MetaSnapshot *snapshot, gboolean *rolled_back, GError **error);
