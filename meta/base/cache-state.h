/* What cache.c and reservation.c share. */
#pragma once

#include "meta/base/cache.h"

struct MetaCache {
    gsize limit;

    GMutex lock;   /* guards the rest */
    GCond changed; /* a load has ended, or a reservation has shrunk */

    /* cache.c's. */
    GHashTable *slots;
    GQueue recent;         /* newest first */
    gsize cost;            /* of `recent` */
    struct Slot *oversize; /* the one value that is kept outside the limit, or NULL */
    gint64 expired_at;

    /* reservation.c's. */
    GQueue large_reservations; /* oldest first */
    gsize reserved;            /* by all reservations, large or small */
    gsize allowance;           /* how much of that may lie outside the limit */
};

/* With the lock held: waits a moment for `changed`. Fails when cancelled. */
gboolean meta_cache_wait(MetaCache *cache, GError **error);

/* Drops values until they fit beside what is reserved, and releases the lock. */
void meta_cache_make_room_and_unlock(MetaCache *cache);
