#include "meta/avro/writer.h"

#include "meta/avro/container.h"
#include "meta/base/limits.h"

#include <zlib.h>
#include <zstd.h>

#define BLOCK_SIZE (64 << 10)

G_STATIC_ASSERT(sizeof(MetaHash) == META_AVRO_SYNC_SIZE);

typedef struct {
    gsize start;
    gsize size;
    gint64 count;
} Block;

typedef struct {
    const char *codec;
    int level;
    gboolean (*compress)(MetaSlice plain, int level, GString *out);
} Packing;

void meta_avro_put_header(GString *out, const char *schema, const char *codec, MetaHash sync)
{
    const char *const header[] = {"avro.codec", codec, "avro.schema", schema};
    g_string_append(out, META_AVRO_MAGIC);
    meta_avro_put_long(out, G_N_ELEMENTS(header) / 2);
    for (gsize i = 0; i < G_N_ELEMENTS(header); i++)
        meta_avro_put_bytes(out, meta_slice_of_string(header[i]));
    meta_avro_put_long(out, 0);
    meta_out_append(out, &sync, sizeof sync);
}

void meta_avro_put_block(GString *out, gint64 count, MetaSlice stored, MetaHash sync)
{
    meta_avro_put_long(out, count);
    meta_avro_put_bytes(out, stored);
    meta_out_append(out, &sync, sizeof sync);
}

MetaAvroWriter *meta_avro_writer_new(const char *schema)
{
    MetaAvroWriter *writer = g_new(MetaAvroWriter, 1);
    *writer = (MetaAvroWriter){schema, g_string_new(NULL), g_array_new(FALSE, FALSE, sizeof(Block)), 0};
    return writer;
}

void meta_avro_writer_free(MetaAvroWriter *writer)
{
    g_string_free(writer->bytes, TRUE);
    g_array_unref(writer->blocks);
    g_free(writer);
}

void meta_avro_writer_end_record(MetaAvroWriter *writer)
{
    GArray *blocks = writer->blocks;
    Block last = blocks->len > 0 ? g_array_index(blocks, Block, blocks->len - 1) : (Block){0};
    if (blocks->len == 0 || last.size >= BLOCK_SIZE)
        g_array_append_vals(blocks, &(Block){.start = last.start + last.size}, 1);
    Block *open = &g_array_index(blocks, Block, blocks->len - 1);
    open->size = writer->bytes->len - open->start;
    open->count++;
    writer->count++;
}

static gboolean compress_deflate(MetaSlice plain, int level, GString *out)
{
    z_stream stream = {.next_in = (Bytef *)plain.data, .avail_in = plain.size};
    if (deflateInit2(&stream, level, Z_DEFLATED, -MAX_WBITS, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        return FALSE;
    stream.avail_out = deflateBound(&stream, plain.size);
    stream.next_out = (Bytef *)g_string_set_size(out, stream.avail_out)->str;
    gboolean ended = deflate(&stream, Z_FINISH) == Z_STREAM_END;
    g_string_truncate(out, stream.total_out);
    deflateEnd(&stream);
    return ended;
}

static gboolean compress_zstd(MetaSlice plain, int level, GString *out)
{
    g_string_set_size(out, ZSTD_compressBound(plain.size));
    gsize size = ZSTD_compress(out->str, out->len, plain.data, plain.size, level);
    g_string_truncate(out, size);
    return !ZSTD_isError(size);
}

/* From the loosest to the tightest. The first two are read by every release. */
static const Packing packings[] = {{"null", 0, NULL},
                                   {"deflate", 1, compress_deflate},
                                   {"deflate", 9, compress_deflate},
                                   {"zstandard", 3, compress_zstd},
                                   {"zstandard", 19, compress_zstd}};
#define USUAL_PACKING (&packings[1])

static gboolean pack_blocks(const MetaAvroWriter *writer, const Packing *packing, MetaHash sync, GString *out,
                            GError **error)
{
    g_autoptr(GString) packed = g_string_new(NULL);
    for (guint i = 0; i < writer->blocks->len; i++) {
        const Block *block = &g_array_index(writer->blocks, Block, i);
        MetaSlice plain = {(const guint8 *)writer->bytes->str + block->start, block->size};
        if (packing->compress != NULL && !packing->compress(plain, packing->level, packed))
            return meta_fail(error, ENOMEM, "cannot compress a block with %s", packing->codec);
        meta_avro_put_block(out, block->count, packing->compress != NULL ? meta_slice_of_text(packed) : plain,
                            sync);
    }
    return TRUE;
}

/* Pads the schema with spaces until the header has `size` bytes. Its length prefix can grow with them. */
static gboolean put_padded_header(GString *out, const char *schema, const char *codec, MetaHash sync,
                                  gint64 size)
{
    g_autoptr(GString) padded = g_string_new(schema);
    meta_avro_put_header(out, schema, codec, sync);
    if (size < (gint64)out->len || size > (gint64)META_MAX_AVRO_HEADER_SIZE)
        return FALSE;
    g_autofree char *spaces = g_strnfill(size - out->len, ' ');
    for (g_string_append(padded, spaces);; g_string_truncate(padded, padded->len - 1)) {
        meta_avro_put_header(g_string_truncate(out, 0), padded->str, codec, sync);
        if ((gint64)out->len <= size)
            return (gint64)out->len == size;
    }
}

GBytes *meta_avro_writer_finish(const MetaAvroWriter *writer, gint64 size, GError **error)
{
    MetaHash sync = meta_hash(meta_slice_of_text(writer->bytes));
    for (const Packing *packing = size == META_ABSENT ? USUAL_PACKING : packings;
         packing < packings + G_N_ELEMENTS(packings); packing++) {
        g_autoptr(GString) blocks = g_string_new(NULL);
        g_autoptr(GString) file = g_string_new(NULL);
        if (!pack_blocks(writer, packing, sync, blocks, error))
            return NULL;
        if (size == META_ABSENT)
            meta_avro_put_header(file, writer->schema, packing->codec, sync);
        else if (!put_padded_header(file, writer->schema, packing->codec, sync,
                                    MAX(size, 0) - (gint64)blocks->len))
            continue;
        meta_out_append(file, blocks->str, blocks->len);
        return g_string_free_to_bytes(g_steal_pointer(&file));
    }
    meta_fail(error, EFBIG, "its records do not fit the %" G_GINT64_FORMAT " bytes that are recorded for it",
              size);
    return NULL;
}
