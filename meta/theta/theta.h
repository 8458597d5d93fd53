/* The Theta sketch of Apache DataSketches: every hash of a set that lies below a threshold, theta. */
#pragma once

#include "meta/base/error.h"
#include "meta/base/slice.h"

/* How many hashes a sketch of ours keeps. */
#define META_THETA_K 4096
/* The theta of a sketch that has dropped no hash. */
#define META_THETA_EXACT ((guint64)G_MAXINT64)
/* The largest serialized sketch that we read. */
#define META_THETA_MAX_SIZE ((gsize)64 << 20)

/*
 * One allocation, freed with g_free(). Ours hold the META_THETA_K least hashes of a set with the next one as
 * theta, and unions of them do too, so the bytes do not depend on how the set was split.
 */
typedef struct {
    guint64 theta;
    gsize count;
    guint64 hashes[]; /* ascending, above 0 and below theta */
} MetaTheta;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaTheta, g_free)

/* An empty sketch with room for `capacity` hashes. */
MetaTheta *meta_theta_new(gsize capacity);

/* Keeps at most META_THETA_K hashes. */
MetaTheta *meta_theta_union(const MetaTheta *a, const MetaTheta *b);

/* An ordered compact sketch of serial version 3. */
GBytes *meta_theta_serialize(const MetaTheta *sketch);
/* The same, with what DataSketches for Java has in the fields that no reader needs. */
void meta_theta_append_as_java(GString *out, const MetaTheta *sketch);

/* A compact sketch of serial version 1 to 4, ordered or not, made with the default seed. */
MetaTheta *meta_theta_parse(MetaSlice bytes, GError **error);
/* Also the hash table of a sketch that can still be updated. */
MetaTheta *meta_theta_parse_any(MetaSlice bytes, GError **error);
