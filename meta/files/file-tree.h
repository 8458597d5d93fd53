/*
 * A snapshot's live files by path. It holds each file's name and where its entry is; the entry itself is
 * decoded again when it is wanted. Immutable.
 */
#pragma once

#include "meta/base/path-index.h"
#include "meta/manifest/scan.h"

typedef struct {
    MetaPathIndex *paths;

    MetaTable *table;
    MetaManifests manifests;
} MetaFileTree;

/* Cached. */
MetaFileTree *meta_file_tree_load(MetaSnapshot *snapshot, GError **error);
void meta_file_tree_unref(MetaFileTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaFileTree, meta_file_tree_unref)

gboolean meta_file_tree_visit(const MetaFileTree *tree, const char *path, MetaEntryFunc visit, gpointer user,
                              GError **error);
