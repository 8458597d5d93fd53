#include "meta/base/cache-state.h"

#include <string.h>

/* The slot, its place in the hash table, and the allocator's share. */
#define SLOT_OVERHEAD 192
/* Reservations leave the cache this part of its limit: without schemas and lists nothing would get done. */
#define KEPT_PARTS 8

/* While a thread loads the value, the slot is in no list, and only that thread removes it. */
typedef struct Slot {
    const MetaCacheKind *kind;
    const char *key;
    gpointer value; /* NULL until it is loaded */
    gsize cost;
    gint64 load_began;
    GList link;
} Slot;

static guint slot_hash(gconstpointer slot)
{
    return g_str_hash(((const Slot *)slot)->key);
}

static gboolean slot_equal(gconstpointer left, gconstpointer right)
{
    const Slot *a = left;
    const Slot *b = right;
    return a->kind == b->kind && strcmp(a->key, b->key) == 0;
}

static void slot_free(gpointer data)
{
    Slot *slot = data;
    g_clear_pointer(&slot->value, slot->kind->unref);
    g_free((char *)slot->key);
    g_free(slot);
}

MetaCache *meta_cache_new(gsize limit)
{
    MetaCache *cache = g_new0(MetaCache, 1);
    cache->limit = limit;
    cache->slots = g_hash_table_new_full(slot_hash, slot_equal, slot_free, NULL);
    g_mutex_init(&cache->lock);
    g_cond_init(&cache->changed);
    return cache;
}

void meta_cache_free(MetaCache *cache)
{
    g_hash_table_unref(cache->slots);
    g_mutex_clear(&cache->lock);
    g_cond_clear(&cache->changed);
    g_free(cache);
}

static void unlist(MetaCache *cache, Slot *slot)
{
    if (slot == cache->oversize) {
        cache->oversize = NULL;
    } else if (slot->value != NULL) {
        g_queue_unlink(&cache->recent, &slot->link);
        cache->cost -= slot->cost;
    }
}

/* The slot goes to `dropped`, to be freed once the lock is released: freeing a value can take long. */
static void drop(MetaCache *cache, Slot *slot, GSList **dropped)
{
    unlist(cache, slot);
    g_hash_table_steal(cache->slots, slot);
    *dropped = g_slist_prepend(*dropped, slot);
}

/* What the reservations leave of the limit. */
static gsize room_for_values(const MetaCache *cache)
{
    gsize taken = cache->reserved - MIN(cache->reserved, cache->allowance);
    return MAX(cache->limit - MIN(cache->limit, taken), cache->limit / KEPT_PARTS);
}

static void evict_and_unlock(MetaCache *cache, GSList *dropped)
{
    while (cache->cost > room_for_values(cache) && cache->recent.length > 1)
        drop(cache, g_queue_peek_tail(&cache->recent), &dropped);
    g_mutex_unlock(&cache->lock);
    g_slist_free_full(dropped, slot_free);
}

void meta_cache_make_room_and_unlock(MetaCache *cache)
{
    GSList *dropped = NULL;
    /* Outside the limit there is room for one large thing: a value, or the work in hand. */
    if (cache->oversize != NULL && cache->reserved > cache->limit / 2)
        drop(cache, cache->oversize, &dropped);
    evict_and_unlock(cache, dropped);
}

gboolean meta_cache_wait(MetaCache *cache, GError **error)
{
    return meta_wait(&cache->changed, &cache->lock, error);
}

/*
 * For a slot that is in no list. A value over half the limit would push out most others and soon be pushed
 * out itself, so the last such value is kept apart.
 */
static void make_newest(MetaCache *cache, Slot *slot, GSList **dropped)
{
    if (slot->cost <= cache->limit / 2) {
        g_queue_push_head_link(&cache->recent, &slot->link);
        cache->cost += slot->cost;
        return;
    }
    if (cache->oversize != NULL)
        drop(cache, cache->oversize, dropped);
    cache->oversize = slot;
}

static gpointer load(MetaCache *cache, const Slot *wanted, gpointer user, GSList **dropped, GError **error)
{
    Slot *slot = g_new(Slot, 1);
    *slot =
        (Slot){wanted->kind, g_strdup(wanted->key), .load_began = g_get_monotonic_time(), .link.data = slot};
    g_hash_table_add(cache->slots, slot);

    gsize cost = 0;
    g_mutex_unlock(&cache->lock);
    gpointer value = slot->kind->load(user, &cost, error);
    g_mutex_lock(&cache->lock);

    g_cond_broadcast(&cache->changed);
    if (value == NULL) {
        drop(cache, slot, dropped);
        return NULL;
    }
    slot->value = g_atomic_rc_box_acquire(value);
    slot->cost = cost + strlen(slot->key) + SLOT_OVERHEAD;
    make_newest(cache, slot, dropped);
    return value;
}

static gpointer get_locked(MetaCache *cache, const Slot *wanted, gint64 max_age, gpointer user,
                           GSList **dropped, GError **error)
{
    gint64 oldest = max_age == META_FOREVER ? 0 : MAX(g_get_monotonic_time() - max_age, cache->expired_at);
    Slot *slot = NULL;
    while ((slot = g_hash_table_lookup(cache->slots, wanted)) != NULL && slot->value == NULL)
        if (!meta_cache_wait(cache, error))
            return NULL;
    if (slot == NULL || slot->load_began <= oldest) {
        if (slot != NULL)
            drop(cache, slot, dropped);
        return load(cache, wanted, user, dropped, error);
    }
    unlist(cache, slot);
    make_newest(cache, slot, dropped);
    return g_atomic_rc_box_acquire(slot->value);
}

gpointer meta_cache_get(MetaCache *cache, const MetaCacheKind *kind, const char *key, gint64 max_age,
                        gpointer user, GError **error)
{
    GSList *dropped = NULL;
    g_mutex_lock(&cache->lock);
    gpointer value = get_locked(cache, &(Slot){.kind = kind, .key = key}, max_age, user, &dropped, error);
    evict_and_unlock(cache, dropped);
    return value;
}

void meta_cache_forget(MetaCache *cache, const MetaCacheKind *kind, const char *key)
{
    GSList *dropped = NULL;
    g_mutex_lock(&cache->lock);
    Slot *slot = g_hash_table_lookup(cache->slots, &(Slot){.kind = kind, .key = key});
    if (slot != NULL && slot->value != NULL)
        drop(cache, slot, &dropped);
    evict_and_unlock(cache, dropped);
}

void meta_cache_expire(MetaCache *cache)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&cache->lock);
    cache->expired_at = g_get_monotonic_time();
}
