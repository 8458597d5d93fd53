/* Committing an ANALYZE snapshot. docs/commits.md says what is guaranteed. */
#pragma once

#include "meta/statistics/draft.h"

#define META_DIRECT_COMMIT_TERMS \
    "give it only if no REST catalog governs the table, and no running writer relies on a catalog's lock"

/* EROFS under the option `ro`. For any command that writes or deletes. */
gboolean meta_table_check_writable(const MetaTable *table, GError **error);

/*
 * The same, and EPERM without `direct_commit`. A directory cannot show whether a catalog governs it, and a
 * snapshot that a REST catalog has not made stops every later write through it.
 */
gboolean meta_commit_check_authority(const MetaTable *table, GError **error);

/* Whether this program can make a successor to `latest`, which may be NULL, given the authority. */
gboolean meta_commit_check_metadata(const MetaSchema *schema, const MetaSnapshot *latest, GError **error);

/*
 * Whether a commit to the branch is allowed and safe; the error gives the reason. Call it before reading
 * data, and not for a dry run: it tries the storage with a scratch file. The commits below check again.
 */
gboolean meta_commit_check(MetaBranch *branch, GError **error);

/*
 * Writes the draft's files and commits them on top of the latest snapshot of the analyzed one's branch.
 * ESTALE if that was rolled back, or the schema changed, since. Success means that `*snapshot_id` was read
 * back, and that the table's cache shows it; cancellation is then too late, and is ignored.
 */
gboolean meta_commit_statistics(const MetaDraft *draft, gint64 *snapshot_id, GError **error);

/*
 * Commits a snapshot without statistics, reading none. If the latest has none already, nothing is written
 * and `*snapshot_id` is META_ABSENT.
 */
gboolean meta_commit_no_statistics(MetaBranch *branch, gint64 *snapshot_id, GError **error);
