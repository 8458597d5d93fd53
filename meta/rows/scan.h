/* Which of a snapshot's live files a read takes. */
#pragma once

#include "meta/files/file-set.h"

/* With only `snapshot` and `schema` set, it takes them all. */
typedef struct MetaScan {
    const MetaSnapshot *snapshot;
    MetaSchema *schema; /* the reader's */

    gboolean has_bucket;
    gint64 bucket;
    gboolean has_creation_time;
    gint64 created_since; /* ms since 1970 */
    /* NULL, or the scan of another branch. Partitions in which that one reads a file are left out. */
    const struct MetaScan *preferred;
    /* NULL, or the schema of the branch whose read this one fills in. It has the same types by position. */
    const MetaSchema *on_behalf_of;

    gboolean glances; /* as in MetaDataOptions */
} MetaScan;

/* Tells the entries that a scan takes, on any thread. */
typedef struct {
    const MetaScan *scan;
    GTimeZone *zone;
    GHashTable *partitions; /* the rows of those that the preferred scan reads, as GBytes */
} MetaScanFilter;

gboolean meta_scan_filter_init(MetaScanFilter *filter, const MetaScan *scan, GError **error);
void meta_scan_filter_clear(MetaScanFilter *filter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MetaScanFilter, meta_scan_filter_clear)

gboolean meta_scan_filter_takes(const MetaScanFilter *filter, const MetaEntry *entry);
