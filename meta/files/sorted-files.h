/*
 * A snapshot's live files, a few megabytes at a time and on all cores. A file with its name and its column
 * sequences takes hundreds of bytes, so the files of a large snapshot are sorted through a temporary file.
 */
#pragma once

#include "meta/files/file-set.h"

/* A file's place within its partition. Files whose spans overlap are a group, and come in one batch. */
typedef struct {
    gint64 first;
    gint64 last;
} MetaSpan;

/* Overlaps no other. */
#define META_EMPTY_SPAN ((MetaSpan){0, -1})

/*
 * `work` or `deliver` may be NULL. There is at least one batch. Its files are in the order of their
 * partitions, their spans and the manifests, and their statistics cannot be found again.
 */
typedef struct {
    /* On all cores. FALSE leaves the file out. */
    gboolean (*place)(gpointer user, const MetaEntry *entry, MetaSpan *span);
    /* On all cores. */
    gboolean (*work)(gpointer user, MetaFileSet *files, GString *text, GError **error);
    /* In order and one at a time, with what `work` has put in `text`. */
    gboolean (*deliver)(gpointer user, MetaFileSet *files, MetaSlice text, GError **error);
    gsize group_text_size; /* about how much `work` puts there for each group */
} MetaBatchWork;

gboolean meta_files_in_batches(const MetaSnapshot *snapshot, MetaSchema *schema, const MetaBatchWork *work,
                               gpointer user, GError **error);

/* The `place` for row ranges. It leaves out files without row ids. */
gboolean meta_place_by_row_ids(gpointer user, const MetaEntry *entry, MetaSpan *span);
