// C++, for parquet-chunk.h. What a Parquet footer says of a column: its type, and the statistics of its
// chunks.
#pragma once

#include <parquet/metadata.h>
#include <parquet/page_index.h>
#include <parquet/schema.h>
#include <parquet/statistics.h>

#include "meta/data/arrow/interface.h"

inline int fraction_digits(const parquet::LogicalType &type)
{
    using Unit = parquet::LogicalType::TimeUnit;
    if (type.is_decimal())
        return dynamic_cast<const parquet::DecimalLogicalType &>(type).scale();
    if (!type.is_timestamp() && !type.is_time())
        return -1;
    Unit::unit unit = type.is_time() ? dynamic_cast<const parquet::TimeLogicalType &>(type).time_unit()
                                     : dynamic_cast<const parquet::TimestampLogicalType &>(type).time_unit();
    return unit == Unit::MILLIS ? 3 : unit == Unit::MICROS ? 6 : 9;
}

inline MetaParquetRows describe(const parquet::ColumnDescriptor &column)
{
    const parquet::LogicalType &type = *column.logical_type();
    MetaParquetRows rows{};
    rows.type = static_cast<MetaParquetType>(column.physical_type());
    rows.width = column.type_length();
    rows.digits = fraction_digits(type);
    rows.precision = type.is_decimal() ? column.type_precision() : -1;
    if (type.is_int()) {
        rows.precision = dynamic_cast<const parquet::IntLogicalType &>(type).bit_width();
        rows.is_unsigned = !dynamic_cast<const parquet::IntLogicalType &>(type).is_signed();
    }
    return rows;
}

// Earlier releases compared strings or decimals by signed bytes, or miscounted the nulls of dictionaries.
inline MetaColumnarWriter identify(const parquet::ApplicationVersion &writer)
{
    if (writer.application_ == "parquet-mr" && !writer.VersionLt({"parquet-mr", 1, 10, 0}))
        return META_WRITER_JAVA;
    return writer.application_ == "parquet-cpp-arrow" && writer.version.major >= 6 ? META_WRITER_CPP
                                                                                   : META_WRITER_OTHER;
}

// It points into itself, so it must stay in place.
class ChunkStatistics
{
  public:
    void read(const parquet::ApplicationVersion &writer, const parquet::ColumnChunkMetaData &chunk,
              const MetaParquetRows &described)
    {
        statistics = {identify(writer), -1, described};
        encoded = chunk.encoded_statistics();
        if (encoded != nullptr && encoded->has_null_count)
            statistics.null_count = encoded->null_count;
        if (encoded != nullptr && encoded->has_min && encoded->has_max)
            keep_bounds(encoded->min(), encoded->max());
    }
    // Those of one page, borrowed from `index`. It has bounds only if the chunk has.
    void read(const MetaParquetStatistics &chunk, const parquet::ColumnIndex &index, size_t page)
    {
        statistics = chunk;
        statistics.null_count = index.has_null_counts() ? index.null_counts().at(page) : -1;
        statistics.bounds.rows = statistics.bounds.count = 0;
        if (chunk.bounds.count > 0 && !index.null_pages().at(page))
            keep_bounds(index.encoded_min_values().at(page), index.encoded_max_values().at(page));
    }
    const MetaParquetStatistics *get() const
    {
        return &statistics;
    }

  private:
    void keep_bounds(const std::string &min, const std::string &max)
    {
        if (keep(0, min) && keep(1, max)) {
            statistics.bounds.rows = statistics.bounds.count = 2;
            statistics.bounds.values = bounds.data();
        }
    }
    // Lays a bound out as a chunk's values are. False if it has not the size of one.
    bool keep(size_t index, const std::string &bound)
    {
        const MetaParquetRows &rows = statistics.bounds;
        MetaParquetBytes bytes{static_cast<uint32_t>(bound.size()),
                               reinterpret_cast<const uint8_t *>(bound.data())};
        auto put = [&](const void *value, size_t size) {
            std::memcpy(reinterpret_cast<uint8_t *>(bounds.data()) + index * size, value, size);
            return true;
        };
        if (rows.type == META_PARQUET_BYTES)
            return put(&bytes, sizeof bytes);
        if (rows.type == META_PARQUET_FIXED)
            return std::cmp_equal(bytes.size, rows.width) &&
                   put(static_cast<void *>(&bytes.data), sizeof bytes.data);
        return rows.type != META_PARQUET_INT96 &&
               std::cmp_equal(bytes.size,
                              parquet::GetTypeByteSize(static_cast<parquet::Type::type>(rows.type))) &&
               put(bytes.data, bytes.size);
    }

    MetaParquetStatistics statistics{};
    std::shared_ptr<parquet::EncodedStatistics> encoded;
    std::array<MetaParquetBytes, 2> bounds{}; // no value is wider
};
