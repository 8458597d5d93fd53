/* Rows as .parquet: each piece is a row group. */
#include "fs/rows/format.h"
#include "fs/rows/parquet-columns.h"
#include "meta/data/arrow/loader.h"

/* Before compression. A thread holds one group, and hands Arrow a batch at a time. */
#define GROUP_SIZE (4 * META_MIB)
#define BATCH_SIZE (256 << 10)
/* With fewer rows, a batch of a wide table costs more in calls than in values. */
#define MIN_BATCH_ROWS 256
#define MAX_BATCH_SIZE (2 * META_MIB)
#define GOOD_GROUP_ROWS 100000

typedef struct {
    FsRowFile file;
    const GPtrArray *fields;
    FsOutput *out;
    const MetaParquetWriter *writer;
    GArray *schema;
    MetaFooterWriter *footer;
} Parquet;

typedef struct {
    FsRowEncoder encoder;
    const Parquet *parquet;
    FsParquetColumns *batch;
    gsize batch_rows;
    MetaGroupWriter *group; /* NULL until it has a batch */
    gsize group_size;
    MetaGroupWriter *finished; /* it holds the last piece */
} Encoder;

static gboolean fail_in_arrow(const Parquet *parquet, GError **error)
{
    return meta_fail(error, EIO, "cannot write Parquet: %s", parquet->writer->failure());
}

static gboolean write_batch(Encoder *encoder, GError **error)
{
    const Parquet *parquet = encoder->parquet;
    g_clear_pointer(&encoder->finished, parquet->writer->group_close);
    encoder->group_size += fs_parquet_columns_size(encoder->batch);
    encoder->encoder.is_full = encoder->group_size >= GROUP_SIZE;
    encoder->batch_rows = 0;
    return ((encoder->group != NULL ||
             parquet->writer->group_open((const MetaParquetNode *)parquet->schema->data, &encoder->group)) &&
            fs_parquet_columns_flush(encoder->batch, parquet->writer, encoder->group)) ||
           fail_in_arrow(parquet, error);
}

static gboolean add(FsRowEncoder *base, const MetaValue *row, GError **error)
{
    Encoder *encoder = (Encoder *)base;
    if (!fs_parquet_columns_add(encoder->batch, row, error))
        return FALSE;
    gsize room = ++encoder->batch_rows < MIN_BATCH_ROWS ? MAX_BATCH_SIZE : BATCH_SIZE;
    return fs_parquet_columns_size(encoder->batch) < room || write_batch(encoder, error);
}

static gboolean take_piece(FsRowEncoder *base, MetaSlice *piece, GError **error)
{
    Encoder *encoder = (Encoder *)base;
    if (!write_batch(encoder, error))
        return FALSE;
    encoder->finished = g_steal_pointer(&encoder->group);
    encoder->group_size = 0;
    base->is_full = FALSE;
    MetaWrittenBytes bytes = {0};
    gboolean ok = encoder->parquet->writer->group_finish(encoder->finished, &bytes);
    *piece = (MetaSlice){bytes.data, bytes.size};
    return ok || fail_in_arrow(encoder->parquet, error);
}

static void encoder_free(FsRowEncoder *base)
{
    Encoder *encoder = (Encoder *)base;
    g_clear_pointer(&encoder->group, encoder->parquet->writer->group_close);
    g_clear_pointer(&encoder->finished, encoder->parquet->writer->group_close);
    fs_parquet_columns_free(encoder->batch);
    g_free(encoder);
}

static FsRowEncoder *new_encoder(const FsRowFile *file)
{
    const Parquet *parquet = (const Parquet *)file;
    Encoder *encoder = g_new(Encoder, 1);
    *encoder = (Encoder){{add, take_piece, encoder_free, FALSE},
                         parquet,
                         .batch = fs_parquet_columns_new(parquet->fields, parquet->schema)};
    return &encoder->encoder;
}

/* `bytes` come from a call of Arrow's writer, which returned `succeeded`. */
static gboolean write_or_fail(const Parquet *parquet, gboolean succeeded, const MetaWrittenBytes *bytes,
                              GError **error)
{
    return succeeded ? fs_output_write(parquet->out, (MetaSlice){bytes->data, bytes->size}, error)
                     : fail_in_arrow(parquet, error);
}

static gboolean append(FsRowFile *file, MetaSlice piece, GError **error)
{
    const Parquet *parquet = (Parquet *)file;
    MetaWrittenBytes pages = {0};
    return write_or_fail(
        parquet,
        parquet->writer->footer_add(parquet->footer, (MetaWrittenBytes){piece.data, piece.size}, &pages),
        &pages, error);
}

static gboolean finish(FsRowFile *file, GError **error)
{
    const Parquet *parquet = (Parquet *)file;
    MetaWrittenBytes tail = {0};
    return write_or_fail(parquet, parquet->writer->footer_finish(parquet->footer, &tail), &tail, error);
}

static void parquet_free(FsRowFile *file)
{
    Parquet *parquet = (Parquet *)file;
    g_clear_pointer(&parquet->footer, parquet->writer->footer_close);
    g_array_unref(parquet->schema);
    g_free(parquet);
}

FsRowFile *fs_parquet_file_new(const GPtrArray *fields, FsOutput *out, GError **error)
{
    const MetaParquetWriter *writer = meta_arrow_symbol(G_STRINGIFY(META_PARQUET_WRITER_SYMBOL), error);
    if (writer == NULL)
        return NULL;
    Parquet *parquet = g_new(Parquet, 1);
    *parquet = (Parquet){{new_encoder, append, finish, parquet_free, .piece_rows = GOOD_GROUP_ROWS},
                         fields,
                         out,
                         writer,
                         .schema = fs_parquet_schema_new(fields)};
    MetaWrittenBytes head = {0};
    if (write_or_fail(
            parquet,
            writer->footer_open((const MetaParquetNode *)parquet->schema->data, &parquet->footer, &head),
            &head, error))
        return &parquet->file;
    parquet_free(&parquet->file);
    return NULL;
}
