/*
 * Gives entries their meaning: partition values, paths and layouts. It remembers what it has worked out,
 * since most entries repeat the ones before. For one thread at a time.
 */
#pragma once

#include "meta/manifest/layout.h"
#include "meta/manifest/partition.h"

typedef struct MetaResolver MetaResolver;

typedef enum {
    META_RESOLVE_STREAMING = 0,      /* a result lasts until the next call for the same kind of thing */
    META_RESOLVE_KEEP = 1 << 0,      /* results last as long as the resolver */
    META_RESOLVE_OWN_NAMES = 1 << 1, /* a layout's `current` fields are those of the file's own schema */
} MetaResolveFlags;

/* `schema` is the reader's: it names the columns, and its options shape the paths. */
MetaResolver *meta_resolver_new(MetaBranch *branch, MetaSchema *schema, MetaResolveFlags flags);
void meta_resolver_free(MetaResolver *resolver);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaResolver, meta_resolver_free)

const MetaLayout *meta_resolver_layout(MetaResolver *resolver, const MetaEntry *entry, GError **error);
const MetaPartition *meta_resolver_partition(MetaResolver *resolver, MetaSlice row, GError **error);

/* Sets `path` to where a file of that bucket is in the table; for an external file, where it would be. */
gboolean meta_resolver_path(MetaResolver *resolver, const MetaPartition *partition, gint64 bucket,
                            MetaSlice file_name, GString *path, GError **error);

/* The same for an entry's data file; for a packed changelog, that is the pack. */
gboolean meta_resolver_entry_path(MetaResolver *resolver, const MetaEntry *entry, GString *path,
                                  GError **error);
