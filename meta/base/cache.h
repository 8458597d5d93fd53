/*
 * A thread-safe cache that drops the least recently used values beyond a limit. Threads that want the
 * same missing value wait for one of them to load it. Failures are never kept.
 * The limit is shared with the work in hand: see reservation.h.
 */
#pragma once

#include "meta/base/error.h"

typedef struct MetaCache MetaCache;

/* For a value that never changes under its key. */
#define META_FOREVER G_MAXINT64

typedef struct {
    /* Returns a new g_atomic_rc_box, and sets `*cost` to its size in bytes. No lock is held. */
    gpointer (*load)(gpointer user, gsize *cost, GError **error);
    GDestroyNotify unref;
} MetaCacheKind;

MetaCache *meta_cache_new(gsize limit);
void meta_cache_free(MetaCache *cache);

/* A new reference to the value of `kind` under `key`, whose load began less than `max_age` µs ago. */
gpointer meta_cache_get(MetaCache *cache, const MetaCacheKind *kind, const char *key, gint64 max_age,
                        gpointer user, GError **error);

/* Drops a value that nobody will ask for again. */
void meta_cache_forget(MetaCache *cache, const MetaCacheKind *kind, const char *key);

/* Makes every value too old for any `max_age` but META_FOREVER. */
void meta_cache_expire(MetaCache *cache);
