// How nested columns are laid out: nested.h.
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/util/base64.h>
#include <arrow/util/key_value_metadata.h>

#include "meta/data/arrow/module.h"
#include "meta/data/arrow/nested.h"
#include "meta/data/arrow/parquet-footer.h"

namespace
{

using parquet::schema::GroupNode;
using parquet::schema::Node;

MetaParquetMeaning meaning_of(const parquet::LogicalType &type)
{
    using Type = parquet::LogicalType::Type;
    switch (type.type()) {
    case Type::NONE:
    case Type::INT:
        return META_PARQUET_PLAIN;
    case Type::LIST:
        return META_PARQUET_LIST;
    case Type::STRING:
        return META_PARQUET_TEXT;
    case Type::DATE:
        return META_PARQUET_DATE;
    case Type::DECIMAL:
        return META_PARQUET_DECIMAL;
    case Type::TIMESTAMP:
        return dynamic_cast<const parquet::TimestampLogicalType &>(type).is_adjusted_to_utc()
                   ? META_PARQUET_INSTANT
                   : META_PARQUET_TIMESTAMP;
    default:
        return META_PARQUET_OTHER;
    }
}

bool parquet_node(const MetaArrowFile *file, const MetaParquetNode *group, int place, MetaParquetNode *out)
{
    return guarded([&] {
        const parquet::SchemaDescriptor *schema = file->parquet->metadata()->schema();
        const Node *node = group == nullptr
                               ? schema->group_node()
                               : dynamic_cast<const GroupNode &>(*static_cast<const Node *>(group->handle))
                                     .field(place)
                                     .get();
        *out = {node,
                node->name().c_str(),
                node->is_optional(),
                node->is_repeated(),
                meaning_of(*node->logical_type()),
                0,
                -1,
                {}};
        if (node->is_group()) {
            out->child_count = dynamic_cast<const GroupNode &>(*node).field_count();
        } else {
            out->column = schema->ColumnIndex(*node);
            out->stored = describe(*schema->Column(out->column));
        }
    });
}

bool column_metadata(MetaArrowFile *file, const char *name, MetaArrowPairFunc func, void *user)
{
    return guarded([&] {
        auto footer = file->orc != nullptr ? take(file->orc->ReadMetadata())
                                           : file->parquet->metadata()->key_value_metadata();
        int place = footer != nullptr ? footer->FindKey("ARROW:schema") : -1;
        if (place < 0)
            return;
        arrow::Result<std::string> message = arrow::util::base64_decode(footer->value(place));
        arrow::io::BufferReader input(arrow::Buffer::FromString(take(std::move(message))));
        arrow::ipc::DictionaryMemo dictionaries;
        auto field = take(arrow::ipc::ReadSchema(&input, &dictionaries))->GetFieldByName(name);
        for (int64_t i = 0; field != nullptr && field->HasMetadata() && i < field->metadata()->size(); i++) {
            const std::string &value = field->metadata()->value(i);
            func(user, field->metadata()->key(i).c_str(),
                 {static_cast<uint32_t>(value.size()), reinterpret_cast<const uint8_t *>(value.data())});
        }
    });
}

} // namespace

const MetaArrowNested nested_functions = {.parquet_node = parquet_node, .column_metadata = column_metadata};
