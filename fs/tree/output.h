/* Where a file is rendered to: memory at first, and a descriptor once it is large. */
#pragma once

#include "meta/base/limits.h"
#include "meta/base/out.h"
#include "meta/storage/storage.h"

/* How much stays in memory before any is written. */
#define FS_HOLD_SIZE (4 * META_MIB)

typedef struct {
    GString *text; /* append here; call fs_output_flush_if_large() now and then if it can grow large */
    gint64 mtime;  /* starts as the node's; see fs_output_depends_on() */

    gint64 limit; /* of its size, beyond which writing fails; G_MAXINT64 unless it is a view of rows */

    int fd; /* where a large one goes */
    gint64 written;
    gboolean owns_fd;
    gboolean spilled;
} FsOutput;

/* With -1 for `fd`, an unlinked temporary file is made when one is needed. */
FsOutput fs_output_new(int fd);
void fs_output_clear(FsOutput *out);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FsOutput, fs_output_clear)

/* Writes `text` out and empties it, if it has grown large. Call it between lines only. */
gboolean fs_output_flush_if_large(FsOutput *out, GError **error);

/* Appends `bytes`, without copying them where it can. */
gboolean fs_output_write(FsOutput *out, MetaSlice bytes, GError **error);

/* Writes what is left in `text`. */
gboolean fs_output_flush(FsOutput *out, GError **error);

/* EFBIG, with what to do about it, if the whole output cannot have this size, which may be an estimate. */
gboolean fs_output_check_size(const FsOutput *out, double size, GError **error);

/* All that was written to an output that was given no descriptor. Errors in reading it blame `path`. */
MetaFile *fs_output_finish(FsOutput *out, const char *path, GError **error);

/* Makes the file's time no earlier than that of something it shows, so that rsync notices a change. */
static inline void fs_output_depends_on(FsOutput *out, gint64 mtime)
{
    out->mtime = MAX(out->mtime, mtime);
}
