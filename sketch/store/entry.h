/*
 * The analyses in a store. Each entry is a statistics file and its sidecar. No snapshot names them, so the
 * name of the first says what was analyzed, and that is held against the table whenever it is used.
 */
#pragma once

#include "meta/statistics/draft.h"
#include "sketch/store/store.h"

#define SKETCH_UUID_SIZE sizeof "00000000-0000-0000-0000-000000000000"

typedef struct {
    guint64 branch_key;
    gint64 serial; /* one more than the highest in the store; runs at the same time can share it */
    gint64 snapshot_id;
    guint64 snapshot_key; /* these two differ where a rollback or a fast-forward has reused an id */
    gint64 schema_id;
    guint64 schema_key;
    char uuid[SKETCH_UUID_SIZE];
} SketchEntry;

char *sketch_entry_name(const SketchEntry *entry);
char *sketch_entry_sidecar_name(const SketchEntry *entry);

/* SketchEntry of every branch, the last written first. */
GArray *sketch_entries_list(const SketchStore *store, GError **error);

/* Adds the draft as its branch's last entry. */
gboolean sketch_entry_write(SketchStore *store, const MetaDraft *draft, GError **error);

/*
 * The newest of `entries` that is of `snapshot` or of an earlier one, under a schema that the branch still
 * has; `*found` is NULL if there is none. Once the analyzed snapshot has expired, nothing shows that it was
 * of this history, so an entry's figures hold only as far as its fingerprints say.
 */
gboolean sketch_entries_find(const GArray *entries, const MetaSnapshot *snapshot, const SketchEntry **found,
                             gboolean *has_expired, GError **error);

MetaStatistics *sketch_entry_load(const SketchStore *store, const SketchEntry *entry, GError **error);
