// C++, for parquet-pages.h. Inflates Parquet pages in Hadoop's LZ4, which Java writes: frames of an inflated
// size and then blocks, each after its stored size. Arrow takes a frame to have one block, which holds only
// up to 256 kB.
#pragma once

#include <arrow/buffer.h>
#include <arrow/util/compression.h>
#include <arrow/util/endian.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>

#include <span>

class HadoopLz4Pages final : public parquet::PageReader
{
  public:
    HadoopLz4Pages(std::unique_ptr<parquet::PageReader> stored, arrow::MemoryPool *pool)
        : stored(std::move(stored)), inflated(parquet::AllocateBuffer(pool))
    {
        PARQUET_ASSIGN_OR_THROW(codec, arrow::util::Codec::Create(arrow::Compression::LZ4));
    }
    void set_max_page_header_size(uint32_t size) override
    {
        stored->set_max_page_header_size(size);
    }
    std::shared_ptr<parquet::Page> NextPage() override
    {
        std::shared_ptr<parquet::Page> page = stored->NextPage();
        if (auto v2 = std::dynamic_pointer_cast<parquet::DataPageV2>(page); v2 && v2->is_compressed())
            return inflate(*v2, v2->definition_levels_byte_length() + v2->repetition_levels_byte_length());
        if (auto v1 = std::dynamic_pointer_cast<parquet::DataPageV1>(page))
            return inflate(*v1, 0);
        if (auto dictionary = std::dynamic_pointer_cast<parquet::DictionaryPage>(page))
            return inflate(*dictionary, 0);
        return page;
    }

  private:
    template <typename Page> std::shared_ptr<parquet::Page> inflate(const Page &page, int plain_size)
    {
        std::span<const uint8_t> left(page.data(), page.size());
        auto next = [&left](size_t size) {
            if (size > left.size())
                throw std::runtime_error("an LZ4 page is cut short");
            return std::exchange(left, left.subspan(size)).data();
        };
        auto next_size = [&next] {
            return arrow::bit_util::FromBigEndian(arrow::util::SafeLoadAs<uint32_t>(next(sizeof(uint32_t))));
        };
        PARQUET_THROW_NOT_OK(inflated->Resize(plain_size, false));
        std::copy_n(next(plain_size), plain_size, inflated->mutable_data());
        for (int64_t done = plain_size; !left.empty();) {
            PARQUET_THROW_NOT_OK(inflated->Resize(done + next_size(), false));
            while (done < inflated->size()) {
                uint32_t size = next_size();
                PARQUET_ASSIGN_OR_THROW(int64_t added,
                                        codec->Decompress(size, next(size), inflated->size() - done,
                                                          inflated->mutable_data() + done));
                done += added;
            }
        }
        // The same header over the new bytes.
        auto copy = std::make_shared<Page>(page);
        static_cast<parquet::Page &>(*copy) = parquet::Page(inflated, page.type());
        return copy;
    }

    std::unique_ptr<parquet::PageReader> stored;
    std::shared_ptr<arrow::ResizableBuffer> inflated;
    std::unique_ptr<arrow::util::Codec> codec;
};
