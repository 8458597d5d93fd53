/*
 * Work that holds memory reserves it from the limit of a cache, which drops values to make room. For the work
 * with the most files, 100 bytes a file may lie outside the limit.
 */
#pragma once

#include "meta/base/cache.h"

/* Memory that some work holds. Start with `{.cache = cache}`, and never move it. One thread at a time. */
typedef struct {
    MetaCache *cache;
    gsize size;
    gsize files;
    gconstpointer owner;
    GList link;
} MetaReservation;

/* No reservation below this ever waits. */
#define META_SMALL_RESERVATION ((gsize)4 << 20)

/*
 * Sets what the work holds, for so many `files`. The work with the oldest large reservation always goes on;
 * the others wait here while together they exceed a quarter of the limit. Reservations under the same
 * GCancellable are one work. So as not to deadlock, work with a large reservation must not ask for a cached
 * value whose load makes one. Fails only when cancelled.
 */
gboolean meta_reservation_resize(MetaReservation *reservation, gsize size, gsize files, GError **error);
void meta_reservation_clear(MetaReservation *reservation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MetaReservation, meta_reservation_clear)
