#include "sketch/rows/values.h"

const guint8 sketch_character_sizes[256] = {
    [0x00 ... 0xc1] = 1, [0xc2 ... 0xdf] = 2, [0xe0 ... 0xef] = 3, [0xf0 ... 0xf7] = 4, [0xf8 ... 0xff] = 1};

SketchStorage sketch_storage_of(const MetaType *type)
{
    switch (type->kind) {
    case META_FLOAT:
    case META_DOUBLE:
        return SKETCH_REALS;
    case META_DECIMAL:
        return SKETCH_UNSCALED;
    case META_CHAR:
    case META_VARCHAR:
    case META_BINARY:
    case META_VARBINARY:
        return SKETCH_BYTES;
    case META_TIMESTAMP:
    case META_TIMESTAMP_LTZ:
        return SKETCH_TIMESTAMPS;
    default:
        return SKETCH_INTEGERS;
    }
}
