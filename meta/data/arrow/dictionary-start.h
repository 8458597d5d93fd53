// C++, for parquet-pages.h. Writers number a dictionary's entries as they meet them, so the first rows of a
// chunk need only its start. Inflating a whole one takes longer than all else in a look at ten rows.
#pragma once

#include <arrow/util/compression.h>
#include <arrow/util/ubsan.h>
#include <parquet/column_page.h>
#include <parquet/schema.h>

#include "meta/data/arrow/module.h"

constexpr int64_t dictionary_start_size = int64_t{32} << 10;

inline bool inflates_in_part(arrow::Compression::type codec)
{
    return codec == arrow::Compression::ZSTD || codec == arrow::Compression::GZIP;
}

inline int64_t count_whole_entries(const arrow::Buffer &entries, const parquet::ColumnDescriptor &column)
{
    if (column.physical_type() == parquet::Type::FIXED_LEN_BYTE_ARRAY)
        return entries.size() / std::max(column.type_length(), 1);
    if (column.physical_type() != parquet::Type::BYTE_ARRAY)
        return entries.size() / parquet::GetTypeByteSize(column.physical_type());
    constexpr int64_t length_size = sizeof(uint32_t);
    int64_t count = 0;
    for (int64_t end = 0; end + length_size <= entries.size(); count += end <= entries.size() ? 1 : 0)
        end += length_size + arrow::util::SafeLoadAs<uint32_t>(entries.data() + end);
    return count;
}

// `stored` is still compressed.
inline std::shared_ptr<parquet::Page> start_of_dictionary(const parquet::DictionaryPage &stored,
                                                          arrow::Compression::type codec,
                                                          const parquet::ColumnDescriptor &column,
                                                          arrow::MemoryPool *pool)
{
    auto entries = parquet::AllocateBuffer(pool, dictionary_start_size);
    auto done =
        take(take(take(arrow::util::Codec::Create(codec))->MakeDecompressor())
                 ->Decompress(stored.size(), stored.data(), entries->size(), entries->mutable_data()));
    check(entries->Resize(done.bytes_written, false));
    auto count = std::min<int64_t>(count_whole_entries(*entries, column), stored.num_values());
    return std::make_shared<parquet::DictionaryPage>(entries, static_cast<int32_t>(count), stored.encoding());
}
