/* The `bitmap` index: each value, with the offset of its records' bitmap. Version 2 has sorted blocks. */
#include "meta/base/out.h"
#include "meta/index/kind.h"

enum { PLAIN_VERSION = 1, BLOCK_VERSION = 2 };

static gboolean takes(const MetaType *type)
{
    return meta_type_is_text(type) || (!meta_type_has_bytes(type) && type->kind != META_DECIMAL);
}

/* A negative place stands for a single record. NULL if the bitmap is malformed. */
static MetaPositions *records_at(const MetaFileIndex *index, gint64 place)
{
    if (place < 0)
        return -place <= index->row_count ? meta_positions_new(-1 - place, -place) : NULL;
    MetaInput input = meta_input_from(index->body, place);
    return meta_input_is_sound(&input) ? meta_positions_take(&input, index->row_count) : NULL;
}

static MetaPositions *records_of(const MetaFileIndex *index, guint code)
{
    MetaInput after;
    meta_index_key(&index->keys, code, &after);
    return records_at(index, meta_input_int(&after));
}

static void take_entries(MetaFileIndex *index, MetaInput *input, gint64 count, gint64 version)
{
    for (; count > 0 && meta_input_is_sound(input); count--) {
        meta_index_keys_take(&index->keys, input);
        meta_input_int(input); /* the place */
        if (version == BLOCK_VERSION)
            meta_input_int(input); /* the size */
    }
}

/* The blocks follow a list of their first keys and their offsets. */
static void take_blocks(MetaFileIndex *index, MetaInput *input)
{
    gint64 count = meta_input_int(input);
    for (gint64 i = 0; i < count && meta_input_is_sound(input); i++) {
        meta_input_key(input, index->type);
        meta_input_int(input);
    }
    MetaInput blocks = meta_input_sized(input);
    for (; count > 0 && meta_input_is_sound(&blocks); count--)
        take_entries(index, &blocks, meta_input_int(&blocks), BLOCK_VERSION);
    meta_input_require(input, meta_input_is_sound(&blocks));
}

static gboolean parse(MetaFileIndex *index, MetaInput input)
{
    gint64 version = meta_input_byte(&input);
    meta_input_require(&input, version == PLAIN_VERSION || version == BLOCK_VERSION);
    meta_input_require(&input, meta_input_int(&input) == index->row_count);
    gint64 key_count = meta_input_int(&input);
    gboolean has_nulls = meta_input_byte(&input) != 0;
    gint64 place_of_nulls = has_nulls ? meta_input_int(&input) : 0;
    if (version == BLOCK_VERSION) {
        meta_input_bytes(&input, has_nulls ? sizeof(gint32) : 0);
        take_blocks(index, &input);
    } else {
        take_entries(index, &input, key_count, version);
        meta_index_keys_sort(&index->keys);
    }
    index->body = input;
    if (!meta_input_is_sound(&input) || index->keys.offsets->len != key_count ||
        !meta_index_keys_ascend(&index->keys))
        return FALSE;
    g_autoptr(MetaPositions) nulls = has_nulls ? records_at(index, place_of_nulls) : roaring_bitmap_create();
    if (nulls == NULL)
        return FALSE;
    index->present = meta_positions_new(0, index->row_count);
    roaring_bitmap_andnot_inplace(index->present, nulls);
    return TRUE;
}

/* It reads the bitmaps of the values that match, or those of the others if they are fewer. */
static MetaPositions *find(const MetaFileIndex *index, MetaRelations relations, const MetaValue *value)
{
    MetaKeySplit split = meta_index_keys_split(&index->keys, value);
    guint matching = 0;
    for (int n = 0; n < META_RELATION_COUNT; n++)
        matching += relations & 1U << n ? split.starts[n + 1] - split.starts[n] : 0;
    gboolean subtracts = matching > index->keys.offsets->len / 2;
    MetaRelations read = subtracts ? ~relations : relations;
    MetaPositions *found = roaring_bitmap_create();
    for (int n = 0; n < META_RELATION_COUNT; n++)
        for (guint code = split.starts[n]; found != NULL && (read & 1U << n) && code < split.starts[n + 1];
             code++)
            meta_positions_unite(&found, records_of(index, code));
    if (found != NULL && subtracts)
        roaring_bitmap_xor_inplace(found, index->present);
    return found;
}

static gboolean has_record(MetaFileIndex *index, guint code, guint32 position)
{
    MetaInput after;
    meta_index_key(&index->keys, code, &after);
    gint64 place = meta_input_int(&after);
    if (place < 0)
        return -1 - place == position;
    if (index->bitmaps == NULL)
        index->bitmaps = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)roaring_bitmap_free);
    MetaPositions *records = g_hash_table_lookup(index->bitmaps, GUINT_TO_POINTER(code));
    if (records == NULL && (records = records_at(index, place)) != NULL)
        g_hash_table_insert(index->bitmaps, GUINT_TO_POINTER(code), records);
    return records != NULL && roaring_bitmap_contains(records, position);
}

static gboolean admits(MetaFileIndex *index, guint32 position, const MetaValue *value)
{
    MetaKeySplit split = meta_index_keys_split(&index->keys, value);
    for (guint code = split.starts[1]; code < split.starts[2]; code++)
        if (has_record(index, code, position))
            return TRUE;
    return FALSE;
}

static gboolean describe(const MetaFileIndex *index, GString *out)
{
    gint64 left = (gint64)roaring_bitmap_get_cardinality(index->present);
    meta_out_int(out, "distinctCount", index->keys.offsets->len);
    meta_out_open_array(out, "values");
    for (guint code = 0; left >= 0 && code < index->keys.offsets->len; code++) {
        g_autoptr(MetaPositions) records = records_of(index, code);
        if (records == NULL)
            return FALSE;
        MetaValue key = meta_index_key(&index->keys, code, NULL);
        gint64 count = (gint64)roaring_bitmap_get_cardinality(records);
        meta_out_open(out, NULL);
        meta_out_value(out, "value", index->type, &key);
        meta_out_int(out, "count", count);
        meta_out_close(out);
        left -= count;
    }
    meta_out_close_array(out);
    return left == 0;
}

const MetaIndexKind meta_bitmap_index = {"bitmap", takes, parse, find, admits, describe};
