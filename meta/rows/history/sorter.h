/* Sorts any number of byte strings in bounded memory, through an unlinked temporary file. For one thread. */
#pragma once

#include "meta/base/error.h"
#include "meta/base/slice.h"

typedef struct MetaSorter MetaSorter;

typedef struct {
    MetaSlice key; /* without data at the end */
    MetaSlice value;
} MetaSortItem;

/* Holds about `memory` bytes, and 64 kB more for each time that those were full. */
MetaSorter *meta_sorter_new(gsize memory);
void meta_sorter_free(MetaSorter *sorter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaSorter, meta_sorter_free)

gboolean meta_sorter_add(MetaSorter *sorter, MetaSortItem item, GError **error);

/* By key and then by value. The item lasts until the next call. Nothing can be added afterwards. */
gboolean meta_sorter_next(MetaSorter *sorter, MetaSortItem *item, GError **error);
