/* The two snapshots of a name such as 3..7, tag-month-end..12 or 3..latest. */
#pragma once

#include "fs/tree/node.h"

/* Each is the named node, as if it stood in that snapshot's directory. */
typedef struct {
    FsNode *from;
    FsNode *to;
} FsSides;

/* For `bind`. */
gboolean fs_bind_sides(FsNode *node, const char *stem, GError **error);

/* For `render`: the sides that were bound, each with its snapshot and its schema. */
gboolean fs_sides_load(FsSides *sides, const FsNode *node, GError **error);
void fs_sides_clear(FsSides *sides);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FsSides, fs_sides_clear)
