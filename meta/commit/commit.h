/* Adding a snapshot to a branch, beside other writers. docs/internals/commits.md has the steps. */
#pragma once

#include "meta/commit/authority.h"
#include "meta/commit/successor.h"

/* Whether this program can make a successor to `latest`, which may be NULL, given the authority. */
gboolean meta_commit_check_metadata(const MetaSchema *schema, const MetaSnapshot *latest, GError **error);

/*
 * Whether a commit to the branch is allowed and safe; the error gives the reason. Call it before reading
 * data, and not for a dry run: it tries the storage and the lock. meta_commit() checks again.
 */
gboolean meta_commit_check(MetaBranch *branch, GError **error);

/* A commit under way. */
typedef struct {
    MetaBranch *branch;            /* of a MetaLiveView */
    gboolean has_exclusive_create; /* the storage is proven to create a file only if it is absent */

    /* Of this attempt. */
    MetaSnapshot *previous;
    MetaSchema *schema;

    GPtrArray *unpublished; /* the paths that were written and that no snapshot can have named */
    guint kept_count;       /* the first so many of those serve the next attempt too */
    MetaShield *shield;     /* raised from when a snapshot may have been seen */
} MetaCommit;

/* What a commit changes. An implementation embeds it first. */
typedef struct MetaChange MetaChange;
struct MetaChange {
    /* Optional: once the commit is known to be allowed. */
    gboolean (*begin)(MetaChange *change, const MetaCommit *commit, GError **error);
    /* At each attempt: writes its files and fills `successor`. A NULL `kind` means nothing to do. */
    gboolean (*prepare)(MetaChange *change, MetaCommit *commit, MetaSuccessor *successor, GError **error);
    /* Optional: the last look before the snapshot appears. */
    gboolean (*confirm)(MetaChange *change, const MetaCommit *commit, GError **error);
};

/* For `prepare`: a file under a name of its own. It is removed again unless a snapshot may name it. */
gboolean meta_commit_write(MetaCommit *commit, const char *path, MetaSlice bytes, GError **error);

/*
 * Success means that `*snapshot_id` is committed, and that the table's cache shows it; cancellation is then
 * too late, and is ignored. It is META_ABSENT if there was nothing to do.
 */
gboolean meta_commit(MetaBranch *branch, MetaChange *change, gint64 *snapshot_id, GError **error);
