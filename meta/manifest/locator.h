/*
 * Finds files whose partition directory does not follow from its values, in the same way on every storage.
 * For one thread at a time.
 */
#pragma once

#include "meta/manifest/partition.h"

typedef struct MetaLocator MetaLocator;

/* Both must outlast it. */
MetaLocator *meta_locator_new(MetaBranch *branch, const MetaSchema *schema);
void meta_locator_free(MetaLocator *locator);

/*
 * The partition directory that has the file, or else the partition's own. It lasts as long as both do.
 * Settles a likely spelling, from listings no older than `refresh`.
 */
const char *meta_locator_find(MetaLocator *locator, MetaPartition *partition, MetaSlice file_name,
                              GError **error);
