#include "meta/data/arrow/orc-layout.h"

#include "meta/base/limits.h"
#include "meta/data/arrow/orc-lengths.h"
#include "meta/data/arrow/orc-messages.h"

#define DEFAULT_BLOCK_SIZE (256 << 10)
/* A block's header has 23 bits for its size. */
#define MAX_BLOCK_SIZE (1 << 23)
#define USUAL_TAIL_SIZE (16 << 10)
#define MAX_INFLATED_SIZE (64 * META_MIB)
#define MAX_DICTIONARY_SIZE (16 << 20)
#define MAX_TYPE_DEPTH 200
/* Any number of the values inside a list can fall into one batch, so these are for a whole stripe. */
#define MAX_INNER_ELEMENTS (G_GUINT64_CONSTANT(1) << 29)
#define MAX_INNER_BYTES (G_GUINT64_CONSTANT(1) << 32)
#define MAX_SUM_OF_512_SCALES (1 << 17)

static gboolean inflate_blocks(const MetaOrcLayout *layout, MetaSlice stored, GByteArray *inflated,
                               GError **error)
{
    g_autofree guint8 *buffer = g_malloc(layout->block_size);
    for (MetaCursor cursor = meta_cursor_of(stored); meta_cursor_left(&cursor) > 0;) {
        MetaSlice header;
        MetaSlice block;
        if (!meta_cursor_fixed(&cursor, BLOCK_HEADER_SIZE, &header) ||
            !meta_cursor_fixed(&cursor, (header.data[0] | header.data[1] << 8 | header.data[2] << 16) >> 1,
                               &block))
            return meta_damaged(error, "an ORC footer or stream is cut short");
        if ((header.data[0] & 1) == 0) {
            gsize size = layout->block_size;
            if (!layout->arrow->orc_inflate(layout->compression, block.data, block.size, buffer, &size))
                return meta_damaged(error, "an ORC footer or stream does not inflate: %s",
                                    layout->arrow->failure());
            block = (MetaSlice){buffer, size};
        }
        if (g_byte_array_append(inflated, block.data, block.size)->len > MAX_INFLATED_SIZE)
            return meta_damaged(error, "an ORC footer or stream inflates beyond the limit of %zu bytes",
                                MAX_INFLATED_SIZE);
    }
    return TRUE;
}

static GByteArray *read_inflated(const MetaOrcLayout *layout, MetaByteRange range, GError **error)
{
    if ((guint64)range.size > MAX_INFLATED_SIZE) {
        meta_damaged(error, "an ORC footer or stream is over the limit of %zu bytes", MAX_INFLATED_SIZE);
        return NULL;
    }
    g_autoptr(GBytes) stored = meta_file_read_bytes(layout->file, range.offset, range.size, error);
    if (stored == NULL)
        return NULL;
    if (layout->compression == COMPRESSION_NONE)
        return g_bytes_unref_to_array(g_steal_pointer(&stored));
    g_autoptr(GByteArray) footer = g_byte_array_new();
    return inflate_blocks(layout, meta_slice_of_bytes(stored), footer, error) ? g_steal_pointer(&footer)
                                                                              : NULL;
}

static gboolean read_postscript(MetaOrcLayout *layout, GError **error)
{
    gsize size = MIN(layout->file->stat.size, USUAL_TAIL_SIZE);
    g_autoptr(GBytes) bytes =
        meta_file_read_bytes(layout->file, layout->file->stat.size - (gint64)size, size, error);
    if (bytes == NULL)
        return FALSE;
    const guint8 *tail = meta_slice_of_bytes(bytes).data;
    if (size <= strlen("ORC") || tail[size - 1] >= size || memcmp(tail + size - sizeof "ORC", "ORC", 3) != 0)
        return meta_damaged(error, "it does not end as an ORC file does: cut short, or of another format");
    layout->postscript = g_bytes_new(tail + size - 1 - tail[size - 1], tail[size - 1]);

    MetaSlice postscript = meta_slice_of_bytes(layout->postscript);
    guint64 compression = integer_field(postscript, POSTSCRIPT_COMPRESSION, COMPRESSION_NONE);
    layout->compression = (int)compression;
    layout->block_size = integer_field(postscript, POSTSCRIPT_BLOCK_SIZE, DEFAULT_BLOCK_SIZE);
    if (compression == COMPRESSION_LZO || compression > COMPRESSION_ZSTD)
        return meta_fail(error, ENOTSUP, "its ORC compression is not none, zlib, snappy, lz4 or zstd");
    return compression == COMPRESSION_NONE ||
           (layout->block_size > 0 && layout->block_size <= MAX_BLOCK_SIZE) ||
           meta_damaged(error, "its ORC blocks claim %zu bytes", layout->block_size);
}

static gboolean add_stripe(MetaOrcLayout *layout, MetaSlice stripe, GError **error)
{
    gint64 offset = (gint64)integer_field(stripe, STRIPE_OFFSET, 0);
    MetaByteRange footer = {0};
    for (int part = STRIPE_OFFSET; part <= STRIPE_FOOTER_SIZE; part++) {
        footer = (MetaByteRange){footer.offset + footer.size, (gint64)integer_field(stripe, part, 0)};
        if (footer.size < 0 || footer.size > layout->file->stat.size - footer.offset)
            return meta_damaged(error, "an ORC stripe lies outside the file");
    }
    g_array_append_val(layout->stripe_offsets, offset);
    g_array_append_val(layout->stripe_footers, footer);
    return TRUE;
}

static const MetaOrcType *type_at(const MetaOrcLayout *layout, guint64 number)
{
    static const MetaOrcType none;
    return number < layout->types->len ? &g_array_index(layout->types, MetaOrcType, number) : &none;
}

/* Adds the next of `stored`, and all inside it. The library numbers them in this order, whatever they say. */
static gboolean add_types(MetaOrcLayout *layout, const GArray *stored, MetaOrcType type, guint depth)
{
    guint number = layout->types->len;
    if (number == stored->len || depth > MAX_TYPE_DEPTH)
        return FALSE;
    MetaSlice message = g_array_index(stored, MetaSlice, number);
    type.kind = (guint32)integer_field(message, TYPE_KIND, 0);
    const MetaOrcType *previous = type_at(layout, (guint64)number - 1);
    type.maps_before = previous->maps_before + (previous->kind == KIND_MAP);
    g_array_append_val(layout->types, type);
    Field field;
    for (MetaCursor cursor = meta_cursor_of(message); next_field(&cursor, &field);) {
        layout->has_field_ids |=
            field.number == TYPE_ATTRIBUTE &&
            memmem(field.bytes.data, field.bytes.size, "paimon.id", strlen("paimon.id")) != NULL;
        guint64 child = 0;
        for (MetaCursor children = meta_cursor_of(field.bytes);
             field.number == TYPE_CHILDREN && read_varint(&children, &child);) {
            MetaOrcType inner = {.is_repeated =
                                     type.is_repeated || type.kind == KIND_LIST || type.kind == KIND_MAP,
                                 .is_key = type.kind == KIND_MAP && child == number + 1};
            if (child != layout->types->len || !add_types(layout, stored, inner, depth + 1))
                return FALSE;
            if (number == 0)
                g_array_append_val(layout->column_types, child);
        }
    }
    g_array_index(layout->types, MetaOrcType, number).end = layout->types->len;
    return TRUE;
}

static guint64 item_or_zero(const GArray *array, guint64 index)
{
    return index < array->len ? g_array_index(array, guint64, index) : 0;
}

guint64 meta_orc_layout_type(const MetaOrcLayout *layout, int column)
{
    return item_or_zero(layout->column_types, column);
}

guint64 meta_orc_layout_type_end(const MetaOrcLayout *layout, guint64 type)
{
    return type_at(layout, type)->end;
}

MetaOrcKind meta_orc_layout_kind(const MetaOrcLayout *layout, guint64 type)
{
    switch (type_at(layout, type)->kind) {
    case KIND_LIST:
        return META_ORC_LIST;
    case KIND_MAP:
        return META_ORC_MAP;
    case KIND_STRUCT:
        return META_ORC_STRUCT;
    case KIND_CHAR:
        return META_ORC_CHAR;
    case KIND_TIMESTAMP:
        return META_ORC_TIMESTAMP;
    case KIND_INSTANT:
        return META_ORC_INSTANT;
    default:
        return META_ORC_OTHER;
    }
}

/* Java's statistics of strings, dates and decimals have been right since its writer's version 7. */
static MetaColumnarWriter identify_writer(const MetaOrcLayout *layout)
{
    guint64 writer = integer_field(slice_of_array(layout->footer), FOOTER_WRITER, WRITER_JAVA);
    guint64 version = integer_field(meta_slice_of_bytes(layout->postscript), POSTSCRIPT_WRITER_VERSION, 0);
    if (writer == WRITER_JAVA && version >= 7)
        return META_WRITER_JAVA;
    return writer == WRITER_CPP ? META_WRITER_CPP : META_WRITER_OTHER;
}

static void collect_fields(GArray *slices, MetaSlice message, guint64 number)
{
    Field field;
    for (MetaCursor cursor = meta_cursor_of(message); next_field(&cursor, &field);)
        if (field.number == number)
            g_array_append_val(slices, field.bytes);
}

/* The statistics of a lone stripe are the file's, which the footer has. */
static gboolean read_metadata(MetaOrcLayout *layout, gint64 end, GError **error)
{
    guint64 size = integer_field(meta_slice_of_bytes(layout->postscript), POSTSCRIPT_METADATA_SIZE, 0);
    if (layout->stripe_footers->len <= 1 || size == 0)
        return TRUE;
    layout->metadata = read_inflated(layout, (MetaByteRange){(gint64)(end - size), (gint64)size}, error);
    if (layout->metadata != NULL)
        collect_fields(layout->stripe_statistics, slice_of_array(layout->metadata), METADATA_STRIPE);
    return layout->metadata != NULL;
}

MetaOrcLayout *meta_orc_layout_read(MetaFile *file, const MetaArrow *arrow, GError **error)
{
    g_autoptr(MetaOrcLayout) layout = g_new(MetaOrcLayout, 1);
    *layout = (MetaOrcLayout){.file = meta_file_ref(file),
                              .arrow = arrow,
                              .stripe_footers = g_array_new(FALSE, FALSE, sizeof(MetaByteRange)),
                              .stripe_statistics = g_array_new(FALSE, FALSE, sizeof(MetaSlice)),
                              .stripe_offsets = g_array_new(FALSE, FALSE, sizeof(gint64)),
                              .column_types = g_array_new(FALSE, FALSE, sizeof(guint64)),
                              .types = g_array_new(FALSE, FALSE, sizeof(MetaOrcType))};
    if (!read_postscript(layout, error))
        return NULL;
    MetaSlice postscript = meta_slice_of_bytes(layout->postscript);
    guint64 size = integer_field(postscript, POSTSCRIPT_FOOTER_SIZE, 0);
    MetaByteRange range = {(gint64)(file->stat.size - 1 - postscript.size - size), (gint64)size};
    layout->footer = read_inflated(layout, range, error);
    if (layout->footer == NULL)
        return NULL;

    Field field;
    for (MetaCursor cursor = meta_cursor_of(slice_of_array(layout->footer)); next_field(&cursor, &field);) {
        if (field.number == FOOTER_STRIPE && !add_stripe(layout, field.bytes, error))
            return NULL;
        layout->proleptic |= field.number == FOOTER_CALENDAR && field.integer == CALENDAR_PROLEPTIC;
    }
    g_autoptr(GArray) types = g_array_new(FALSE, FALSE, sizeof(MetaSlice));
    collect_fields(types, slice_of_array(layout->footer), FOOTER_TYPE);
    if (!add_types(layout, types, (MetaOrcType){0}, 0)) {
        meta_damaged(error, "the types in its ORC footer are malformed, or over the limit of %d levels",
                     MAX_TYPE_DEPTH);
        return NULL;
    }
    layout->writer = identify_writer(layout);
    return read_metadata(layout, range.offset, error) ? g_steal_pointer(&layout) : NULL;
}

void meta_orc_layout_free(MetaOrcLayout *layout)
{
    meta_file_unref(layout->file);
    g_clear_pointer(&layout->postscript, g_bytes_unref);
    g_clear_pointer(&layout->footer, g_byte_array_unref);
    g_clear_pointer(&layout->metadata, g_byte_array_unref);
    g_array_unref(layout->stripe_statistics);
    g_array_unref(layout->stripe_footers);
    g_array_unref(layout->stripe_offsets);
    g_array_unref(layout->column_types);
    g_array_unref(layout->types);
    g_free(layout);
}

static gboolean check_stripe(const MetaOrcLayout *layout, MetaOrcStripe *stripe, gint64 end, GError **error)
{
    gint64 offset = stripe->offset;
    Field field;
    for (MetaCursor cursor = meta_cursor_of(slice_of_array(stripe->footer)); next_field(&cursor, &field);) {
        if (field.number == STRIPE_FOOTER_ZONE) {
            g_free(stripe->zone);
            stripe->zone = field.bytes.size > 0 ? meta_slice_dup(field.bytes) : NULL;
        }
        if (field.number == STRIPE_FOOTER_ENCODING &&
            integer_field(field.bytes, ENCODING_DICTIONARY_SIZE, 0) > MAX_DICTIONARY_SIZE)
            return meta_damaged(error, "an ORC dictionary is over the limit of %d entries",
                                MAX_DICTIONARY_SIZE);
        if (field.number == STRIPE_FOOTER_ENCODING)
            g_array_append_vals(stripe->encodings, &(guint64){integer_field(field.bytes, ENCODING_KIND, 0)},
                                1);
        if (field.number != STRIPE_FOOTER_STREAM)
            continue;
        /* The library keeps 32 bits of these numbers. */
        MetaOrcStream stream = {{offset, (gint64)integer_field(field.bytes, STREAM_SIZE, 0)},
                                (guint32)integer_field(field.bytes, STREAM_COLUMN, 0),
                                (guint32)integer_field(field.bytes, STREAM_KIND, 0)};
        if (stream.range.size < 0 || stream.range.size > end - offset)
            return meta_damaged(error, "an ORC stream lies outside its stripe");
        g_array_append_val(stripe->streams, stream);
        stripe->may_have_null_keys |= stream.kind == STREAM_PRESENT && type_at(layout, stream.type)->is_key;
        offset += stream.range.size;
    }
    return TRUE;
}

MetaOrcStripe *meta_orc_stripe_read(const MetaOrcLayout *layout, guint number, GError **error)
{
    if (number >= layout->stripe_footers->len) {
        meta_damaged(error, "its ORC footer is malformed");
        return NULL;
    }
    MetaByteRange place = g_array_index(layout->stripe_footers, MetaByteRange, number);
    g_autoptr(MetaOrcStripe) stripe = g_new(MetaOrcStripe, 1);
    *stripe = (MetaOrcStripe){number,
                              g_array_index(layout->stripe_offsets, gint64, number),
                              read_inflated(layout, place, error),
                              g_array_new(FALSE, FALSE, sizeof(MetaOrcStream)),
                              g_array_new(FALSE, FALSE, sizeof(guint64)),
                              g_array_new(FALSE, FALSE, sizeof(MetaSlice)),
                              FALSE,
                              NULL};
    if (layout->stripe_footers->len == 1)
        collect_fields(stripe->statistics, slice_of_array(layout->footer), FOOTER_STATISTICS);
    else if (layout->stripe_statistics->len == layout->stripe_footers->len)
        collect_fields(stripe->statistics, g_array_index(layout->stripe_statistics, MetaSlice, number),
                       METADATA_STRIPE_STATISTICS);
    return stripe->footer != NULL && check_stripe(layout, stripe, place.offset, error)
               ? g_steal_pointer(&stripe)
               : NULL;
}

void meta_orc_stripe_free(MetaOrcStripe *stripe)
{
    g_clear_pointer(&stripe->footer, g_byte_array_unref);
    g_array_unref(stripe->streams);
    g_array_unref(stripe->encodings);
    g_array_unref(stripe->statistics);
    g_free(stripe->zone);
    g_free(stripe);
}

gboolean meta_orc_stream_check(const MetaOrcLayout *layout, const MetaOrcStripe *stripe,
                               const MetaOrcStream *stream, gsize limit, GError **error)
{
    const MetaOrcType *type = type_at(layout, stream->type);
    guint64 kind = type->kind;
    gboolean has_scales = stream->kind == STREAM_SECONDARY && kind == KIND_DECIMAL;
    if (stream->kind != STREAM_LENGTH && !has_scales)
        return TRUE;
    g_autoptr(GByteArray) lengths = read_inflated(layout, stream->range, error);
    if (lengths == NULL)
        return FALSE;
    int version = item_or_zero(stripe->encodings, stream->type) >= ENCODING_FIRST_OF_VERSION_2 ? 2 : 1;
    /* The library takes a step for every 18 digits of a scale. Read without their sign, scales at most
     * double. */
    if (has_scales)
        return meta_orc_lengths_are_within(slice_of_array(lengths), version, MAX_SUM_OF_512_SCALES,
                                           G_MAXUINT64) ||
               meta_damaged(error, "the scales of its decimals are malformed");
    gboolean counts_elements = kind == KIND_LIST || kind == KIND_MAP;
    guint64 total = !type->is_repeated ? G_MAXUINT64 : counts_elements ? MAX_INNER_ELEMENTS : MAX_INNER_BYTES;
    return meta_orc_lengths_are_within(slice_of_array(lengths), version,
                                       counts_elements ? META_MAX_ARRAY_LENGTH : limit, total) ||
           meta_damaged(error, "the lengths of its strings or arrays are malformed, or over the limit");
}
