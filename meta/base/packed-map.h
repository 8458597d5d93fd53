/* Small records by fingerprint, packed for when there are millions: a record costs 5 to 11 bytes more. */
#pragma once

#include "meta/base/hash.h"

/* Each record starts with its MetaHash. Records keep their order of arrival. Lookups are thread-safe. */
typedef struct {
    GArray *records;
    gsize record_size;
    guint32 *slots; /* an index plus one, or 0 */
    gsize capacity;
} MetaPackedMap;

void meta_packed_map_init(MetaPackedMap *map, gsize record_size);
void meta_packed_map_clear(MetaPackedMap *map);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MetaPackedMap, meta_packed_map_clear)

/* NULL if there is none. A pointer to a record lasts until the next one is added. */
gpointer meta_packed_map_find(const MetaPackedMap *map, MetaHash key);
/* The same, but a record that is not there is added, zeroed. `index` may be NULL. */
gpointer meta_packed_map_get(MetaPackedMap *map, MetaHash key, guint32 *index);

/* The bytes that it takes; 0 once it is cleared. */
gsize meta_packed_map_cost(const MetaPackedMap *map);

#define meta_packed_map_count(map) ((map)->records->len)
#define meta_packed_map_at(map, type, index) (&g_array_index((map)->records, type, index))
