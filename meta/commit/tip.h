/*
 * The end of a branch, where writers meet. For a table with refresh 0, such as that of a MetaLiveView.
 *
 * Java's local commit writes a temporary file, sees that the snapshot's name is free, and then renames,
 * replacing whatever has appeared since. So a snapshot is not final while such a file exists for its id.
 */
#pragma once

#include "meta/table/snapshot.h"

/* A branch whose every read asks the storage. Nothing loaded through it may outlive it. */
typedef struct {
    MetaConfig config;
    MetaBranch *branch;
} MetaLiveView;

MetaLiveView *meta_live_view_new(const MetaBranch *branch);
void meta_live_view_free(MetaLiveView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaLiveView, meta_live_view_free)

/* The code of an error that means: another writer got in between, so look again. */
#define META_OVERTAKEN EINPROGRESS
gboolean meta_overtaken(GError **error);

/* The latest snapshot, or NULL in `*snapshot` if there is none. Never META_OVERTAKEN. */
gboolean meta_tip_load(MetaBranch *branch, MetaSnapshot **snapshot, GError **error);

/* Waits until no other writer is about to rename a file onto a snapshot with an id in this range. */
gboolean meta_tip_await_writers(MetaBranch *branch, gint64 first_id, gint64 last_id, GError **error);

typedef enum { META_SAME, META_DIFFERENT, META_GONE } MetaComparison;

/* What the file of snapshot `id` now is, beside `bytes`. */
gboolean meta_tip_compare(MetaBranch *branch, gint64 id, MetaSlice bytes, MetaComparison *comparison,
                          GError **error);

/* META_OVERTAKEN unless `snapshot` is the latest and final, and nobody is about to commit the next. */
gboolean meta_tip_confirm(const MetaSnapshot *snapshot, GError **error);

/* ESTALE if `snapshot`, loaded earlier through any view, has been rolled back. It may have expired. */
gboolean meta_tip_check_descends(MetaBranch *branch, const MetaSnapshot *snapshot, GError **error);
