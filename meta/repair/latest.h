/* A branch's latest snapshot, while the commit that mends it is worked out. For this folder only. */
#pragma once

#include "meta/repair/amendment.h"
#include "meta/repair/vectors.h"
#include "meta/rows/rules.h"

/* A bucket that a finding concerns, as it will be after the commit. */
typedef struct {
    MetaBucketId id;
    GPtrArray *live;     /* MetaEntry */
    GHashTable *vectors; /* NULL while its deletion vectors stay as they are */
    gboolean needs_hash_index;
    gboolean has_other_files; /* than before, so indexes of its columns no longer hold */
} MetaLatestBucket;

typedef struct {
    MetaMender *mender;
    MetaPlan *plan;
    MetaSnapshot *snapshot;
    MetaBranch *branch;
    MetaSchema *schema; /* the branch's latest */
    MetaReadRules rules;
    MetaAmendment *amendment;
    GPtrArray *buckets;     /* MetaLatestBucket */
    GHashTable *by_id;      /* the same, by MetaBucketId */
    GHashTable *lost;       /* by file name, the MetaFinding of each lost file */
    GHashTable *misindexed; /* the same, for each data file whose file index is wrong */
    GPtrArray *bypassed;    /* the findings that the commit answers */
    MetaRecords *index;     /* NULL if there is no index manifest, or it is lost */
    gboolean changes_index; /* by more than `buckets` shows */
} MetaLatest;

/* NULL if no finding concerns that bucket. */
MetaLatestBucket *meta_latest_bucket(const MetaLatest *latest, MetaBucketId id);
/* NULL unless the file is lost. */
MetaFinding *meta_latest_loss(const MetaLatest *latest, MetaSlice name);
/* The MetaEntry of the file `name`, or NULL. */
MetaEntry *meta_entries_find(const GPtrArray *entries, MetaSlice name);

/* `entry` is in `live`. It lasts as long as the amendment, unless this commit had added it. */
void meta_latest_remove(MetaLatest *latest, MetaLatestBucket *bucket, MetaEntry *entry);
/* The entry is copied. */
MetaEntry *meta_latest_add(MetaLatest *latest, MetaLatestBucket *bucket, const MetaEntry *entry);
void meta_latest_move(MetaLatest *latest, MetaLatestBucket *bucket, MetaEntry *entry, gint64 level);
/*
 * Adds a copy of a file that an earlier commit has deleted, under a new name: Java's expiry of that commit
 * deletes the old one, even if it is live again. Its vector, if `vectors` has one, goes to the bucket's.
 */
gboolean meta_latest_add_copy(MetaLatest *latest, MetaLatestBucket *bucket, const MetaEntry *entry,
                              GHashTable *vectors, GError **error);

/* Sets the bucket's `vectors`, so that they can be changed. */
gboolean meta_latest_open_vectors(MetaLatest *latest, MetaLatestBucket *bucket, GError **error);

/* The steps, in this order. `holes` and `conflicts` are MetaFinding. */
gboolean meta_latest_drop_holes(MetaLatest *latest, const GPtrArray *holes, GError **error);
gboolean meta_latest_mend_indexes(MetaLatest *latest, const MetaFinding *lost_manifest, GError **error);
gboolean meta_latest_settle_conflicts(MetaLatest *latest, const GPtrArray *conflicts, GError **error);
gboolean meta_latest_bring_back_inputs(MetaLatest *latest, GError **error);
gboolean meta_latest_drop_lost(MetaLatest *latest, gboolean has_holes, GError **error);
gboolean meta_latest_separate_levels(MetaLatest *latest, GError **error);
gboolean meta_latest_write_indexes(MetaLatest *latest, GError **error);

/* Whether only the order of sequence numbers decides between the records of a key, at whatever levels. */
static inline gboolean meta_latest_ignores_levels(const MetaLatest *latest)
{
    return !latest->rules.skips_level_0 && !latest->rules.looks_up && !latest->rules.deletion_vectors;
}

static inline gboolean meta_is_file_index(MetaSlice name)
{
    static const char ending[] = ".index";
    return name.size > strlen(ending) &&
           memcmp(name.data + name.size - strlen(ending), ending, strlen(ending)) == 0;
}

static inline gboolean meta_entries_share_rows(const MetaEntry *a, const MetaEntry *b)
{
    return a->first_row_id != META_ABSENT && b->first_row_id != META_ABSENT &&
           a->first_row_id < meta_add(b->first_row_id, b->row_count) &&
           b->first_row_id < meta_add(a->first_row_id, a->row_count);
}
