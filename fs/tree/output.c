#include "fs/tree/output.h"

#include "meta/base/descriptor.h"
#include "meta/base/limits.h"

#include <glib/gstdio.h>

/* How much stays in memory before any is written. */
#define HOLD_SIZE (4 * META_MIB)

FsOutput fs_output_new(int fd)
{
    return (FsOutput){.text = g_string_new(NULL), .fd = fd};
}

void fs_output_clear(FsOutput *out)
{
    g_string_free(out->text, TRUE);
    if (out->owns_fd)
        close(out->fd);
}

static gboolean open_spill(FsOutput *out, GError **error)
{
    g_autofree char *path = NULL;
    g_autoptr(GError) failure = NULL;
    out->fd = g_file_open_tmp("paimonfs-XXXXXX", &path, &failure);
    if (out->fd < 0)
        return meta_fail(error, EIO, "%s; set TMPDIR to a directory with room for large views",
                         failure->message);
    g_unlink(path);
    out->owns_fd = TRUE;
    return TRUE;
}

static gboolean write_all(FsOutput *out, MetaSlice bytes, GError **error)
{
    if (out->fd < 0 && !open_spill(out, error))
        return FALSE;
    out->spilled = TRUE;
    return meta_write_all(out->fd, bytes) ||
           meta_fail(error, errno, "cannot write the rendered file to %s: %s",
                     out->owns_fd ? g_get_tmp_dir() : "standard output", g_strerror(errno));
}

gboolean fs_output_flush(FsOutput *out, GError **error)
{
    gboolean ok = write_all(out, meta_slice_of_text(out->text), error);
    g_string_truncate(out->text, 0);
    return ok;
}

gboolean fs_output_flush_if_large(FsOutput *out, GError **error)
{
    return out->text->len <= HOLD_SIZE || (meta_keep_going(error) && fs_output_flush(out, error));
}

gboolean fs_output_write(FsOutput *out, MetaSlice bytes, GError **error)
{
    if (!out->spilled && out->text->len + bytes.size <= HOLD_SIZE) {
        meta_out_append(out->text, bytes.data, bytes.size);
        return TRUE;
    }
    return fs_output_flush(out, error) && write_all(out, bytes, error);
}

MetaFile *fs_output_finish(FsOutput *out, const char *path, GError **error)
{
    if (out->spilled && !fs_output_flush(out, error))
        return NULL;
    g_autoptr(GBytes) bytes = g_bytes_new(out->text->str, out->text->len);
    out->owns_fd = FALSE;
    MetaFile *file =
        out->spilled ? meta_file_new_from_fd(path, out->fd, error) : meta_file_new_from_bytes(path, bytes);
    if (file != NULL)
        file->stat.mtime = out->mtime;
    return file;
}
