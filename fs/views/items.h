/* A .jsonl file with a line for each of many files, read in parallel. A bad one spoils only its line. */
#pragma once

#include "fs/tree/output.h"

typedef struct {
    GString *text;
    gint64 mtime; /* of what the line shows */
} FsItem;

/*
 * Writes a line's members. If it fails, having written only those that say whose line it is, `error` is added
 * to them. ENOENT means that the item has gone since it was listed, and leaves the line out.
 */
typedef gboolean (*FsItemFunc)(gconstpointer user, gsize index, FsItem *line, GError **error);

gboolean fs_render_items(guint threads, gsize count, FsItemFunc write, gconstpointer user, FsOutput *out,
                         GError **error);
