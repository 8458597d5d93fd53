// Reading Parquet and ORC files with Apache Arrow: interface.h.
#include <arrow/adapters/orc/adapter.h>
#include <arrow/buffer.h>
#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <arrow/util/compression.h>
#include <parquet/arrow/reader.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include "meta/data/arrow/module.h"
#include "meta/data/arrow/nested.h"
#include "meta/data/arrow/parquet-chunk.h"

namespace
{

std::unique_ptr<parquet::ParquetFileReader> open_parquet_reader(MetaArrowFile &file)
{
    return parquet::ParquetFileReader::Open(file.input, reader_properties(file),
                                            file.parquet != nullptr ? file.parquet->metadata() : nullptr);
}

void open_parquet(MetaArrowFile &file)
{
    file.parquet = open_parquet_reader(file);
    auto metadata = file.parquet->metadata();
    for (int i = 0; i < metadata->num_row_groups(); i++)
        file.group_rows.push_back(metadata->RowGroup(i)->num_rows());
    for (int i = 0; i < metadata->num_columns(); i++) {
        const parquet::ColumnDescriptor *column = metadata->schema()->Column(i);
        if (column->schema_node()->repetition() == parquet::Repetition::UNDEFINED)
            throw std::runtime_error("a column is neither required, optional nor repeated");
        if (column->schema_node()->parent() == metadata->schema()->group_node() &&
            column->max_repetition_level() == 0)
            file.columns.emplace(column->name(), i);
    }
    for (int i = 0; i < metadata->schema()->group_node()->field_count(); i++)
        file.names.push_back(metadata->schema()->group_node()->field(i)->name());
}

void open_orc(MetaArrowFile &file)
{
    file.orc = take(arrow::adapters::orc::ORCFileReader::Open(file.input, &file.pool));
    for (int64_t i = 0; i < file.orc->NumberOfStripes(); i++)
        file.group_rows.push_back(file.orc->GetStripeInformation(i).num_rows);
    auto schema = take(file.orc->ReadSchema());
    for (int i = 0; i < schema->num_fields(); i++)
        file.columns.emplace(schema->field(i)->name(), i);
    file.names = schema->field_names();
}

bool open(const MetaArrowInput *input, MetaColumnarFormat format, MetaArrowFile **opened)
{
    return guarded([&] {
        auto file = std::make_unique<MetaArrowFile>();
        file->input = std::make_shared<Input>(*input, &file->pool);
        (format == META_ORC ? open_orc : open_parquet)(*file);
        *opened = file.release();
    });
}

int find_column(const MetaArrowFile *file, const char *name)
{
    int column = -1;
    guarded([&] { column = file->columns.contains(name) ? file->columns.at(name) : -1; });
    return column;
}

std::shared_ptr<arrow::RecordBatchReader> orc_batches(MetaArrowFile &file, int group,
                                                      const std::vector<int> &columns, int batch_rows)
{
    check(file.orc->Seek(file.orc->GetStripeInformation(group).first_row_id));
    auto batches = take(file.orc->NextStripeReader(batch_rows, columns));
    if (batches == nullptr)
        throw std::runtime_error("a stripe lies beyond the last row");
    return batches;
}

parquet::arrow::FileReader &arrow_reader(MetaArrowFile &file)
{
    if (file.parquet_as_arrow == nullptr) {
        parquet::ArrowReaderProperties properties(false);
        properties.set_pre_buffer(false);
        file.parquet_as_arrow =
            take(parquet::arrow::FileReader::Make(&file.pool, open_parquet_reader(file), properties));
    }
    return *file.parquet_as_arrow;
}

std::shared_ptr<arrow::RecordBatchReader> parquet_batches(MetaArrowFile &file, int group,
                                                          const std::vector<int> &columns, int batch_rows)
{
    parquet::arrow::FileReader &reader = arrow_reader(file);
    reader.set_batch_size(batch_rows);
    return take(columns.empty() ? reader.GetRecordBatchReader({group})
                                : reader.GetRecordBatchReader({group}, columns));
}

bool schema(MetaArrowFile *file, ArrowSchema *out)
{
    return guarded([&] {
        std::shared_ptr<arrow::Schema> found;
        if (file->orc != nullptr)
            found = take(file->orc->ReadSchema());
        else
            check(arrow_reader(*file).GetSchema(&found));
        check(arrow::ExportSchema(*found, out));
    });
}

bool stream(MetaArrowFile *file, int group, const int *columns, size_t column_count, int batch_rows,
            ArrowArrayStream *out)
{
    return guarded([&] {
        auto batches = (file->orc != nullptr ? orc_batches : parquet_batches)(
            *file, group, std::vector<int>(columns, columns + column_count), batch_rows);
        check(arrow::ExportRecordBatchReader(std::make_shared<CheckedBatches>(batches), out));
    });
}

bool chunk_range(MetaArrowFile *file, int group, int column, MetaByteRange *range)
{
    return guarded(
        [&] { *range = range_of(*file->parquet->metadata()->RowGroup(group)->ColumnChunk(column)); });
}

bool orc_inflate(int compression, const uint8_t *stored, size_t stored_size, uint8_t *inflated, size_t *size)
{
    using arrow::Compression;
    static constexpr std::array codecs = {Compression::UNCOMPRESSED, Compression::GZIP, Compression::SNAPPY,
                                          Compression::LZO,          Compression::LZ4,  Compression::ZSTD};
    return guarded([&] {
        arrow::util::GZipCodecOptions options;
        options.gzip_format = arrow::util::GZipFormat::DEFLATE;
        auto codec = take(arrow::util::Codec::Create(codecs.at(compression), options));
        auto in = static_cast<int64_t>(stored_size);
        auto room = static_cast<int64_t>(*size);
        // Arrow's one-shot Zstandard call wants the exact size, which ORC does not record.
        if (codec->compression_type() == Compression::ZSTD)
            *size =
                take(take(codec->MakeDecompressor())->Decompress(in, stored, room, inflated)).bytes_written;
        else
            *size = take(codec->Decompress(in, stored, room, inflated));
    });
}

} // namespace

extern "C" __attribute__((visibility("default"))) const MetaArrow META_ARROW_SYMBOL = {
    .failure = [] { return last_failure.c_str(); },
    .open = open,
    .close = [](MetaArrowFile *file) { delete file; },
    .schema = schema,
    .group_count = [](const MetaArrowFile *file) { return static_cast<int>(file->group_rows.size()); },
    .group_rows = [](const MetaArrowFile *file, int group) { return file->group_rows[group]; },
    .find_column = find_column,
    .column_name =
        [](const MetaArrowFile *file, size_t place) {
            return place < file->names.size() ? file->names[place].c_str() : nullptr;
        },
    .stream = stream,
    .chunk_range = chunk_range,
    .chunk_open = chunk_open,
    .chunk_statistics = [](const MetaArrowChunk *chunk) { return chunk->statistics.get(); },
    .chunk_read = chunk_read,
    .chunk_pages = chunk_pages,
    .chunk_page_statistics = chunk_page_statistics,
    .chunk_seek = chunk_seek,
    .chunk_close = [](MetaArrowChunk *chunk) { delete chunk; },
    .orc_inflate = orc_inflate,
    .nested = &nested_functions,
};
