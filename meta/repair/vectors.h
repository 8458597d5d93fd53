/* Reading, recomputing and writing a bucket's indexes. For this folder only. */
#pragma once

#include "meta/deletion/vector.h"
#include "meta/repair/mender.h"

#define META_HASH_INDEX "HASH"

static inline gboolean meta_index_is(const MetaIndexEntry *entry, const char *type)
{
    return entry->kind == META_ADD && meta_slice_equal(entry->index_type, meta_slice_of_string(type));
}

typedef struct {
    MetaSlice partition;
    gint64 number;
} MetaBucketId;

/* Of a MetaEntry or a MetaIndexEntry. */
#define meta_bucket_of(entry) ((MetaBucketId){(entry)->partition, (entry)->bucket})

static inline gboolean meta_bucket_equal(MetaBucketId a, MetaBucketId b)
{
    return a.number == b.number && meta_slice_equal(a.partition, b.partition);
}

/* For a MetaLedger, with a MetaBucketId for its `user`. */
gboolean meta_bucket_admits(gconstpointer bucket, const MetaEntry *entry);

/* Deletion vectors: MetaPositions by the data file's name. */
GHashTable *meta_vectors_new(void);
gint64 meta_vectors_count(GHashTable *vectors, MetaSlice data_file);

/* Adds those of an index file. If it fails, it has still added the ones that are sound. */
gboolean meta_vectors_read(MetaBranch *branch, MetaSchema *schema, const MetaIndexEntry *entry,
                           GHashTable *vectors, GError **error);
/* All of a bucket's in a snapshot. */
GHashTable *meta_vectors_load(const MetaSnapshot *snapshot, MetaSchema *schema, MetaBucketId bucket,
                              GError **error);

/* Appends a vector to an index file, which may be empty so far, and says where it is. */
MetaVectorRange meta_vectors_append(GString *file, MetaSlice data_file, MetaPositions *positions,
                                    const MetaSchema *schema);

/*
 * The rows of `live`, a bucket's MetaEntry in `snapshot`, that are surely deleted: by an earlier vector, or
 * by a later record of their key. `*is_complete` tells whether the history proves that there are no others.
 */
GHashTable *meta_vectors_recompute(const MetaMender *mender, const MetaSnapshot *snapshot, MetaSchema *schema,
                                   MetaBucketId bucket, const GPtrArray *live, gboolean *is_complete);

/* The hash index of a bucket with these files. */
GBytes *meta_hash_index_compute(MetaBranch *branch, const GPtrArray *live, GError **error);
