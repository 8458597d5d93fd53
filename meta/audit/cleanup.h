/* Deleting the files in statistics/ that nothing needs. Any doubt stops it before the first deletion. */
#pragma once

#include "meta/base/progress.h"
#include "meta/table/table.h"

typedef struct {
    GPtrArray *removed; /* MetaDirEntry, each with its path for a name */
    guint kept_count;
} MetaCleanup;

MetaCleanup meta_cleanup_new(void);

/* Spares what is younger than `age`. `table` must have been opened with refresh 0. */
gboolean meta_cleanup_run(MetaCleanup *cleanup, MetaTable *table, GTimeSpan age, gboolean dry_run,
                          MetaProgress *progress, GError **error);
void meta_cleanup_clear(MetaCleanup *cleanup);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MetaCleanup, meta_cleanup_clear)
