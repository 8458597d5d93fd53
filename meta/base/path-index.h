/*
 * A tree of relative paths, with a small value for each file. A large one lies in a temporary file, with one
 * name in memory for each 4 kB. The top directory is "". Any thread can read a finished index.
 */
#pragma once

#include "meta/base/cache.h"
#include "meta/base/name.h"

typedef struct MetaPathIndex MetaPathIndex;

/* `cache` is where the work of sorting reserves its memory. */
MetaPathIndex *meta_path_index_new(MetaCache *cache, gsize value_size);
void meta_path_index_free(MetaPathIndex *index);

/* Adds the file's directories too. Of a path that is added twice, the first value stays. */
gboolean meta_path_index_add(MetaPathIndex *index, const char *path, gconstpointer value, GError **error);

/* Adds to `*cost` what the index should cost in a cache: its memory, and a charge for its temporary file. */
gboolean meta_path_index_finish(MetaPathIndex *index, gsize *cost, GError **error);

typedef enum { META_INDEXED_DIRECTORY = 'd', META_INDEXED_FILE = 'f' } MetaIndexedKind;

/* ENOENT if there is none. Unless `value` is NULL, it gets a file's value. */
gboolean meta_path_index_find(const MetaPathIndex *index, MetaIndexedKind kind, const char *path,
                              gpointer value, GError **error);

/* Both arguments last for the call. `value` is a file's, and is not aligned. */
typedef gboolean (*MetaPathFunc)(gpointer user, const char *name, gconstpointer value, GError **error);

/* The subdirectories or the files of a directory, in the order of their names. */
gboolean meta_path_index_visit(const MetaPathIndex *index, MetaIndexedKind kind, const char *directory,
                               MetaPathFunc visit, gpointer user, GError **error);
gboolean meta_path_index_list(const MetaPathIndex *index, MetaIndexedKind kind, const char *directory,
                              MetaNameSink *names, GError **error);
