#include "meta/types/blob.h"

#include "meta/avro/cursor.h"
#include "meta/types/nested.h"

/* Little-endian, after a byte with the version. */
#define DESCRIPTOR_MAGIC "CSEDBOLB"
#define VIEW_MAGIC "WEIVBOLB"
#define MAGIC_SIZE 8

enum { URI, OFFSET, LENGTH, TABLE, FIELD_ID, ROW_ID, MEMBER_COUNT };

static const MetaMember members[MEMBER_COUNT] = {
    {URI, "uri", {.kind = META_VARCHAR, .precision = G_MAXINT, .nullable = TRUE}},
    {OFFSET, "offset", {.kind = META_BIGINT, .nullable = TRUE}},
    {LENGTH, "length", {.kind = META_BIGINT, .nullable = TRUE}},
    {TABLE, "table", {.kind = META_VARCHAR, .precision = G_MAXINT, .nullable = TRUE}},
    {FIELD_ID, "fieldId", {.kind = META_INT, .nullable = TRUE}},
    {ROW_ID, "rowId", {.kind = META_BIGINT, .nullable = TRUE}},
};

void meta_blob_add_members(MetaType *type)
{
    type->members = members;
    type->member_count = MEMBER_COUNT;
}

/* `values` are those of `count` members from `first` on. */
static void append_members(GString *packed, const MetaValue *values, guint first, guint count)
{
    for (guint i = 0; i < MEMBER_COUNT; i++)
        meta_nested_append(packed, &members[i].type,
                           i >= first && i < first + count ? &values[i - first]
                                                           : &(MetaValue){.is_null = TRUE});
}

void meta_blob_append_length(GString *packed, gint64 length)
{
    gsize start = meta_nested_open(packed);
    append_members(packed, &(MetaValue){.integer = length}, LENGTH, 1);
    meta_nested_close(packed, start);
}

static gboolean take_magic(MetaCursor *cursor, const char *magic)
{
    gboolean found = meta_cursor_left(cursor) >= MAGIC_SIZE && memcmp(cursor->at, magic, MAGIC_SIZE) == 0;
    cursor->at += found ? MAGIC_SIZE : 0;
    return found;
}

static gboolean take_integer(MetaCursor *cursor, gsize size, gint64 *value)
{
    MetaSlice bytes;
    if (!meta_cursor_fixed(cursor, size, &bytes))
        return FALSE;
    *value = size == sizeof(gint32) ? (gint32)meta_load_le32(bytes.data) : (gint64)meta_load_le64(bytes.data);
    return TRUE;
}

gboolean meta_blob_append_stored(GString *packed, MetaSlice stored, GError **error)
{
    MetaCursor cursor = meta_cursor_of(stored);
    guint8 version = stored.size > 0 ? *cursor.at++ : 0;
    gboolean is_view = version == 1 && take_magic(&cursor, VIEW_MAGIC);
    MetaValue values[3] = {0};
    gint64 size = 0;
    if ((version != 1 && (version != 2 || !take_magic(&cursor, DESCRIPTOR_MAGIC))) ||
        !take_integer(&cursor, sizeof(gint32), &size) ||
        !meta_cursor_fixed(&cursor, size, &values[0].bytes) ||
        !take_integer(&cursor, is_view ? sizeof(gint32) : sizeof(gint64), &values[1].integer) ||
        !take_integer(&cursor, sizeof(gint64), &values[2].integer))
        return meta_damaged(error, "the descriptor of a BLOB is malformed");
    append_members(packed, values, is_view ? TABLE : URI, G_N_ELEMENTS(values));
    return TRUE;
}
