/* The bytes of a file or a link. */
#pragma once

#include "fs/tree/node.h"

/*
 * One whole version, which stays readable for as long as it is held. Its `stat` has the size and the time.
 * What is rendered is cached under `version`: one of the caller's making, or for FS_FIXED one that the node
 * has had. ESTALE if that version is neither cached nor the node's any more.
 */
MetaFile *fs_content_open(const FsNode *node, MetaHash version, GError **error);
void fs_content_forget(FsMount *mount, const char *path, MetaHash version);
/* A query's failure is kept briefly, so that `stat` and `open` share a run. Call this on reporting it. */
void fs_content_forget_failure(FsMount *mount, const char *path, MetaHash version);

/* Writes the content to `fd` as it is rendered. A failure within the first few megabytes writes nothing. */
gboolean fs_content_stream(const FsNode *node, int fd, gint64 limit, GError **error);

char *fs_content_link_target(const FsNode *link, GError **error);
