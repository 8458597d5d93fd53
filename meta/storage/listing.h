/* Listing every file under a table's directory. */
#pragma once

#include "meta/storage/storage.h"

typedef struct {
    /*
     * Gets some MetaDirEntry of one directory, subdirectories among them, in no order. It is called from any
     * thread, but by one at a time.
     */
    void (*visit)(gpointer user, const char *directory, const GPtrArray *entries);
    MetaListDetail detail;
    gboolean tolerant; /* passes over a directory that cannot be listed */
    const char *top;   /* where to start; NULL for the root */
    gboolean (*enters)(gpointer user, const char *directory); /* of those below it; NULL for all */
} MetaListing;

/* Lists the directories of each depth in parallel, before any deeper one. Symbolic links are not followed. */
gboolean meta_listing_run(MetaStorage *storage, const MetaListing *listing, gpointer user, GError **error);
