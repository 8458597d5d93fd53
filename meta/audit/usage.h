/* What holds the bytes of a table. */
#pragma once

#include "meta/audit/walk.h"

typedef struct {
    /*
     * "latest", "snapshots", "tag", "branch", "changelogs", "bookkeeping", "nothing", "paimonfs" or "foreign"
     */
    const char *holder;
    const char *name;   /* the latest snapshot's id, or a tag's or a branch's name; else NULL */
    const char *branch; /* NULL for the last four */
    MetaRootSet roots;

    gint64 file_count;
    gint64 file_size;
    gint64 exclusive_size; /* of the files that no other root holds: what letting go of it would free */
} MetaHolding;

typedef struct {
    MetaWalk *walk;
    GArray *holdings; /* MetaHolding, in the order above; they borrow from the walk */
} MetaUsage;

/* Fails if lost or unreadable metadata hides who holds a file. */
gboolean meta_usage_load(MetaUsage *usage, MetaTable *table, GError **error);
void meta_usage_clear(MetaUsage *usage);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MetaUsage, meta_usage_clear)
