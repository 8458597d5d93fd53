/* A query's rows as a file: in the order of the plans' units, and the same bytes on any number of threads. */
#pragma once

#include "fs/rows/format.h"
#include "fs/tree/node.h"

/* The `render` of a node that fs_bind_query() has bound. */
gboolean fs_export_rows(const FsNode *node, FsRowFormat format, FsOutput *out, GError **error);
