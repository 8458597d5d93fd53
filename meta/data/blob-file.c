/*
 * A blob file has a record for each row that is not null, and at its end their lengths. A record holds one
 * blob, or an array or a map of them with their lengths at its end. The blobs themselves are not read.
 */
#include "meta/avro/cursor.h"
#include "meta/data/formats.h"
#include "meta/data/nested/packed.h"
#include "meta/types/blob.h"

#define VERSION 1
#define FOOTER_SIZE 5
/* A record has a magic number before what it holds, and its length and a checksum after. */
#define RECORD_HEADER_SIZE 4
#define RECORD_OVERHEAD 16
/* A magic number, a version and a count. */
#define CONTAINER_HEADER_SIZE 9
#define ARRAY_MAGIC 0x41424342
#define MAP_MAGIC 0x4d424342
#define NULL_LENGTH (-1)
#define PLACEHOLDER_LENGTH (-2)

/* Each is stored as its difference from the one before. */
typedef struct {
    MetaCursor cursor;
    gint64 length;
} Lengths;

typedef struct {
    MetaDataReader reader;
    MetaFile *file;
    GBytes *index;
    Lengths records;
    gint64 offset; /* of the next record */
    MetaPackedRows *rows;
} BlobFile;

static gboolean next_length(Lengths *lengths)
{
    gint64 step = 0;
    gboolean found = meta_cursor_long(&lengths->cursor, &step);
    lengths->length = meta_add(lengths->length, step);
    return found;
}

static gboolean malformed(GError **error)
{
    return meta_damaged(error, "the lengths of its blobs do not add up: cut short, or of another format");
}

/* Reads the last `size` bytes of `range`, and takes them off it. */
static GBytes *take_end(MetaFile *file, MetaByteRange *range, gint64 size, GError **error)
{
    if (size < 0 || size > range->size || (gsize)size > META_MAX_VALUE_SIZE) {
        malformed(error);
        return NULL;
    }
    range->size -= size;
    return meta_file_read_bytes(file, range->offset + range->size, size, error);
}

static Lengths lengths_of(GBytes *index)
{
    return (Lengths){meta_cursor_of(meta_slice_of_bytes(index)), 0};
}

/* Counts the lengths, and takes their sum off `*room`. None but those of absent things is below `least`. */
static gboolean add_up(GBytes *index, gint64 least, gint64 *count, gint64 *room)
{
    *count = 0;
    for (Lengths lengths = lengths_of(index); meta_cursor_left(&lengths.cursor) > 0; ++*count) {
        if (!next_length(&lengths) || lengths.length > *room ||
            (lengths.length < least && lengths.length != NULL_LENGTH &&
             (least == 0 || lengths.length != PLACEHOLDER_LENGTH)))
            return FALSE;
        *room -= MAX(lengths.length, 0);
    }
    return TRUE;
}

/* Numbers are little-endian, but for long decimals. */
static gboolean parse_key(const MetaType *type, MetaSlice bytes, MetaValue *key)
{
    *key = (MetaValue){.bytes = bytes};
    if (meta_type_has_bytes(type))
        return TRUE;
    if (type->kind == META_DECIMAL && !meta_type_is_compact(type))
        return meta_unscaled_of_bytes(bytes, &key->unscaled);
    if (bytes.size == 0 || bytes.size > sizeof(gint64))
        return FALSE;
    guint unused = 64 - 8 * bytes.size;
    gint64 number = (gint64)(meta_load_partial(bytes.data, bytes.size) << unused) >> unused;
    *key = type->kind == META_DECIMAL ? (MetaValue){.unscaled = number} : (MetaValue){.integer = number};
    return type->kind == META_DECIMAL || meta_value_form(type) == META_FORM_INTEGERS;
}

static void append_blob(GString *items, gint64 length)
{
    if (length == NULL_LENGTH)
        meta_nested_append_null(items);
    else
        meta_blob_append_length(items, length);
}

/* An array has no key lengths and no keys. */
static gboolean append_entries(MetaPackedRows *rows, Lengths key_lengths, MetaCursor keys, Lengths values,
                               GError **error)
{
    const MetaType *key_type = &rows->type->members[0].type;
    gsize start = meta_nested_open(rows->items);
    while (next_length(&values)) {
        if (next_length(&key_lengths)) {
            MetaValue key = {.is_null = TRUE};
            MetaSlice bytes;
            if (key_lengths.length != NULL_LENGTH &&
                (!meta_cursor_fixed(&keys, key_lengths.length, &bytes) || !parse_key(key_type, bytes, &key)))
                return meta_fail_stored_type(rows->field, error);
            meta_nested_append(rows->items, key_type, &key);
        }
        append_blob(rows->items, values.length);
        if (!meta_packed_rows_check_size(rows, error))
            return FALSE;
    }
    meta_nested_close(rows->items, start);
    return TRUE;
}

/* After the header come the keys, the blobs, the lengths of each, and the sizes of those lists. */
static gboolean append_container(BlobFile *blobs, MetaByteRange range, GError **error)
{
    MetaFile *file = blobs->file;
    gboolean is_map = blobs->rows->type->kind == META_MAP;
    guint8 header[CONTAINER_HEADER_SIZE];
    if (!meta_file_read(file, range.offset, sizeof header, header, error))
        return FALSE;
    if (meta_load_le32(header) != (is_map ? MAP_MAGIC : ARRAY_MAGIC) || header[4] != VERSION)
        return meta_fail_stored_type(blobs->rows->field, error);
    range = (MetaByteRange){range.offset + CONTAINER_HEADER_SIZE, range.size - CONTAINER_HEADER_SIZE};

    g_autoptr(GBytes) footer = take_end(file, &range, is_map ? 8 : 4, error);
    if (footer == NULL)
        return FALSE;
    const guint8 *sizes = meta_slice_of_bytes(footer).data;
    g_autoptr(GBytes) values = take_end(file, &range, meta_load_le32(is_map ? sizes + 4 : sizes), error);
    g_autoptr(GBytes) key_lengths =
        values != NULL ? take_end(file, &range, is_map ? meta_load_le32(sizes) : 0, error) : NULL;
    if (key_lengths == NULL)
        return FALSE;
    gint64 count = 0;
    if (!add_up(values, 0, &count, &range.size) || count != meta_load_le32(header + 5))
        return malformed(error);
    gint64 key_count = 0;
    gint64 left = range.size;
    if (!add_up(key_lengths, 0, &key_count, &left) || key_count != (is_map ? count : 0) || left != 0)
        return malformed(error);
    g_autoptr(GBytes) keys = take_end(file, &range, range.size, error);
    return keys != NULL &&
           append_entries(blobs->rows, lengths_of(key_lengths), meta_cursor_of(meta_slice_of_bytes(keys)),
                          lengths_of(values), error);
}

static gboolean append_row(BlobFile *blobs, GError **error)
{
    MetaPackedRows *rows = blobs->rows;
    next_length(&blobs->records);
    gint64 length = blobs->records.length;
    MetaByteRange held = {blobs->offset + RECORD_HEADER_SIZE, length - RECORD_OVERHEAD};
    blobs->offset += MAX(length, 0);
    if (length == NULL_LENGTH)
        meta_nested_append_null(rows->items);
    else if (length == PLACEHOLDER_LENGTH)
        meta_nested_append(rows->items, rows->type, &(MetaValue){.bytes = META_BLOB_PLACEHOLDER});
    else if (rows->type->kind == META_BLOB)
        meta_blob_append_length(rows->items, held.size);
    else if (!meta_keep_going(error) || !append_container(blobs, held, error))
        return FALSE;
    return meta_packed_rows_end_row(rows, error);
}

static gboolean blob_next(MetaDataReader *reader, GError **error)
{
    BlobFile *blobs = (BlobFile *)reader;
    gsize limit = MIN(reader->group_end - reader->first_row, META_BATCH_SIZE);
    meta_packed_rows_reset(blobs->rows);
    for (reader->row_count = 0; reader->row_count < limit && !meta_packed_rows_are_full(blobs->rows);
         reader->row_count++)
        if (!append_row(blobs, error))
            return FALSE;
    MetaColumnBlock block = meta_packed_rows_block(blobs->rows);
    for (guint i = 0; i < reader->field_count; i++)
        reader->blocks[i] = block;
    return TRUE;
}

static gboolean blob_enter(MetaDataReader *reader, guint group G_GNUC_UNUSED, GError **error)
{
    BlobFile *blobs = (BlobFile *)reader;
    for (guint i = 0; i < reader->field_count; i++)
        if (reader->fields[i] != reader->fields[0] || !meta_type_holds_blobs(&reader->fields[i]->type))
            return meta_fail_stored_type(reader->fields[i], error);
    g_clear_pointer(&blobs->rows, meta_packed_rows_free);
    blobs->rows = meta_packed_rows_new(reader->fields[0], NULL);
    blobs->records = lengths_of(blobs->index);
    blobs->offset = 0;
    return TRUE;
}

static void blob_clear(MetaDataReader *reader)
{
    BlobFile *blobs = (BlobFile *)reader;
    meta_file_unref(blobs->file);
    g_bytes_unref(blobs->index);
    g_clear_pointer(&blobs->rows, meta_packed_rows_free);
}

MetaDataReader *meta_blob_data_open(MetaFile *file, GError **error)
{
    static const MetaDataReaderOps ops = {.enter = blob_enter, .next = blob_next, .clear = blob_clear};
    MetaByteRange records = {0, file->stat.size};
    g_autoptr(GBytes) footer = take_end(file, &records, FOOTER_SIZE, error);
    g_autoptr(GBytes) index =
        footer != NULL ? take_end(file, &records, meta_load_le32(meta_slice_of_bytes(footer).data), error)
                       : NULL;
    gint64 starts[] = {0, 0};
    if (index == NULL)
        return NULL;
    if (meta_slice_of_bytes(footer).data[FOOTER_SIZE - 1] != VERSION ||
        !add_up(index, RECORD_OVERHEAD, &starts[1], &records.size) || records.size != 0) {
        malformed(error);
        return NULL;
    }
    BlobFile *blobs = g_new(BlobFile, 1);
    *blobs =
        (BlobFile){{.ops = &ops,
                    .group_starts = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(gint64)), starts, 2),
                    .stored_names = g_ptr_array_new()},
                   .file = meta_file_ref(file),
                   .index = g_steal_pointer(&index)};
    return &blobs->reader;
}
