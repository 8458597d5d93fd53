/* Whether two snapshots of a branch are of one history. Ids do not say: a fast-forward can splice two. */
#pragma once

#include "meta/table/snapshot.h"

/*
 * Whether the files of `later` are those of `earlier`, changed by the branch's commits between them. FALSE
 * too if some of those have expired or are damaged. Memory does not depend on the number of files.
 */
gboolean meta_snapshot_descends(const MetaSnapshot *later, const MetaSnapshot *earlier, gboolean *descends,
                                GError **error);
