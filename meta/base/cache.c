#include "meta/base/cache.h"

#include "meta/base/heap.h"
#include "meta/base/reservation.h"

#include <string.h>

#define CANCEL_POLL_INTERVAL (50 * G_TIME_SPAN_MILLISECOND)
/* The slot, its place in the hash table, and the allocator's share. */
#define SLOT_OVERHEAD 192
#define ALLOWANCE_PER_FILE 100
/* Indexes that do not fit together take turns, each this many times as long as its load took. */
#define TURN_FACTOR 4
#define IN_USE_INTERVAL (500 * G_TIME_SPAN_MILLISECOND)
/* Claims leave the cache this part of its limit: without schemas and lists nothing would get done. */
#define KEPT_PARTS 8
/* The process is measured each time that its costs and claims have grown by this much. */
#define MEASURE_INTERVAL ((gsize)4 << 20)

typedef struct {
    const MetaCacheKind *kind;
    const char *key;
    gpointer
        value; /* NULL while a thread loads it; such a slot is in no list and only that thread removes it */
    gsize cost;
    gint64 load_began;
    gint64 turn_ends; /* until then, claims wait for it if it is oversize and in use */
    gint64 last_used;
    GList link;
} Slot;

struct MetaCache {
    gsize limit;

    GMutex lock;   /* guards the rest */
    GCond changed; /* a load has ended, or a claim has shrunk */
    GHashTable *slots;
    GQueue recent; /* newest first */
    Slot *oversize;
    gsize cost; /* of `recent` */
    gint64 expired_at;
    gsize claimed;
    GQueue large_claims; /* oldest first */
    gsize reserve;       /* G_MAXSIZE unless the process is watched */
    gsize excess;        /* what the process had beyond the costs, the claims and the reserve */
    gsize grown;         /* since that was measured */
};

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
    cache->reserve = G_MAXSIZE;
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

/* Whether it would, with that much in `recent`. */
static gboolean exceeds_limit(const MetaCache *cache, gsize cached)
{
    gsize oversize = cache->oversize != NULL ? cache->oversize->cost : 0;
    gsize allowance = oversize;
    for (const GList *link = cache->large_claims.head; link != NULL; link = link->next)
        allowance = MAX(allowance, ((const MetaReservation *)link->data)->files * ALLOWANCE_PER_FILE);
    return cached + oversize + cache->claimed + cache->excess > cache->limit + allowance;
}

static void evict(MetaCache *cache, GSList **dropped)
{
    while (cache->cost > cache->limit / KEPT_PARTS && cache->recent.length > 1 &&
           exceeds_limit(cache, cache->cost))
        drop(cache, g_queue_peek_tail(&cache->recent), dropped);
}

/* For a slot that is in no list. The large value that was used last is the oversize one. */
static void make_newest(MetaCache *cache, Slot *slot, GSList **dropped)
{
    Slot *inside = slot;
    slot->last_used = g_get_monotonic_time();
    gsize most = cache->limit / 4 * 3;
    if (slot->cost > most ||
        (slot->cost > cache->limit / 4 && (cache->oversize == NULL || cache->oversize->cost <= most))) {
        if (cache->oversize != NULL && cache->oversize->cost > most)
            drop(cache, cache->oversize, dropped);
        inside = cache->oversize;
        cache->oversize = slot;
    }
    if (inside != NULL) {
        g_queue_push_head_link(&cache->recent, &inside->link);
        cache->cost += inside->cost;
    }
    evict(cache, dropped);
}

static void measure(MetaCache *cache, GSList **dropped)
{
    gsize resident = meta_heap_trim_and_measure();
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&cache->lock);
    gsize known =
        cache->cost + (cache->oversize != NULL ? cache->oversize->cost : 0) + cache->claimed + cache->reserve;
    /* Under a small limit the program itself is the excess, and must leave room for what is not oversize. */
    gsize excess = MIN(resident - MIN(resident, known), cache->limit / 2);
    /* Work claims memory before it touches it, which hides some of the excess for a while. */
    cache->excess = cache->large_claims.length > 0 ? MAX(cache->excess / 8 * 7, excess) : excess;
    evict(cache, dropped);
}

static void unlock_and_settle(MetaCache *cache, GSList *dropped)
{
    gboolean is_due = cache->reserve != G_MAXSIZE && cache->grown >= MEASURE_INTERVAL;
    cache->grown = is_due ? 0 : cache->grown;
    g_mutex_unlock(&cache->lock);
    g_slist_free_full(g_steal_pointer(&dropped), slot_free);
    if (is_due)
        measure(cache, &dropped);
    if (dropped != NULL) {
        g_slist_free_full(dropped, slot_free);
        meta_heap_trim_and_measure();
    }
}

void meta_cache_watch_process(MetaCache *cache, gsize reserve)
{
    cache->reserve = reserve;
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
    slot->turn_ends = g_get_monotonic_time() + TURN_FACTOR * (g_get_monotonic_time() - slot->load_began);
    cache->grown += slot->cost;
    make_newest(cache, slot, dropped);
    return value;
}

static gpointer get_locked(MetaCache *cache, const Slot *wanted, gint64 max_age, gpointer user,
                           GSList **dropped, GError **error)
{
    gint64 oldest = max_age == META_FOREVER ? 0 : MAX(g_get_monotonic_time() - max_age, cache->expired_at);
    Slot *slot = NULL;
    while ((slot = g_hash_table_lookup(cache->slots, wanted)) != NULL && slot->value == NULL) {
        if (!meta_keep_going(error))
            return NULL;
        g_cond_wait_until(&cache->changed, &cache->lock, g_get_monotonic_time() + CANCEL_POLL_INTERVAL);
    }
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
    unlock_and_settle(cache, dropped);
    return value;
}

void meta_cache_forget(MetaCache *cache, const MetaCacheKind *kind, const char *key)
{
    GSList *dropped = NULL;
    g_mutex_lock(&cache->lock);
    Slot *slot = g_hash_table_lookup(cache->slots, &(Slot){.kind = kind, .key = key});
    if (slot != NULL && slot->value != NULL)
        drop(cache, slot, &dropped);
    g_mutex_unlock(&cache->lock);
    g_slist_free_full(dropped, slot_free);
}

void meta_cache_expire(MetaCache *cache)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&cache->lock);
    cache->expired_at = g_get_monotonic_time();
}

static gboolean must_wait(const MetaCache *cache, const MetaReservation *claim, gsize size)
{
    const MetaReservation *oldest = cache->large_claims.head->data;
    gsize younger = size - claim->size;
    for (const GList *link = cache->large_claims.head; link != NULL; link = link->next)
        younger += ((const MetaReservation *)link->data)->owner != oldest->owner
                       ? ((const MetaReservation *)link->data)->size
                       : 0;
    return claim->owner != oldest->owner && younger > cache->limit / 4;
}

static gboolean would_cut_turn_short(const MetaCache *cache, gsize growth)
{
    const Slot *slot = cache->oversize;
    return slot != NULL && g_get_monotonic_time() < MIN(slot->turn_ends, slot->last_used + IN_USE_INTERVAL) &&
           exceeds_limit(cache, cache->limit / KEPT_PARTS + growth);
}

static gboolean wait_for_room(MetaCache *cache, MetaReservation *claim, gsize size, GError **error)
{
    if (size < META_SMALL_RESERVATION || size <= claim->size)
        return TRUE;
    if (claim->link.data == NULL) {
        claim->owner = g_cancellable_get_current();
        claim->link.data = claim;
        g_queue_push_tail_link(&cache->large_claims, &claim->link);
    }
    while (must_wait(cache, claim, size) || would_cut_turn_short(cache, size - claim->size)) {
        if (!meta_keep_going(error))
            return FALSE;
        g_cond_wait_until(&cache->changed, &cache->lock, g_get_monotonic_time() + CANCEL_POLL_INTERVAL);
    }
    return TRUE;
}

static void set_claim(MetaCache *cache, MetaReservation *claim, gsize size, gsize files, GSList **dropped)
{
    /* Not when it shrinks: what it stood for may be on its way into the cache, and would pass for excess. */
    gboolean grows = claim->link.data != NULL && size > claim->size;
    if (grows)
        cache->grown += size - claim->size;
    if (claim->link.data != NULL && (size < claim->size || size == 0))
        g_cond_broadcast(&cache->changed);
    if (claim->link.data != NULL && size == 0) {
        g_queue_unlink(&cache->large_claims, &claim->link);
        claim->link.data = NULL;
    }
    cache->claimed += size - claim->size;
    claim->size = size;
    claim->files = files;
    if (grows && cache->oversize != NULL && exceeds_limit(cache, cache->limit / KEPT_PARTS))
        drop(cache, cache->oversize, dropped);
    evict(cache, dropped);
}

gboolean meta_reservation_resize(MetaReservation *claim, gsize size, gsize files, GError **error)
{
    MetaCache *cache = claim->cache;
    GSList *dropped = NULL;
    g_mutex_lock(&cache->lock);
    gboolean ok = wait_for_room(cache, claim, size, error);
    if (ok)
        set_claim(cache, claim, size, files, &dropped);
    unlock_and_settle(cache, dropped);
    return ok;
}

void meta_reservation_clear(MetaReservation *claim)
{
    if (claim->size > 0 || claim->link.data != NULL)
        meta_reservation_resize(claim, 0, 0, NULL);
}

gsize meta_reservation_budget(const MetaCache *cache, gsize files)
{
    return cache->limit / 2 + files * ALLOWANCE_PER_FILE;
}
