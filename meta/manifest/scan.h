/*
 * Streaming the entries of manifests. Nothing is held but the blocks in hand, so memory does not depend on
 * the table. A manifest that does not hold what its list says is an error. Errors blame the manifest.
 */
#pragma once

#include "meta/base/reservation.h"
#include "meta/manifest/entry.h"

typedef gboolean (*MetaEntryFunc)(gpointer user, const MetaEntry *entry, GError **error);

/*
 * Work that runs on all cores and yet keeps its order. Each thread has a worker of its own, visits a run of
 * consecutive entries with it, and then flushes it. Flushes happen one at a time, in the entries' order.
 */
typedef struct {
    gpointer (*new_worker)(gpointer user); /* NULL: `user` is the one worker, and sees the entries in order */
    MetaEntryFunc visit;
    gboolean (*flush)(gpointer worker, GError **error); /* may be NULL */
    GDestroyNotify free_worker;
} MetaVisitor;

/* Every entry of `refs`. A ref that no list vouches for has a name, and META_ABSENT for its counts. */
gboolean meta_manifests_scan(MetaTable *table, const GPtrArray *refs, const MetaVisitor *visitor,
                             gpointer user, GError **error);

/* The same for one manifest. */
gboolean meta_manifest_scan(MetaTable *table, const MetaManifestRef *ref, const MetaVisitor *visitor,
                            gpointer user, GError **error);

/*
 * The live files of these manifests, as Java's scan has them: each ADD whose identity no DELETE shares. They
 * are decoded on all cores even for a visitor without workers, which the threads then call one at a time.
 */
gboolean meta_manifests_scan_live(MetaTable *table, const GPtrArray *refs, const MetaVisitor *visitor,
                                  gpointer user, GError **error);
gboolean meta_snapshot_scan_live(const MetaSnapshot *snapshot, const MetaVisitor *visitor, gpointer user,
                                 GError **error);

/* The identities of some entries. Start with `{.reservation.cache = cache}`. */
typedef struct {
    MetaHashSet set;
    MetaReservation reservation;
} MetaIdentities;

/* Reserves the memory of what has been added to `set`. */
gboolean meta_identities_reserve(MetaIdentities *identities, GError **error);
void meta_identities_clear(MetaIdentities *identities);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MetaIdentities, meta_identities_clear)

/* Adds each entry's identity to `user`, a MetaIdentities. */
extern const MetaVisitor meta_identity_collector;

/* Visits again the one entry that a scan saw at `position`. */
gboolean meta_manifest_visit_at(MetaTable *table, const MetaManifestRef *ref, MetaEntryPosition position,
                                MetaEntryFunc visit, gpointer user, GError **error);
