/*
 * A map that lists its entries in the order of java.util.HashMap, because several aggregate functions make an
 * array of one. Java keeps nine or more entries of one bucket in a tree, whose order is not followed.
 */
#pragma once

#include "meta/base/hash.h"
#include "meta/types/value.h"

typedef struct {
    MetaHash identity; /* equal for equal values */
    gint32 hash_code;
} MetaJavaKey;

/* The hash code is 0 for a null, and for the types whose hash code in Java does not follow from the value. */
MetaJavaKey meta_java_key(const MetaType *type, const MetaValue *value);
/* Of a BinaryRow of scalars. */
MetaJavaKey meta_java_row_key(const MetaType *const *types, const MetaValue *values, guint count);

typedef struct {
    MetaJavaKey id;
    gboolean is_removed;
    /* These two are the caller's to set. Both are null at first. */
    MetaValue key;
    MetaValue value;
} MetaJavaEntry;

typedef struct MetaJavaMap MetaJavaMap;

MetaJavaMap *meta_java_map_new(void);
void meta_java_map_free(MetaJavaMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaJavaMap, meta_java_map_free)

guint meta_java_map_size(const MetaJavaMap *map);
/* NULL if there is none. */
MetaJavaEntry *meta_java_map_get(const MetaJavaMap *map, MetaJavaKey key);
void meta_java_map_remove(MetaJavaMap *map, MetaJavaKey key);

/* Both add the entry unless it is there, as put() and computeIfAbsent() do. Use only one of them on a map. */
MetaJavaEntry *meta_java_map_put(MetaJavaMap *map, MetaJavaKey key);
MetaJavaEntry *meta_java_map_compute(MetaJavaMap *map, MetaJavaKey key);

/* A new array of the map's MetaJavaEntry *. */
GPtrArray *meta_java_map_entries(const MetaJavaMap *map);
