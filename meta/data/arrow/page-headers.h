// C++, for parquet-pages.h. Reads the sizes out of a Parquet page's header, which Arrow keeps to itself.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <utility>

struct PageHeader {
    int64_t size = 0;
    int64_t stored_size = -1; // of the page after it
    int64_t values = 0;       // none in a dictionary page
};

// Thrift's compact protocol, as far as a header uses it.
class PageHeaderParser
{
  public:
    // Nothing if `bytes` do not start with a whole header.
    static std::optional<PageHeader> parse(std::span<const uint8_t> bytes)
    {
        PageHeaderParser parser(bytes);
        try {
            parser.read_struct(0, 0);
        } catch (const std::out_of_range &) {
            return std::nullopt;
        }
        parser.header.size = static_cast<int64_t>(bytes.size() - parser.left.size());
        return parser.header.stored_size >= 0 && parser.header.values >= 0 ? std::optional(parser.header)
                                                                           : std::nullopt;
    }

  private:
    enum Type : uint8_t { True = 1, False, Byte, Int16, Int32, Int64, Double, Binary, Struct = 12 };
    enum Field : uint8_t { ValueCount = 1, StoredSize = 3, DataPage = 5, DataPageV2 = 8 };
    static constexpr int max_depth = 4;

    explicit PageHeaderParser(std::span<const uint8_t> bytes) : left(bytes)
    {
    }
    const uint8_t *next(uint64_t size)
    {
        if (size > left.size())
            throw std::out_of_range("cut short");
        return std::exchange(left, left.subspan(size)).data();
    }
    uint64_t read_varint()
    {
        uint64_t value = 0;
        for (int shift = 0; shift < 64; shift += 7) {
            uint8_t byte = *next(1);
            value |= static_cast<uint64_t>(byte & 0x7f) << shift;
            if (byte < 0x80)
                return value;
        }
        throw std::out_of_range("a long number");
    }
    int32_t read_integer()
    {
        uint64_t zigzag = read_varint();
        return static_cast<int32_t>((zigzag >> 1) ^ -(zigzag & 1));
    }
    // `place` is the struct's field id in its parent.
    void read_struct(int depth, int64_t place)
    {
        bool is_data_page = depth == 1 && (place == DataPage || place == DataPageV2);
        int64_t id = 0;
        for (uint8_t mark = *next(1); mark != 0; mark = *next(1)) {
            id = mark >> 4 != 0 ? id + (mark >> 4) : read_integer();
            int type = mark & 0x0f;
            if (type == Int32 && depth == 0 && id == StoredSize)
                header.stored_size = read_integer();
            else if (type == Int32 && is_data_page && id == ValueCount)
                header.values = read_integer();
            else if (type == Struct && depth < max_depth)
                read_struct(depth + 1, id);
            else
                pass_over(type);
        }
    }
    void pass_over(int type)
    {
        if (type >= Int16 && type <= Int64)
            read_varint();
        else if (type == Byte || type == Double)
            next(type == Byte ? 1 : sizeof(double));
        else if (type == Binary)
            next(read_varint());
        else if (type != True && type != False)
            throw std::out_of_range("another type");
    }

    std::span<const uint8_t> left;
    PageHeader header;
};
