/* The steps of the walk, in order, and what they share. For this folder only. */
#pragma once

#include "meta/audit/walk.h"

gboolean meta_walk_read_roots(MetaWalk *walk, GError **error);
gboolean meta_walk_read_indexes(MetaWalk *walk, GError **error);
gboolean meta_walk_read_statistics(MetaWalk *walk, GError **error);
gboolean meta_walk_read_entries(MetaWalk *walk, GError **error);
gboolean meta_walk_read_blob_refs(MetaWalk *walk, GError **error);

/* What the MetaHeld of a file goes by. Sets `*outside` unless the file is under the table's directory. */
MetaHash meta_walk_key(const MetaWalk *walk, const MetaNamedFile *file, gboolean *outside);

/* Whether `only_name` lets the walk record the file at `path`. */
gboolean meta_walk_wants(const MetaWalk *walk, const char *path);

/* The callers of these hold the lock while threads run. */
gboolean meta_walk_reserve(MetaWalk *walk, GError **error); /* for all that it holds by now */
MetaHeld *meta_walk_hold(MetaWalk *walk, MetaHash key, gint64 size, gboolean outside, guint32 *index);
MetaWalkFile *meta_walk_name(MetaWalk *walk, const MetaNamedFile *file, MetaRootSet holders,
                             MetaRootSet dependents);
/* The schema `id` of each branch that has some of `roots`. */
void meta_walk_name_schema(MetaWalk *walk, gint64 id, MetaRootSet roots, gboolean needed);
void meta_walk_fault(MetaWalk *walk, MetaFileKind kind, const char *path, const GError *error,
                     MetaRootSet roots);

/* The schema that gives paths to the files of `roots`: the last one's own, or else any that can be read. */
MetaSchema *meta_walk_schema(MetaWalk *walk, MetaRootSet roots);
