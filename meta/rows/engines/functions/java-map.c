#include "meta/rows/engines/functions/java-map.h"

#include "meta/types/java-hash.h"
#include "meta/types/nested.h"

#include <math.h>

#define FIRST_BUCKETS 16
/* With fewer buckets than this, Java answers a crowded one by doubling them. */
#define TREE_BUCKETS 64
#define CROWDED 8

static guint32 fold_long(guint64 bits)
{
    return (guint32)(bits ^ bits >> 32);
}

static guint32 decimal_hash_code(MetaInt128 unscaled, int scale)
{
    MetaUint128 digits = unscaled < 0 ? -(MetaUint128)unscaled : (MetaUint128)unscaled;
    guint32 code = 0;
    for (int shift = 96; shift >= 0; shift -= 32)
        code = 31 * code + (guint32)(digits >> shift);
    return 31 * (unscaled < 0 ? -code : code) + (guint32)scale;
}

static guint32 hash_code(const MetaType *type, const MetaValue *value)
{
    guint32 bits = 0;
    switch (type->kind) {
    case META_BOOLEAN:
        return value->integer != 0 ? 1231 : 1237;
    case META_TINYINT:
    case META_SMALLINT:
    case META_INT:
    case META_DATE:
    case META_TIME:
        return (guint32)value->integer;
    case META_BIGINT:
    case META_DOUBLE:
        return fold_long((guint64)value->integer);
    case META_FLOAT:
        memcpy(&bits, &(float){(float)value->real}, sizeof bits);
        return bits;
    case META_DECIMAL:
        return decimal_hash_code(value->unscaled, type->scale);
    case META_CHAR:
    case META_VARCHAR:
        return (guint32)meta_java_hash_bytes(value->bytes);
    case META_TIMESTAMP:
    case META_TIMESTAMP_LTZ:
        return 31 * fold_long((guint64)value->timestamp.millis) + (guint32)value->timestamp.nanos;
    default:
        return 0;
    }
}

static MetaHash identity(const MetaType *type, const MetaValue *value)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    if (meta_type_has_members(type))
        meta_nested_append_sorted(bytes, type, value->bytes);
    else
        meta_nested_append(bytes, type, value);
    return meta_hash(meta_slice_of_text(bytes));
}

MetaJavaKey meta_java_key(const MetaType *type, const MetaValue *value)
{
    if (value->is_null)
        return (MetaJavaKey){0};
    /* Java has all NaNs equal. */
    MetaValue plain = meta_type_is_real(type) && isnan(value->real) ? (MetaValue){.real = NAN} : *value;
    return (MetaJavaKey){identity(type, &plain), (gint32)hash_code(type, &plain)};
}

MetaJavaKey meta_java_row_key(const MetaType *const *types, const MetaValue *values, guint count)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    for (guint i = 0; i < count; i++)
        meta_nested_append(bytes, types[i], &values[i]);
    return (MetaJavaKey){meta_hash(meta_slice_of_text(bytes)), meta_java_hash_row(types, values, count)};
}

struct MetaJavaMap {
    GPtrArray *added; /* MetaJavaEntry *, oldest first; also the removed ones */
    GHashTable *live; /* a set of the others */
    guint buckets;    /* as many as Java would have */
    gboolean prepends;
};

static guint key_hash(gconstpointer key)
{
    return (guint)((const MetaJavaKey *)key)->identity.low;
}

static gboolean key_equal(gconstpointer a, gconstpointer b)
{
    return meta_hash_equal(((const MetaJavaKey *)a)->identity, ((const MetaJavaKey *)b)->identity);
}

MetaJavaMap *meta_java_map_new(void)
{
    MetaJavaMap *map = g_new(MetaJavaMap, 1);
    *map = (MetaJavaMap){.added = g_ptr_array_new_with_free_func(g_free),
                         .live = g_hash_table_new(key_hash, key_equal),
                         .buckets = FIRST_BUCKETS};
    return map;
}

void meta_java_map_free(MetaJavaMap *map)
{
    g_hash_table_unref(map->live);
    g_ptr_array_unref(map->added);
    g_free(map);
}

guint meta_java_map_size(const MetaJavaMap *map)
{
    return g_hash_table_size(map->live);
}

MetaJavaEntry *meta_java_map_get(const MetaJavaMap *map, MetaJavaKey key)
{
    return g_hash_table_lookup(map->live, &key);
}

void meta_java_map_remove(MetaJavaMap *map, MetaJavaKey key)
{
    MetaJavaEntry *entry = meta_java_map_get(map, key);
    if (entry != NULL)
        entry->is_removed = g_hash_table_remove(map->live, entry);
}

static guint bucket_of(const MetaJavaMap *map, const MetaJavaKey *key)
{
    guint32 code = (guint32)key->hash_code;
    return (code ^ code >> 16) & (map->buckets - 1);
}

static void grow_if_crowded(MetaJavaMap *map, const MetaJavaKey *key, guint crowd)
{
    if (map->buckets >= TREE_BUCKETS || meta_java_map_size(map) < crowd)
        return;
    guint neighbours = 0;
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, map->live);
    for (gpointer other = NULL; g_hash_table_iter_next(&iter, &other, NULL);)
        neighbours += bucket_of(map, other) == bucket_of(map, key);
    if (neighbours >= crowd)
        map->buckets *= 2;
}

static void grow_if_full(MetaJavaMap *map)
{
    if (meta_java_map_size(map) > map->buckets / 4 * 3)
        map->buckets *= 2;
}

static MetaJavaEntry *find_or_add(MetaJavaMap *map, MetaJavaKey key, guint crowd)
{
    MetaJavaEntry *entry = meta_java_map_get(map, key);
    if (entry != NULL)
        return entry;
    grow_if_crowded(map, &key, crowd);
    entry = g_new(MetaJavaEntry, 1);
    *entry = (MetaJavaEntry){.id = key, .key.is_null = TRUE, .value.is_null = TRUE};
    g_ptr_array_add(map->added, entry);
    g_hash_table_add(map->live, entry);
    return entry;
}

MetaJavaEntry *meta_java_map_put(MetaJavaMap *map, MetaJavaKey key)
{
    MetaJavaEntry *entry = find_or_add(map, key, CROWDED);
    grow_if_full(map);
    return entry;
}

MetaJavaEntry *meta_java_map_compute(MetaJavaMap *map, MetaJavaKey key)
{
    map->prepends = TRUE;
    grow_if_full(map);
    return find_or_add(map, key, CROWDED - 1);
}

static int compare_buckets(gconstpointer a, gconstpointer b, gpointer map)
{
    return META_ORDER(bucket_of(map, *(const MetaJavaKey *const *)a),
                      bucket_of(map, *(const MetaJavaKey *const *)b));
}

GPtrArray *meta_java_map_entries(const MetaJavaMap *map)
{
    GPtrArray *entries = g_ptr_array_sized_new(meta_java_map_size(map));
    for (guint i = 0; i < map->added->len; i++) {
        MetaJavaEntry *entry = map->added->pdata[map->prepends ? map->added->len - 1 - i : i];
        if (!entry->is_removed)
            g_ptr_array_add(entries, entry);
    }
    /* The sort is stable, as Java's doubling of the buckets is. */
    g_ptr_array_sort_with_data(entries, compare_buckets, (gpointer)map);
    return entries;
}
