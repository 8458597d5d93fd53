/*
 * Every data file that a series of snapshots has, with when a batch read sees it and under which deletion
 * vector. The snapshots are numbered from 0, and step n leads from snapshot n - 1 to snapshot n.
 */
#pragma once

#include "meta/files/condition.h"
#include "meta/rows/plan.h"

/* The depth of a file or a record that a read does not see. */
#define META_UNSEEN (-1)

typedef struct {
    guint32 step;
    gint32 depth; /* from then on: as in a MetaSource, or META_UNSEEN */
} MetaDepthChange;

typedef struct {
    guint32 step;
    MetaDeletionRef ref; /* from then on; without a path for none */
} MetaVectorChange;

/* Before its first changes, a file is unseen and has no vector. */
typedef struct {
    GArray *depths;  /* MetaDepthChange */
    GArray *vectors; /* MetaVectorChange, which may be to an equal vector in another place */
    gboolean may_match;
} MetaFileLife;

typedef struct {
    MetaBranch *branch;
    MetaFileSet *files;
    GArray *lives;              /* MetaFileLife, by the files' `order` */
    gboolean keys_keep_buckets; /* all files are of one fixed number of buckets */
} MetaTimeline;

/*
 * `snapshots` are any of `branch`, and the first may be NULL for an empty table. A file is left out if
 * `required` is true of none of its records, and may not match if `wanted` is. Either may be NULL.
 */
MetaTimeline *meta_timeline_load(MetaBranch *branch, const GPtrArray *snapshots, MetaSchema *schema,
                                 const MetaCondition *required, const MetaCondition *wanted, GError **error);
void meta_timeline_free(MetaTimeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaTimeline, meta_timeline_free)

static inline const MetaFileLife *meta_timeline_life(const MetaTimeline *timeline, const MetaDataFile *file)
{
    return &g_array_index(timeline->lives, MetaFileLife, file->order);
}
