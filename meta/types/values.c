#include "meta/types/values.h"

const guint8 meta_character_sizes[256] = {
    [0x00 ... 0xc1] = 1, [0xc2 ... 0xdf] = 2, [0xe0 ... 0xef] = 3, [0xf0 ... 0xf7] = 4, [0xf8 ... 0xff] = 1};

MetaValueForm meta_value_form(const MetaType *type)
{
    switch (type->kind) {
    case META_FLOAT:
    case META_DOUBLE:
        return META_FORM_REALS;
    case META_DECIMAL:
        return META_FORM_UNSCALED;
    case META_CHAR:
    case META_VARCHAR:
    case META_BINARY:
    case META_VARBINARY:
        return META_FORM_BYTES;
    case META_TIMESTAMP:
    case META_TIMESTAMP_LTZ:
        return META_FORM_TIMESTAMPS;
    default:
        return meta_type_is_scalar(type) ? META_FORM_INTEGERS : META_FORM_BYTES;
    }
}
