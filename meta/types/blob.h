/*
 * A BLOB's value is what the table says of its bytes, and never the bytes. It has members like a ROW, of
 * which those that do not apply are null.
 */
#pragma once

#include "meta/types/value.h"

/* `uri`, `offset` and `length` of a descriptor; `table`, `fieldId` and `rowId` of a view of another table. */
void meta_blob_add_members(MetaType *type);

/* Appends one item, as nested.h has it, for bytes in a blob file. */
void meta_blob_append_length(GString *packed, gint64 length);
/* Appends the members of a descriptor or a view, from the form in which an ordinary data file has it. */
gboolean meta_blob_append_stored(GString *packed, MetaSlice stored, GError **error);

/* What a blob file gives, for a column of any type, where a row keeps the value of an older file. */
#define META_BLOB_PLACEHOLDER ((MetaSlice){(const guint8 *)"\xff", 1})

static inline gboolean meta_blob_is_placeholder(const MetaValue *value)
{
    return !value->is_null && meta_slice_equal(value->bytes, META_BLOB_PLACEHOLDER);
}
