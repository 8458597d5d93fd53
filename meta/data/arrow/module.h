// What the module's C++ sources share: an open file, and turning exceptions and statuses into `false`.
#pragma once

#include <arrow/adapters/orc/adapter.h>
#include <arrow/buffer.h>
#include <arrow/c/abi.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/file_reader.h>

#include "meta/data/arrow/interface.h"

// What one open file may hold at once, so that a damaged length is an error and not an allocation.
constexpr int64_t memory_limit = int64_t{1} << 30;

inline thread_local std::string last_failure;

template <typename Work> bool guarded(Work work) noexcept
{
    try {
        work();
        return true;
    } catch (const std::exception &exception) {
        last_failure = exception.what();
    } catch (...) {
        last_failure = "unknown failure";
    }
    return false;
}

inline void check(const arrow::Status &status)
{
    if (!status.ok())
        throw std::runtime_error(status.message());
}

template <typename T> T take(arrow::Result<T> result)
{
    check(result.status());
    return std::move(result).ValueUnsafe();
}

class Input final : public arrow::io::RandomAccessFile
{
  public:
    Input(const MetaArrowInput &input, arrow::MemoryPool *pool) : input(input), pool(pool)
    {
    }
    arrow::Status Close() override
    {
        return arrow::Status::OK();
    }
    bool closed() const override
    {
        return false;
    }
    arrow::Result<int64_t> GetSize() override
    {
        return input.size;
    }
    arrow::Result<int64_t> Tell() const override
    {
        return position;
    }
    arrow::Status Seek(int64_t to) override
    {
        position = to;
        return arrow::Status::OK();
    }
    arrow::Result<int64_t> Read(int64_t size, void *out) override
    {
        if (size < 0 || !input.read(input.user, position, size, out))
            return arrow::Status::IOError("a length is negative");
        position += size;
        return size;
    }
    arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) override
    {
        ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> buffer, arrow::AllocateBuffer(size, pool));
        ARROW_RETURN_NOT_OK(Read(size, buffer->mutable_data()));
        return buffer;
    }

  private:
    MetaArrowInput input;
    arrow::MemoryPool *pool;
    int64_t position = 0;
};

// Arrow's exported stream would let exceptions through, and C trusts the offsets in a batch.
class CheckedBatches final : public arrow::RecordBatchReader
{
  public:
    explicit CheckedBatches(std::shared_ptr<arrow::RecordBatchReader> batches) : batches(std::move(batches))
    {
    }
    std::shared_ptr<arrow::Schema> schema() const override
    {
        return batches->schema();
    }
    arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch> *batch) override
    {
        bool done = guarded([&] {
            check(batches->ReadNext(batch));
            if (*batch != nullptr)
                check((*batch)->Validate());
        });
        return done ? arrow::Status::OK() : arrow::Status::IOError(last_failure);
    }

  private:
    std::shared_ptr<arrow::RecordBatchReader> batches;
};

struct MetaArrowFile {
    arrow::ProxyMemoryPool counted{arrow::system_memory_pool()};
    arrow::CappedMemoryPool pool{&counted, memory_limit};
    std::shared_ptr<Input> input;
    std::unique_ptr<arrow::adapters::orc::ORCFileReader> orc;
    std::unique_ptr<parquet::ParquetFileReader> parquet;
    std::unique_ptr<parquet::arrow::FileReader> parquet_as_arrow;
    std::vector<int64_t> group_rows;
    std::unordered_map<std::string, int> columns;
    std::vector<std::string> names;
};

// Column chunks are read in pieces of this size, or page by page where pages are larger.
constexpr int64_t read_size = int64_t{64} << 10;

inline parquet::ReaderProperties reader_properties(MetaArrowFile &file)
{
    parquet::ReaderProperties properties(&file.pool);
    properties.enable_buffered_stream();
    properties.set_buffer_size(read_size);
    properties.set_page_checksum_verification(true);
    return properties;
}
