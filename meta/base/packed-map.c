#include "meta/base/packed-map.h"

#define FIRST_CAPACITY 64

void meta_packed_map_init(MetaPackedMap *map, gsize record_size)
{
    *map = (MetaPackedMap){g_array_new(FALSE, TRUE, record_size), record_size,
                           g_new0(guint32, FIRST_CAPACITY), FIRST_CAPACITY};
}

void meta_packed_map_clear(MetaPackedMap *map)
{
    g_clear_pointer(&map->records, g_array_unref);
    g_clear_pointer(&map->slots, g_free);
}

static MetaHash *record_at(const MetaPackedMap *map, guint32 index)
{
    return (MetaHash *)(void *)(map->records->data + index * map->record_size);
}

static guint32 *find_slot(const MetaPackedMap *map, MetaHash key)
{
    gsize at = key.low & (map->capacity - 1);
    while (map->slots[at] != 0 && !meta_hash_equal(*record_at(map, map->slots[at] - 1), key))
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

static void grow(MetaPackedMap *map)
{
    g_free(map->slots);
    map->capacity *= 2;
    map->slots = g_new0(guint32, map->capacity);
    for (guint32 i = 0; i < map->records->len; i++) {
        gsize at = record_at(map, i)->low & (map->capacity - 1);
        while (map->slots[at] != 0)
            at = (at + 1) & (map->capacity - 1);
        map->slots[at] = i + 1;
    }
}

gpointer meta_packed_map_find(const MetaPackedMap *map, MetaHash key)
{
    guint32 slot = *find_slot(map, key);
    return slot != 0 ? record_at(map, slot - 1) : NULL;
}

gpointer meta_packed_map_get(MetaPackedMap *map, MetaHash key, guint32 *index)
{
    if (4 * (gsize)map->records->len >= 3 * map->capacity)
        grow(map);
    guint32 *slot = find_slot(map, key);
    if (*slot == 0) {
        *slot = map->records->len + 1;
        g_array_set_size(map->records, *slot);
        *record_at(map, *slot - 1) = key;
    }
    if (index != NULL)
        *index = *slot - 1;
    return record_at(map, *slot - 1);
}

gsize meta_packed_map_cost(const MetaPackedMap *map)
{
    return map->records != NULL ? map->records->len * map->record_size + map->capacity * sizeof(guint32) : 0;
}
