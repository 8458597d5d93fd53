/*
 * A directory's entries. They are kept as a rendered file is, so a directory of millions takes no memory.
 * Each is a byte for its kind, its name, and a NUL.
 */
#pragma once

#include "fs/tree/node.h"

/* In a fixed order. Renders no file. */
MetaFile *fs_listing_open(const FsNode *directory, GError **error);

typedef struct {
    FsKind kind;
    const char *name; /* lasts for the call */
    gint64 next;      /* the offset of the entry after it */
} FsEntry;

/* Visits the entries from `offset` on, which is 0 or an entry's `next`, until `visit` returns FALSE. */
gboolean fs_listing_read(MetaFile *listing, gint64 offset,
                         gboolean (*visit)(gpointer user, const FsEntry *entry), gpointer user,
                         GError **error);
