/* What log/ and diff/rows/ share. */
#pragma once

#include "fs/tree/node.h"
#include "meta/rows/history/history.h"

/* Writes `op`, `before` and `after` into the object that is open, and ends the line. */
gboolean fs_finish_row_change(FsOutput *out, const MetaRowChange *change, GError **error);

/* For `bind`: rows are read under the newest schema's options. If it cannot be loaded, the read says so. */
void fs_depend_on_newest_schema(FsNode *node);
