/* The partial results of shards: files in the store, where cleanup collects any that nobody merges. */
#pragma once

#include "sketch/analyze/analysis.h"
#include "sketch/store/store.h"

#define SKETCH_MAX_SHARDS 100000

/* Returns the part's path. It replaces that of an earlier attempt. */
char *sketch_part_write(SketchStore *store, const SketchAnalysis *analysis, SketchShard shard,
                        GError **error);

/* A part from each shard of one snapshot. */
typedef struct {
    MetaBranch *branch;
    const SketchStore *store;
    gint64 snapshot_id;
    guint count;
} SketchParts;

/* `snapshot_id` may be META_ABSENT if the branch has parts of just one. `store` and `branch` are borrowed. */
gboolean sketch_parts_find(SketchParts *parts, const SketchStore *store, MetaBranch *branch,
                           gint64 snapshot_id, GError **error);

/* Fills a new analysis of all units from the parts, whose columns become the wanted ones. */
gboolean sketch_parts_merge(const SketchParts *parts, SketchAnalysis *analysis, GError **error);

/* One that cannot be deleted is left to cleanup. */
void sketch_parts_delete(const SketchParts *parts);
