/*
 * A snapshot's live files by path. It holds each file's name and where its entry is, under 100 bytes a file;
 * the entry itself is decoded again when it is wanted. Immutable. The top directory is "".
 */
#pragma once

#include "meta/base/name.h"
#include "meta/manifest/scan.h"

typedef struct MetaFileTree MetaFileTree;

/* Cached. */
MetaFileTree *meta_file_tree_load(MetaSnapshot *snapshot, GError **error);
void meta_file_tree_unref(MetaFileTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaFileTree, meta_file_tree_unref)

gboolean meta_file_tree_has_directory(const MetaFileTree *tree, const char *path);
gboolean meta_file_tree_has_file(const MetaFileTree *tree, const char *path);

/* In the order of the names. */
void meta_file_tree_list_directories(const MetaFileTree *tree, const char *path, MetaNameSink *names);
void meta_file_tree_list_files(const MetaFileTree *tree, const char *path, MetaNameSink *names);

gboolean meta_file_tree_visit(const MetaFileTree *tree, const char *path, MetaEntryFunc visit, gpointer user,
                              GError **error);
