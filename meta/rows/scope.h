/*
 * What a Java batch read of a branch is made of. Table options can send it to another snapshot, to some of
 * the files, and to a second branch. A scope reads only snapshots and schemas.
 */
#pragma once

#include "meta/files/condition.h"
#include "meta/rows/scan.h"

/* Immutable. The scans point to what it holds. */
typedef struct {
    MetaSchema *schema;        /* it names the columns of the rows */
    MetaSchema *stored_schema; /* the branch's own latest; NULL for a read that names a snapshot */
    MetaScan scans[2];         /* the branch's own, under `schema`; then perhaps the other branch's */
    guint scan_count;
    MetaHash version; /* of all that decides the rows */
    /* The option, as "key=value", that makes the rows other than the given snapshot's; or NULL. */
    char *redirection;
    /* NULL if engines apply the given snapshot's statistics to this read. Else why they do not. */
    char *statistics_obstacle;

    GPtrArray *snapshots;
    GPtrArray *schemas;
} MetaScope;

/* Whether a stored option can make a plain read return anything but all of the latest snapshot. */
gboolean meta_scope_may_leave_tip(MetaBranch *branch, gboolean *leaves, GError **error);

/* A read that names no snapshot, while `tip` is its branch's latest. ENOTSUP where it is not reproduced. */
MetaScope *meta_scope_latest(MetaSnapshot *tip, GError **error);
/* A read that names this snapshot or tag: its own columns, under the newest options that fit them. */
MetaScope *meta_scope_at(MetaSnapshot *snapshot, GError **error);
void meta_scope_free(MetaScope *scope);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaScope, meta_scope_free)

/* For a branch without a snapshot: ENOTSUP if a read of it returns another branch's rows. */
gboolean meta_scope_check_empty(MetaBranch *branch, GError **error);

/* Makes a condition, which may be NULL, name the columns that `schema` has in the same positions. */
void meta_condition_rebind(MetaCondition *condition, const MetaSchema *schema);
