/* What a snapshot's live files add up to. After one more commit only the new manifests are read. */
#pragma once

#include "meta/manifest/resolver.h"

typedef struct {
    gint64 file_count;
    gint64 file_size;
    gint64 row_count;
    gint64 small_file_count;
    gint64 last_update;     /* the newest creation time, or META_ABSENT */
    gint64 last_compaction; /* the same among the files that compaction wrote */
    gint64 mergeable_count; /* the small files, but for blob and vector files */
    gint64 mergeable_size;
    gint64 total_buckets; /* the most that any file was written under; 0 where they are not fixed */
} MetaTotals;

#define META_NO_TOTALS ((MetaTotals){.last_update = META_ABSENT, .last_compaction = META_ABSENT})

void meta_totals_add(MetaTotals *sum, const MetaTotals *more);

/* One level of one bucket. */
typedef struct {
    const MetaPartition *partition; /* the resolver's */
    gint32 bucket;
    gint32 level;
    MetaTotals totals;
} MetaLevelTotals;

/* MetaLevelTotals, by partition, bucket and level. `resolver` is for `schema`, with META_RESOLVE_KEEP. */
GArray *meta_snapshot_totals(const MetaSnapshot *snapshot, const MetaSchema *schema, MetaResolver *resolver,
                             GError **error);
