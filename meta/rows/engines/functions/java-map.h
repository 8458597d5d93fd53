/* A map in the order of java.util.HashMap, which shows in the arrays that several functions make. */
#pragma once

#include "meta/rows/engines/functions/java-key.h"

/* The caller's to set. Both are null at first. */
typedef struct {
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

/* Both add the entry unless it is there, as put() and computeIfAbsent() do. */
MetaJavaEntry *meta_java_map_put(MetaJavaMap *map, MetaJavaKey key);
MetaJavaEntry *meta_java_map_compute(MetaJavaMap *map, MetaJavaKey key);

/* A new array of the map's MetaJavaEntry *. */
GPtrArray *meta_java_map_entries(const MetaJavaMap *map);
