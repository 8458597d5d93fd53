/* Adding up manifests: for each file, its ADDs less its DELETEs. For this folder only. */
#pragma once

#include "meta/base/packed-map.h"
#include "meta/manifest/scan.h"

typedef struct {
    MetaHash identity;
    gint64 count;
    MetaEntry *entry; /* the first that was met; NULL without `keeps_entries` */
} MetaLedgerLine;

typedef gboolean (*MetaLedgerFilter)(gconstpointer user, const MetaEntry *entry);

typedef struct {
    MetaPackedMap lines;
    gint64 rows; /* of every entry, with or without a line */
    gboolean keeps_entries;
    gboolean is_closed;      /* no further file gets a line */
    MetaLedgerFilter admits; /* optional: which files get one */
    gconstpointer user;
} MetaLedger;

MetaLedger *meta_ledger_new(gboolean keeps_entries);
/* Keeps the entries of just the files that `admits` accepts. `user` is borrowed. */
MetaLedger *meta_ledger_new_filtered(MetaLedgerFilter admits, gconstpointer user);
void meta_ledger_free(MetaLedger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaLedger, meta_ledger_free)

#define meta_ledger_size(ledger) meta_packed_map_count(&(ledger)->lines)
#define meta_ledger_line(ledger, index) meta_packed_map_at(&(ledger)->lines, MetaLedgerLine, index)

/* `refs` are MetaManifestRef. A `sign` of -1 takes them away. */
gboolean meta_ledger_enter(MetaLedger *ledger, MetaTable *table, const GPtrArray *refs, int sign,
                           GError **error);
/* Enters the snapshot's delta list. FALSE if some of it cannot be read. */
gboolean meta_ledger_enter_delta(MetaLedger *ledger, const MetaSnapshot *snapshot);
/* `a` less `b`, without reading what they share. */
gboolean meta_ledger_enter_difference(MetaLedger *ledger, MetaTable *table, const GPtrArray *a,
                                      const GPtrArray *b, GError **error);
/* Whether each count is 0 or `count`. */
gboolean meta_ledger_has_only(const MetaLedger *ledger, gint64 count);

/* The place of the manifest `name`, or -1. */
int meta_refs_find(const GPtrArray *refs, const char *name);
/* Those from `first` up to `end`. */
GPtrArray *meta_refs_slice(const GPtrArray *refs, guint first, guint end);
GPtrArray *meta_refs_of(const MetaRecords *list);

/* These three are FALSE too where a manifest cannot be read. */
gboolean meta_refs_have_same_files(MetaTable *table, const GPtrArray *a, const GPtrArray *b);
/* Whether `delta` deletes only what `base` has, and adds only what it lacks. `*rows` is its net count. */
gboolean meta_refs_fit_onto(MetaTable *table, const GPtrArray *delta, const GPtrArray *base, gint64 *rows);
/* Whether `next` builds on `files`, the manifests of the snapshot before it. */
gboolean meta_snapshot_builds_on(const MetaSnapshot *next, MetaTable *table, const GPtrArray *files);

/* An integer of the snapshot's file; `fallback` if it has none, or if `snapshot` is NULL. */
gint64 meta_snapshot_number(const MetaSnapshot *snapshot, const char *key, gint64 fallback);

/* Whether its base list may differ from the snapshot before, as row ids can be new or files gone. */
gboolean meta_snapshot_may_replace_base(const MetaSnapshot *snapshot);
