/* Listing every file under a table's directory. */
#pragma once

#include "meta/storage/storage.h"

typedef struct {
    /* Some MetaDirEntry of one directory, subdirectories among them, in no order. One call at a time, from
     * any thread. */
    void (*visit)(gpointer user, const char *directory, const GPtrArray *entries);
    MetaListDetail detail;
    gboolean tolerant; /* passes over a directory that cannot be listed */
} MetaListing;

/* Lists the directories of each depth in parallel. Symbolic links are not followed. */
gboolean meta_listing_run(MetaStorage *storage, const MetaListing *listing, gpointer user, GError **error);
