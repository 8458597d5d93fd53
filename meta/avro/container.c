#include "meta/avro/container.h"

#include "meta/avro/cursor.h"
#include "meta/base/limits.h"

#define USUAL_HEADER_SIZE 8192
/* Two varints: the record count and the byte size. */
#define BLOCK_PREFIX_SIZE 20

typedef struct {
    MetaSlice schema;
    MetaSlice codec;
    MetaSlice sync;
    gsize size;
} Header;

static gboolean parse_header(MetaSlice bytes, Header *header)
{
    MetaCursor cursor = meta_cursor_of(bytes);
    cursor.at += strlen(META_AVRO_MAGIC);
    *header = (Header){.codec = meta_slice_of_string("null")};
    gsize count = 0;
    do {
        if (!meta_cursor_run(&cursor, &count))
            return FALSE;
        for (gsize i = 0; i < count; i++) {
            MetaSlice key;
            MetaSlice value;
            if (!meta_cursor_bytes(&cursor, &key) || !meta_cursor_bytes(&cursor, &value))
                return FALSE;
            if (meta_slice_equal(key, meta_slice_of_string("avro.schema")))
                header->schema = value;
            else if (meta_slice_equal(key, meta_slice_of_string("avro.codec")))
                header->codec = value;
        }
    } while (count > 0);
    header->size = cursor.at - bytes.data + META_AVRO_SYNC_SIZE;
    return meta_cursor_fixed(&cursor, META_AVRO_SYNC_SIZE, &header->sync);
}

static gboolean read_header(MetaAvroFile *avro, GError **error)
{
    gsize available = MIN((gsize)avro->file->stat.size, META_MAX_AVRO_HEADER_SIZE);
    if (available == 0)
        return meta_damaged(error, "the file is empty");
    for (gsize size = MIN(available, USUAL_HEADER_SIZE);; size = available) {
        g_autoptr(GBytes) start = meta_file_read_bytes(avro->file, 0, size, error);
        if (start == NULL)
            return FALSE;
        MetaSlice bytes = meta_slice_of_bytes(start);
        if (size < strlen(META_AVRO_MAGIC) ||
            memcmp(bytes.data, META_AVRO_MAGIC, strlen(META_AVRO_MAGIC)) != 0)
            return meta_damaged(error, "not an Avro file");
        Header header;
        if (parse_header(bytes, &header)) {
            avro->schema = meta_slice_dup(header.schema);
            avro->first_block = (gint64)header.size;
            memcpy(avro->sync, header.sync.data, META_AVRO_SYNC_SIZE);
            avro->codec = meta_codec_find(header.codec, error);
            return avro->codec != NULL &&
                   (avro->schema != NULL || meta_damaged(error, "the Avro header has no schema"));
        }
        if (size == available)
            return meta_damaged(error, "the Avro header is cut short, or over the limit of %zu bytes",
                                META_MAX_AVRO_HEADER_SIZE);
    }
}

MetaAvroFile *meta_avro_open(MetaFile *file, GError **error)
{
    g_autoptr(MetaAvroFile) avro = g_atomic_rc_box_new0(MetaAvroFile);
    avro->file = meta_file_ref(file);
    avro->stored_size = file->stat.size;
    if (read_header(avro, error))
        return g_steal_pointer(&avro);
    meta_blame(error, file->path);
    return NULL;
}

static void avro_clear(gpointer data)
{
    MetaAvroFile *avro = data;
    meta_file_unref(avro->file);
    g_free(avro->schema);
}

void meta_avro_unref(MetaAvroFile *avro)
{
    g_atomic_rc_box_release_full(avro, avro_clear);
}

void meta_avro_batch_clear(MetaAvroBatch *batch)
{
    g_clear_pointer(&batch->bytes, g_byte_array_unref);
    g_clear_pointer(&batch->blocks, g_array_unref);
}

/* Takes the whole blocks in `batch->bytes`. If there is none, `*needed` is the size of the first. */
static gboolean split_blocks(const MetaAvroFile *avro, gint64 *offset, MetaAvroBatch *batch, gsize *needed,
                             GError **error)
{
    MetaCursor cursor = meta_cursor_of((MetaSlice){batch->bytes->data, batch->bytes->len});
    while (meta_cursor_left(&cursor) > 0) {
        const guint8 *start = cursor.at;
        MetaAvroBlock block = {.offset = *offset};
        gint64 size = 0;
        gboolean has_prefix = meta_cursor_long(&cursor, &block.count) && meta_cursor_long(&cursor, &size);
        if (!has_prefix && batch->blocks->len > 0)
            return TRUE;
        if (!has_prefix || block.count < 0 || size < 0)
            return meta_damaged(error, "cut short or malformed at offset %" G_GINT64_FORMAT, *offset);
        if ((gsize)size > META_MAX_AVRO_BLOCK_SIZE)
            return meta_damaged(error, "a block claims %" G_GINT64_FORMAT " bytes, over the limit of %zu",
                                size, META_MAX_AVRO_BLOCK_SIZE);

        MetaSlice sync;
        *needed = cursor.at - start + size + META_AVRO_SYNC_SIZE;
        if (!meta_cursor_fixed(&cursor, size, &block.stored) ||
            !meta_cursor_fixed(&cursor, META_AVRO_SYNC_SIZE, &sync))
            return TRUE;
        if (memcmp(sync.data, avro->sync, META_AVRO_SYNC_SIZE) != 0)
            return meta_damaged(error, "the block at offset %" G_GINT64_FORMAT " lacks its sync marker",
                                *offset);
        g_array_append_val(batch->blocks, block);
        *offset += (gint64)*needed;
    }
    return TRUE;
}

gboolean meta_avro_read_batch(const MetaAvroFile *avro, gint64 *offset, gsize size, MetaAvroBatch *batch,
                              GError **error)
{
    if (batch->bytes == NULL) {
        batch->bytes = g_byte_array_new();
        batch->blocks = g_array_new(FALSE, FALSE, sizeof(MetaAvroBlock));
    }
    g_array_set_size(batch->blocks, 0);
    size = MIN(MAX(size, BLOCK_PREFIX_SIZE), (gsize)MAX(avro->file->stat.size - *offset, 0));
    while (size > 0 && batch->blocks->len == 0) {
        /* A size that the file does not have is not allocated: the read fails without using the buffer. */
        g_byte_array_set_size(batch->bytes, size <= (gsize)(avro->file->stat.size - *offset) ? size : 0);
        if (!meta_file_read(avro->file, *offset, size, batch->bytes->data, error) ||
            !split_blocks(avro, offset, batch, &size, error))
            return meta_blame(error, avro->file->path);
    }
    return TRUE;
}
