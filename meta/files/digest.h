/* What totals need of a manifest, at 48 bytes an entry. Snapshots that share a manifest share this. */
#pragma once

#include "meta/manifest/list.h"

/* One level of one bucket. */
typedef struct {
    MetaSlice partition;
    gint32 bucket;
    gint32 level;
    gint32 total_buckets;
} MetaDigestPlace;

typedef struct {
    MetaHash identity;
    gint64 file_size;
    gint64 row_count;
    gint64 creation_time;
    guint32 place; /* an index into `places` */
    guint is_delete : 1;
    guint from_compaction : 1;
    guint is_dedicated : 1; /* a blob or vector file */
} MetaDigestEntry;

typedef struct {
    MetaDigestEntry *entries;
    gsize count;
    GPtrArray *places; /* MetaDigestPlace */
} MetaDigest;

/* Cached for good. */
MetaDigest *meta_digest_load(MetaTable *table, const MetaManifestRef *ref, GError **error);
void meta_digest_unref(MetaDigest *digest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaDigest, meta_digest_unref)
