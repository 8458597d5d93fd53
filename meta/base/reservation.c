#include "meta/base/reservation.h"

#include "meta/base/cache-state.h"
#include "meta/base/heap.h"

#define ALLOWANCE_PER_FILE 100

static gboolean is_large(const MetaReservation *reservation)
{
    return reservation->link.data != NULL;
}

static gboolean must_wait(const MetaReservation *reservation, gsize growth)
{
    const MetaCache *cache = reservation->cache;
    const MetaReservation *oldest = cache->large_reservations.head->data;
    gsize of_younger_work = growth;
    for (const GList *link = cache->large_reservations.head; link != NULL; link = link->next) {
        const MetaReservation *other = link->data;
        if (other->owner != oldest->owner)
            of_younger_work += other->size;
    }
    return reservation->owner != oldest->owner && of_younger_work > cache->limit / 4;
}

static gboolean wait_to_grow(MetaReservation *reservation, gsize size, GError **error)
{
    if (size < META_SMALL_RESERVATION || size <= reservation->size)
        return TRUE;
    if (!is_large(reservation)) {
        reservation->owner = g_cancellable_get_current();
        reservation->link.data = reservation;
        g_queue_push_tail_link(&reservation->cache->large_reservations, &reservation->link);
    }
    while (must_wait(reservation, size - reservation->size))
        if (!meta_cache_wait(reservation->cache, error))
            return FALSE;
    return TRUE;
}

static void set_size(MetaReservation *reservation, gsize size, gsize files)
{
    MetaCache *cache = reservation->cache;
    if (is_large(reservation) && (size < reservation->size || size == 0))
        g_cond_broadcast(&cache->changed);
    if (is_large(reservation) && size == 0) {
        g_queue_unlink(&cache->large_reservations, &reservation->link);
        reservation->link.data = NULL;
    }
    cache->reserved += size - reservation->size;
    reservation->size = size;
    reservation->files = files;

    cache->allowance = 0;
    for (const GList *link = cache->large_reservations.head; link != NULL; link = link->next)
        cache->allowance = MAX(cache->allowance, ((MetaReservation *)link->data)->files * ALLOWANCE_PER_FILE);
}

gboolean meta_reservation_resize(MetaReservation *reservation, gsize size, gsize files, GError **error)
{
    gboolean is_large_step = size / META_SMALL_RESERVATION != reservation->size / META_SMALL_RESERVATION;
    g_mutex_lock(&reservation->cache->lock);
    gboolean ok = wait_to_grow(reservation, size, error);
    if (ok)
        set_size(reservation, size, files);
    meta_cache_make_room_and_unlock(reservation->cache);
    /* Large arrays are mapped afresh, and cannot use the holes that dropped values leave in the heap. */
    if (is_large_step)
        meta_heap_trim();
    return ok;
}

void meta_reservation_clear(MetaReservation *reservation)
{
    if (reservation->size > 0 || is_large(reservation))
        meta_reservation_resize(reservation, 0, 0, NULL);
}
