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

/* `choose`, which may be NULL, sees only the entries that the scan takes. */
MetaFileSet *meta_scan_load_files(const MetaScan *scan, MetaFileChoice choose, gpointer user, GError **error);
