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

#include "meta/data/arrow/hadoop-lz4.h"
#include "meta/data/arrow/module.h"
#include "meta/data/arrow/nested.h"
#include "meta/data/arrow/parquet-footer.h"

namespace
{

// Column chunks are read in pieces of this size, or page by page where pages are larger.
constexpr int64_t read_size = int64_t{64} << 10;

} // namespace

struct MetaArrowChunk {
    std::shared_ptr<parquet::ColumnReader> reader;
    bool has_dictionary;
    MetaParquetRows rows;
    ChunkStatistics statistics;
    std::vector<int16_t> levels;
    std::vector<int16_t> repeats;
    std::vector<MetaParquetBytes> values; // no value or index is wider
};

namespace
{

parquet::ReaderProperties reader_properties(MetaArrowFile &file)
{
    parquet::ReaderProperties properties(&file.pool);
    properties.enable_buffered_stream();
    properties.set_buffer_size(read_size);
    properties.set_page_checksum_verification(true);
    return properties;
}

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

MetaByteRange range_of(const parquet::ColumnChunkMetaData &chunk)
{
    bool has_dictionary = chunk.has_dictionary_page() && chunk.dictionary_page_offset() > 0;
    return {has_dictionary ? chunk.dictionary_page_offset() : chunk.data_page_offset(),
            chunk.total_compressed_size()};
}

bool chunk_range(MetaArrowFile *file, int group, int column, MetaByteRange *range)
{
    return guarded(
        [&] { *range = range_of(*file->parquet->metadata()->RowGroup(group)->ColumnChunk(column)); });
}

std::shared_ptr<parquet::ColumnReader> open_hadoop_lz4(MetaArrowFile &file,
                                                       const parquet::ColumnChunkMetaData &chunk,
                                                       const parquet::ColumnDescriptor &column)
{
    parquet::ReaderProperties properties = reader_properties(file);
    MetaByteRange range = range_of(chunk);
    auto stored =
        parquet::PageReader::Open(properties.GetStream(file.input, range.offset, range.size),
                                  chunk.num_values(), arrow::Compression::UNCOMPRESSED, properties, column);
    return parquet::ColumnReader::Make(
        &column, std::make_unique<HadoopLz4Pages>(std::move(stored), &file.pool), &file.pool);
}

bool chunk_open(MetaArrowFile *file, int group, int column, int batch_rows, MetaArrowChunk **opened)
{
    return guarded([&] {
        auto chunk = std::make_unique<MetaArrowChunk>();
        auto row_group = file->parquet->RowGroup(group);
        // The dictionary is exposed only if every page of the chunk uses it.
        chunk->reader = row_group->ColumnWithExposeEncoding(column, parquet::ExposedEncoding::DICTIONARY);
        chunk->has_dictionary = chunk->reader->GetExposedEncoding() == parquet::ExposedEncoding::DICTIONARY;
        auto stored = row_group->metadata()->ColumnChunk(column);
        if (stored->type() != chunk->reader->type())
            throw std::runtime_error("its footer gives a column two types");
        if (stored->compression() == arrow::Compression::LZ4_HADOOP)
            chunk->reader = open_hadoop_lz4(*file, *stored, *chunk->reader->descr());
        chunk->rows = describe(*chunk->reader->descr());
        chunk->statistics.read(file->parquet->metadata()->writer_version(), *stored, chunk->rows);
        chunk->levels.resize(batch_rows);
        chunk->repeats.resize(chunk->reader->descr()->max_repetition_level() > 0 ? batch_rows : 0);
        chunk->values.resize(batch_rows);
        *opened = chunk.release();
    });
}

template <typename Type> void read_rows(MetaArrowChunk &chunk)
{
    using Value = typename Type::c_type;
    static_assert(sizeof(Value) <= sizeof(MetaParquetBytes));
    auto &reader = static_cast<parquet::TypedColumnReader<Type> &>(*chunk.reader);
    MetaParquetRows &rows = chunk.rows;
    auto room = static_cast<int64_t>(chunk.levels.size());
    void *buffer = chunk.values.data();
    rows.present = chunk.levels.data();
    rows.repeats = chunk.repeats.data();
    if (!chunk.has_dictionary) {
        rows.values = buffer;
        rows.rows = reader.ReadBatch(room, chunk.levels.data(), chunk.repeats.data(),
                                     static_cast<Value *>(buffer), &rows.count);
        return;
    }
    const Value *dictionary = nullptr;
    rows.rows = reader.ReadBatchWithDictionary(room, chunk.levels.data(), chunk.repeats.data(),
                                               static_cast<int32_t *>(buffer), &rows.count, &dictionary,
                                               &rows.dictionary_size);
    rows.indices = static_cast<int32_t *>(buffer);
    rows.values = dictionary;
}

bool chunk_read(MetaArrowChunk *chunk, MetaParquetRows *rows)
{
    static_assert(offsetof(parquet::ByteArray, ptr) == offsetof(MetaParquetBytes, data));
    static constexpr std::array by_type = {read_rows<parquet::BooleanType>,   read_rows<parquet::Int32Type>,
                                           read_rows<parquet::Int64Type>,     read_rows<parquet::Int96Type>,
                                           read_rows<parquet::FloatType>,     read_rows<parquet::DoubleType>,
                                           read_rows<parquet::ByteArrayType>, read_rows<parquet::FLBAType>};
    return guarded([&] {
        by_type.at(chunk->rows.type)(*chunk);
        *rows = chunk->rows;
    });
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
    .chunk_close = [](MetaArrowChunk *chunk) { delete chunk; },
    .orc_inflate = orc_inflate,
    .nested = &nested_functions,
};
