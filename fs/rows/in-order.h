/*
 * Tasks that run side by side, and whose output comes as if they had run in turn. What a task makes before
 * its turn waits in memory, then in a temporary file; when both are full, the task waits.
 */
#pragma once

#include "meta/base/error.h"
#include "meta/base/slice.h"

typedef struct FsInOrder FsInOrder;

typedef struct {
    gsize task_count;
    guint threads;
    gint64 disk_size; /* of the temporary file */
    gboolean (*run)(FsInOrder *order, gsize task, gpointer user, GError **error);
    /* Is given each piece, by one thread at a time. */
    gboolean (*take)(MetaSlice piece, gpointer user, GError **error);
    gpointer user;
} FsOrderedWork;

/* The first failure cancels the other tasks. */
gboolean fs_in_order_run(const FsOrderedWork *work, GError **error);

/* For `run`: the task's next piece, which is borrowed. */
gboolean fs_in_order_put(FsInOrder *order, gsize task, MetaSlice piece, GError **error);
