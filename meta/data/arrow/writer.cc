#include "meta/data/arrow/writer.h"

#include "meta/data/arrow/module.h"

#include <arrow/io/memory.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>
#include <parquet/statistics.h>

namespace
{

using parquet::LogicalType;
using parquet::Type;
using parquet::schema::GroupNode;

constexpr std::string_view magic = "PAR1";
constexpr int wide_decimal_size = 16;
// Each column holds a page that is not yet compressed.
constexpr int64_t page_size = 256 << 10;

using Annotated = std::pair<std::shared_ptr<const LogicalType>, Type::type>;

Annotated leaf_type(const MetaParquetNode &node)
{
    using Unit = LogicalType::TimeUnit;
    const int digits = node.precision;
    switch (node.kind) {
    case META_NODE_BOOLEAN:
        return {LogicalType::None(), Type::BOOLEAN};
    case META_NODE_INTEGER:
        return {LogicalType::Int(node.precision, true), node.precision == 64 ? Type::INT64 : Type::INT32};
    case META_NODE_FLOAT:
        return {LogicalType::None(), Type::FLOAT};
    case META_NODE_DOUBLE:
        return {LogicalType::None(), Type::DOUBLE};
    case META_NODE_DECIMAL:
        return {LogicalType::Decimal(digits, node.scale), digits <= META_INT32_DIGITS ? Type::INT32
                                                          : digits <= META_INT64_DIGITS
                                                              ? Type::INT64
                                                              : Type::FIXED_LEN_BYTE_ARRAY};
    case META_NODE_DATE:
        return {LogicalType::Date(), Type::INT32};
    case META_NODE_TIME:
        return {LogicalType::Time(false, Unit::MILLIS), Type::INT32};
    case META_NODE_TIMESTAMP:
    case META_NODE_INSTANT:
        return {LogicalType::Timestamp(node.kind == META_NODE_INSTANT, digits == 3   ? Unit::MILLIS
                                                                       : digits == 6 ? Unit::MICROS
                                                                                     : Unit::NANOS),
                Type::INT64};
    case META_NODE_STRING:
        return {LogicalType::String(), Type::BYTE_ARRAY};
    case META_NODE_JSON:
        return {LogicalType::JSON(), Type::BYTE_ARRAY};
    default:
        return {LogicalType::None(), Type::BYTE_ARRAY};
    }
}

// Moves `next` past the node and all that is below it.
parquet::schema::NodePtr take_node(const MetaParquetNode *&next)
{
    const MetaParquetNode &node = *next++;
    const auto repetition = node.repetition == META_NODE_REQUIRED   ? parquet::Repetition::REQUIRED
                            : node.repetition == META_NODE_OPTIONAL ? parquet::Repetition::OPTIONAL
                                                                    : parquet::Repetition::REPEATED;
    if (node.kind > META_NODE_MAP) {
        auto [logical, physical] = leaf_type(node);
        return parquet::schema::PrimitiveNode::Make(node.name, repetition, logical, physical,
                                                    physical == Type::FIXED_LEN_BYTE_ARRAY ? wide_decimal_size
                                                                                           : -1);
    }
    parquet::schema::NodeVector children(node.child_count);
    for (auto &child : children)
        child = take_node(next);
    return GroupNode::Make(node.name, repetition, children,
                           node.kind == META_NODE_LIST  ? LogicalType::List()
                           : node.kind == META_NODE_MAP ? LogicalType::Map()
                                                        : nullptr);
}

std::shared_ptr<GroupNode> make_schema(const MetaParquetNode *nodes)
{
    return std::static_pointer_cast<GroupNode>(take_node(nodes));
}

// Without a page index, whose offsets would be those of the small file.
std::shared_ptr<parquet::WriterProperties> make_properties()
{
    return parquet::WriterProperties::Builder()
        .memory_pool(arrow::system_memory_pool())
        ->compression(parquet::Compression::ZSTD)
        ->compression_level(1)
        ->disable_dictionary()
        ->disable_write_page_index()
        ->set_size_statistics_level(parquet::SizeStatisticsLevel::None)
        ->data_pagesize(page_size)
        ->build();
}

std::shared_ptr<arrow::io::BufferOutputStream> make_sink()
{
    return take(arrow::io::BufferOutputStream::Create(page_size, arrow::system_memory_pool()));
}

MetaWrittenBytes bytes_of(const arrow::Buffer &buffer)
{
    return {buffer.data(), static_cast<size_t>(buffer.size())};
}

} // namespace

struct MetaGroupWriter {
    std::shared_ptr<arrow::io::BufferOutputStream> sink = make_sink();
    std::unique_ptr<parquet::ParquetFileWriter> file;
    parquet::RowGroupWriter *group = nullptr;
    std::shared_ptr<arrow::Buffer> written;
};

struct MetaFooterWriter {
    parquet::SchemaDescriptor schema;
    std::unique_ptr<parquet::FileMetaDataBuilder> builder;
    int64_t offset = magic.size(); // of the next group's pages
    std::shared_ptr<arrow::Buffer> written;
};

namespace
{

bool group_open(const MetaParquetNode *schema, MetaGroupWriter **opened)
{
    return guarded([&] {
        auto writer = std::make_unique<MetaGroupWriter>();
        writer->file = parquet::ParquetFileWriter::Open(writer->sink, make_schema(schema), make_properties());
        writer->group = writer->file->AppendBufferedRowGroup();
        *opened = writer.release();
    });
}

template <typename Stored>
void write_as(parquet::ColumnWriter *column, const MetaParquetLeaf &rows, const void *values)
{
    static_cast<parquet::TypedColumnWriter<Stored> *>(column)->WriteBatch(
        static_cast<int64_t>(rows.level_count), rows.definitions, rows.repetitions,
        static_cast<const typename Stored::c_type *>(values));
}

void write_bytes(parquet::ColumnWriter *column, const MetaParquetLeaf &rows)
{
    std::vector<parquet::ByteArray> values(rows.value_count);
    const uint8_t *at = rows.bytes;
    for (size_t i = 0; i < rows.value_count; at += values[i++].len)
        values[i] = {static_cast<const uint32_t *>(rows.values)[i], at};
    write_as<parquet::ByteArrayType>(column, rows, values.data());
}

void write_wide_decimals(parquet::ColumnWriter *column, const MetaParquetLeaf &rows)
{
    std::vector<parquet::FixedLenByteArray> values(rows.value_count);
    for (size_t i = 0; i < rows.value_count; i++)
        values[i].ptr = static_cast<const uint8_t *>(rows.values) + i * wide_decimal_size;
    write_as<parquet::FLBAType>(column, rows, values.data());
}

bool group_write(MetaGroupWriter *writer, int leaf, const MetaParquetLeaf *rows)
{
    return guarded([&] {
        parquet::ColumnWriter *column = writer->group->column(leaf);
        switch (column->type()) {
        case Type::BOOLEAN:
            return write_as<parquet::BooleanType>(column, *rows, rows->values);
        case Type::INT32:
            return write_as<parquet::Int32Type>(column, *rows, rows->values);
        case Type::INT64:
            return write_as<parquet::Int64Type>(column, *rows, rows->values);
        case Type::FLOAT:
            return write_as<parquet::FloatType>(column, *rows, rows->values);
        case Type::DOUBLE:
            return write_as<parquet::DoubleType>(column, *rows, rows->values);
        case Type::BYTE_ARRAY:
            return write_bytes(column, *rows);
        default:
            return write_wide_decimals(column, *rows);
        }
    });
}

bool group_finish(MetaGroupWriter *writer, MetaWrittenBytes *small_file)
{
    return guarded([&] {
        writer->file->Close();
        writer->file.reset();
        writer->written = take(writer->sink->Finish());
        *small_file = bytes_of(*writer->written);
    });
}

bool footer_open(const MetaParquetNode *schema, MetaFooterWriter **opened, MetaWrittenBytes *head)
{
    return guarded([&] {
        auto footer = std::make_unique<MetaFooterWriter>();
        footer->schema.Init(make_schema(schema));
        footer->builder = parquet::FileMetaDataBuilder::Make(&footer->schema, make_properties());
        *head = {reinterpret_cast<const uint8_t *>(magic.data()), magic.size()};
        *opened = footer.release();
    });
}

void copy_chunk(const parquet::ColumnChunkMetaData &chunk, int64_t shift,
                parquet::ColumnChunkMetaDataBuilder *copy)
{
    if (auto statistics = chunk.encoded_statistics()) {
        statistics->set_is_signed(copy->descr()->sort_order() == parquet::SortOrder::SIGNED);
        copy->SetStatistics(*statistics);
    }
    std::map<parquet::Encoding::type, int32_t> pages;
    for (const parquet::PageEncodingStats &counted : chunk.encoding_stats())
        pages[counted.encoding] += counted.count;
    copy->Finish(chunk.num_values(), 0, -1, chunk.data_page_offset() + shift, chunk.total_compressed_size(),
                 chunk.total_uncompressed_size(), false, false, {}, pages);
}

bool footer_add(MetaFooterWriter *footer, MetaWrittenBytes small_file, MetaWrittenBytes *pages)
{
    return guarded([&] {
        auto bytes = std::make_shared<arrow::Buffer>(small_file.data, static_cast<int64_t>(small_file.size));
        auto metadata = parquet::ReadMetaData(std::make_shared<arrow::io::BufferReader>(bytes));
        auto group = metadata->RowGroup(0);
        parquet::RowGroupMetaDataBuilder *copy = footer->builder->AppendRowGroup();
        int64_t end = magic.size();
        for (int i = 0; i < group->num_columns(); i++) {
            auto chunk = group->ColumnChunk(i);
            copy_chunk(*chunk, footer->offset - static_cast<int64_t>(magic.size()), copy->NextColumnChunk());
            end = std::max(end, chunk->data_page_offset() + chunk->total_compressed_size());
        }
        copy->set_num_rows(group->num_rows());
        copy->Finish(group->total_byte_size());
        *pages = {small_file.data + magic.size(), end - magic.size()};
        footer->offset += static_cast<int64_t>(pages->size);
    });
}

bool footer_finish(MetaFooterWriter *footer, MetaWrittenBytes *tail)
{
    return guarded([&] {
        auto sink = make_sink();
        parquet::WriteFileMetaData(*footer->builder->Finish(), sink.get());
        footer->written = take(sink->Finish());
        *tail = bytes_of(*footer->written);
    });
}

} // namespace

extern "C" __attribute__((visibility("default"))) const MetaParquetWriter META_PARQUET_WRITER_SYMBOL = {
    .failure = [] { return last_failure.c_str(); },
    .group_open = group_open,
    .group_write = group_write,
    .group_finish = group_finish,
    .group_close = [](MetaGroupWriter *writer) { delete writer; },
    .footer_open = footer_open,
    .footer_add = footer_add,
    .footer_finish = footer_finish,
    .footer_close = [](MetaFooterWriter *footer) { delete footer; },
};
