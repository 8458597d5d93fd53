#include "fs/tree/output.h"

#include "meta/base/descriptor.h"
#include "meta/base/spool.h"

FsOutput fs_output_new(int fd)
{
    return (FsOutput){.text = g_string_new(NULL), .limit = G_MAXINT64, .fd = fd};
}

void fs_output_clear(FsOutput *out)
{
    g_string_free(out->text, TRUE);
    if (out->owns_fd)
        close(out->fd);
}

gboolean fs_output_check_size(const FsOutput *out, double size, GError **error)
{
    if (out->limit == G_MAXINT64 || size <= (double)out->limit)
        return TRUE;
    g_autofree char *limit = g_format_size_full(out->limit, G_FORMAT_SIZE_IEC_UNITS);
    return meta_fail(
        error, EFBIG,
        "the result does not fit in spill_size (%s); ask for less, with a condition or, under "
        "rows/ and records/, with `select` or `limit N`; or stream it with `paimonctl TABLE cat PATH`",
        limit);
}

static gboolean write_all(FsOutput *out, MetaSlice bytes, GError **error)
{
    out->written += (gint64)bytes.size;
    if (!fs_output_check_size(out, (double)out->written, error))
        return FALSE;
    if (out->fd < 0) {
        out->fd = meta_temporary_file(error);
        out->owns_fd = out->fd >= 0;
        if (!out->owns_fd)
            return FALSE;
    }
    out->spilled = TRUE;
    return meta_write_all(out->fd, bytes) ||
           meta_fail(error, errno, "cannot write the rendered file to %s: %s",
                     out->owns_fd || out->limit < G_MAXINT64 ? g_get_tmp_dir() : "standard output",
                     g_strerror(errno));
}

gboolean fs_output_flush(FsOutput *out, GError **error)
{
    gboolean ok = write_all(out, meta_slice_of_text(out->text), error);
    g_string_truncate(out->text, 0);
    return ok;
}

gboolean fs_output_flush_if_large(FsOutput *out, GError **error)
{
    if (out->text->len <= FS_HOLD_SIZE)
        return fs_output_check_size(out, (double)out->written + (double)out->text->len, error);
    return meta_keep_going(error) && fs_output_flush(out, error);
}

gboolean fs_output_write(FsOutput *out, MetaSlice bytes, GError **error)
{
    if (!out->spilled && out->text->len + bytes.size <= FS_HOLD_SIZE) {
        meta_out_append(out->text, bytes.data, bytes.size);
        return fs_output_check_size(out, (double)out->text->len, error);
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
