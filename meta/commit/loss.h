/*
 * A branch whose newest snapshot is lost. Only a hint or a tag shows that, and a new snapshot with its id
 * would hide the loss of its rows. For a table with refresh 0. Both fail with META_DAMAGED, and blame the
 * snapshot.
 */
#pragma once

#include "meta/table/snapshot.h"

/* Cheap enough for each attempt at a commit. */
gboolean meta_loss_check_hint(MetaBranch *branch, GError **error);

/*
 * Where the hint is gone too, this one reads every tag. Where a server knows the latest snapshot, it is
 * meta_served_check_no_stray().
 */
gboolean meta_loss_check(MetaBranch *branch, GError **error);
