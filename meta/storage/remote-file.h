/* A file that is read in HTTP ranges, which grow while it is read in order. For this folder only. */
#pragma once

#include "meta/net/http.h"
#include "meta/storage/storage.h"

/* Fetched by the open: all of a small file, and the footer of a Parquet, ORC or sidecar file. */
#define META_TAIL_SIZE 65536

/* Bytes of one version of a file. */
typedef struct {
    MetaResponse response;
    gint64 start;
    gint64 end;
    gint64 file_size;
} MetaPiece;

void meta_piece_clear(MetaPiece *piece);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MetaPiece, meta_piece_clear)

/* Takes the body, without the buffer's spare room, which the cache would not count. */
GBytes *meta_piece_take_bytes(MetaPiece *piece);

/* Fills `piece` with exactly these bytes, of the version that `tail` is of. */
typedef gboolean (*MetaFetchFunc)(MetaStorage *storage, const char *path, const MetaPiece *tail, gint64 start,
                                  gint64 end, MetaPiece *piece, GError **error);

/* Takes `tail`. */
MetaFile *meta_remote_file_new(MetaStorage *storage, const char *path, MetaStat stat, MetaPiece *tail,
                               MetaFetchFunc fetch);
