#include "meta/base/spool.h"

#include "meta/base/descriptor.h"
#include "meta/base/out.h"

#include <glib/gstdio.h>

#define READ_SIZE 16384
#define TMPDIR_ADVICE "set TMPDIR to a directory with room for large views"

/* Before each record. */
typedef guint32 Length;

int meta_temporary_file(GError **error)
{
    g_autofree char *path = NULL;
    g_autoptr(GError) failure = NULL;
    int fd = g_file_open_tmp("paimonfs-XXXXXX", &path, &failure);
    if (fd >= 0)
        g_unlink(path);
    else
        meta_fail(error, EIO, "%s; " TMPDIR_ADVICE, failure->message);
    return fd;
}

MetaSpool meta_spool_new(void)
{
    return (MetaSpool){g_string_new(NULL), -1, 0};
}

void meta_spool_clear(MetaSpool *spool)
{
    g_string_free(spool->tail, TRUE);
    if (spool->fd >= 0)
        close(spool->fd);
}

static gboolean write_tail(MetaSpool *spool, GError **error)
{
    if (spool->fd < 0)
        spool->fd = meta_temporary_file(error);
    /* The blame keeps a caller from putting it on the table's file that it is reading. */
    if (spool->fd < 0 || !(meta_write_all(spool->fd, meta_slice_of_text(spool->tail)) ||
                           meta_fail(error, EIO, "%s; " TMPDIR_ADVICE, g_strerror(errno))))
        return meta_blame(error, g_get_tmp_dir());
    spool->in_file += spool->tail->len;
    g_string_truncate(spool->tail, 0);
    return TRUE;
}

gboolean meta_spool_append(MetaSpool *spool, MetaSlice record, GError **error)
{
    Length length = (Length)record.size;
    meta_out_append(spool->tail, &length, sizeof length);
    meta_out_append(spool->tail, record.data, record.size);
    return spool->tail->len < META_SPOOL_MEMORY || write_tail(spool, error);
}

gboolean meta_spool_finish(MetaSpool *spool, GError **error)
{
    if (spool->fd < 0)
        return TRUE;
    if (!write_tail(spool, error))
        return FALSE;
    g_string_free(spool->tail, TRUE);
    spool->tail = g_string_new(NULL);
    return TRUE;
}

/* Makes `ahead` at least that long. */
static gboolean look_ahead(MetaSpoolReader *reader, gsize needed, GError **error)
{
    const MetaSpool *spool = reader->spool;
    gsize left = reader->end - reader->offset;
    if (reader->ahead.size >= needed)
        return TRUE;
    if (spool->fd < 0) {
        reader->ahead = (MetaSlice){(const guint8 *)spool->tail->str + reader->offset, left};
        return TRUE;
    }
    gsize size = MIN(MAX(needed, READ_SIZE), left);
    reader->buffer = g_realloc(reader->buffer, size);
    reader->ahead = (MetaSlice){reader->buffer, size};
    gssize count = TEMP_FAILURE_RETRY(pread(spool->fd, reader->buffer, size, (off_t)reader->offset));
    return (count == (gssize)size && size >= needed) ||
           meta_fail(error, EIO, "cannot read back a temporary file in %s: %s", g_get_tmp_dir(),
                     g_strerror(count < 0 ? errno : EIO));
}

gboolean meta_spool_read(MetaSpoolReader *reader, MetaSlice *record, GError **error)
{
    Length length = 0;
    *record = (MetaSlice){0};
    if (reader->offset == reader->end)
        return TRUE;
    if (!look_ahead(reader, sizeof length, error))
        return FALSE;
    memcpy(&length, reader->ahead.data, sizeof length);
    gsize size = sizeof length + length;
    if (!look_ahead(reader, size, error))
        return FALSE;
    *record = (MetaSlice){reader->ahead.data + sizeof length, length};
    reader->ahead = (MetaSlice){reader->ahead.data + size, reader->ahead.size - size};
    reader->offset += size;
    return TRUE;
}

void meta_spool_reader_clear(MetaSpoolReader *reader)
{
    g_free(reader->buffer);
}
