/*
 * A thread-safe cache that drops the least recently used values beyond a limit. Threads that want the
 * same missing value wait for one of them to load it. Failures are never kept.
 *
 * The limit is also the budget of work in hand, which claims its memory here. Beyond the limit there is room
 * for one index of a large snapshot: either a cached value that costs over a quarter of the limit, so that it
 * is not rebuilt for every lookup, or 100 bytes for each file that some work holds.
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

/*
 * Costs are estimates, and the heap has holes. From now on, whatever the process has beyond the costs, the
 * claims and `reserve` counts against the limit as well. Call it before any thread starts.
 */
void meta_cache_watch_process(MetaCache *cache, gsize reserve);

/* A new reference to the value of `kind` under `key`, whose load began less than `max_age` µs ago. */
gpointer meta_cache_get(MetaCache *cache, const MetaCacheKind *kind, const char *key, gint64 max_age,
                        gpointer user, GError **error);

/* Drops a value that nobody will ask for again. */
void meta_cache_forget(MetaCache *cache, const MetaCacheKind *kind, const char *key);

/* Makes every value too old for any `max_age` but META_FOREVER. */
void meta_cache_expire(MetaCache *cache);

/* Memory that some work holds. Start with `{.cache = cache}`, and do not move it. For one thread at a time.
 */
typedef struct {
    MetaCache *cache;
    gsize size;
    gsize files;
    gconstpointer owner;
    GList link;
} MetaClaim;

/* No claim below this ever waits. */
#define META_SMALL_CLAIM ((gsize)4 << 20)

/*
 * Sets what the work holds, for so many `files`, and drops cached values to make room. The work with the
 * oldest large claim always goes on; other large claims wait here while together they exceed a quarter of the
 * limit. Any of them waits a while before it pushes out a large value that is in use. Claims under the same
 * GCancellable are one work. So as not to deadlock, work with a large claim must not ask for a value whose
 * load makes one. Fails only when cancelled.
 */
gboolean meta_claim_resize(MetaClaim *claim, gsize size, gsize files, GError **error);
void meta_claim_clear(MetaClaim *claim);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MetaClaim, meta_claim_clear)

/* For work that can go in steps: how much to hold at once, for so many files. */
gsize meta_cache_claim_budget(const MetaCache *cache, gsize files);
