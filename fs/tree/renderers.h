/*
 * Files that need rows are rendered by a child paimonctl, so that no data file is decoded in the daemon: a
 * crash fails one file, Ctrl-C is a signal, and the memory goes back. programs/render.h is the child's side.
 * These functions are thread-safe.
 */
#pragma once

#include "fs/tree/node.h"

/* The child's words are this, the path from "/", and the version that it must find there, if any. */
#define FS_RENDER_WORD "render"

typedef struct FsRenderers FsRenderers;

FsRenderers *fs_renderers_new(void);
void fs_renderers_free(FsRenderers *renderers);

/*
 * Waits for a free place, and then for the child. ESTALE if the child found another version. Another failure
 * is repeated for a moment to those who ask with the same `key`.
 */
MetaFile *fs_renderers_run(const FsNode *node, const char *key, GError **error);
void fs_renderers_forget_failure(FsRenderers *renderers, const char *key);
