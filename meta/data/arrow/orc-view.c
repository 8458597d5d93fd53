#include "meta/data/arrow/orc-view.h"

#include "meta/data/arrow/orc-messages.h"

#define BLOCK_SIZE (64 << 10)
/* Of one type: far beyond what a writer puts in a stripe, and few enough that no offset overflows. */
#define MAX_STRIPE_VALUES (G_GINT64_CONSTANT(1) << 34)

/* The stored file, then blocks of zeros, then `tail`. */
typedef struct {
    MetaFile file;
    MetaFile *stored;
    gsize block_size;
    gsize header_size; /* 0 in a file without compression */
    gint64 tail_offset;
    GByteArray *tail;
} View;

/* A block that is marked as not compressed. */
static guint32 block_header(gsize size)
{
    return GUINT32_TO_LE(size << 1 | 1);
}

static void read_zeros(const View *view, gint64 offset, gsize size, guint8 *buffer)
{
    guint32 header = block_header(view->block_size);
    gint64 period = (gint64)(view->header_size + view->block_size);
    memset(buffer, 0, size);
    for (gint64 start = -(offset % period); start < (gint64)size; start += period)
        for (gint64 i = MAX(start, 0); i < MIN(start + (gint64)view->header_size, (gint64)size); i++)
            buffer[i] = ((const guint8 *)&header)[i - start];
}

static gboolean view_read(MetaFile *file, gint64 offset, gsize size, void *buffer, GError **error)
{
    const View *view = (const View *)file;
    gint64 zeros_offset = view->stored->stat.size;
    gsize zeros_at = CLAMP(zeros_offset - offset, 0, (gint64)size);
    gsize tail_at = CLAMP(view->tail_offset - offset, 0, (gint64)size);
    read_zeros(view, MAX(offset - zeros_offset, 0), tail_at - zeros_at, (guint8 *)buffer + zeros_at);
    memcpy((guint8 *)buffer + tail_at, view->tail->data + MAX(offset - view->tail_offset, 0), size - tail_at);
    return zeros_at == 0 || meta_file_read(view->stored, offset, zeros_at, buffer, error);
}

static void view_clear(MetaFile *file)
{
    meta_file_unref(((View *)file)->stored);
    g_byte_array_unref(((View *)file)->tail);
}

static View *view_new(const MetaOrcLayout *layout)
{
    gboolean in_blocks = layout->compression != COMPRESSION_NONE;
    View *view = g_atomic_rc_box_new(View);
    *view = (View){{view_read, view_clear, g_strdup(layout->file->path), layout->file->stat, -1},
                   meta_file_ref(layout->file),
                   in_blocks ? MIN(layout->block_size, BLOCK_SIZE) : BLOCK_SIZE,
                   in_blocks ? BLOCK_HEADER_SIZE : 0,
                   layout->file->stat.size,
                   g_byte_array_new()};
    return view;
}

static void put_varint(GByteArray *message, guint64 value)
{
    for (; value >= 0x80; value >>= 7)
        g_byte_array_append(message, &(guint8){value | 0x80}, 1);
    g_byte_array_append(message, &(guint8){value}, 1);
}

static void put_integer(GByteArray *message, guint number, guint64 value)
{
    put_varint(message, number << 3);
    put_varint(message, value);
}

static void put_bytes(GByteArray *message, guint number, MetaSlice bytes)
{
    put_varint(message, number << 3 | 2);
    put_varint(message, bytes.size);
    g_byte_array_append(message, bytes.data, bytes.size);
}

/* A message whose fields, from 1 on, are these integers. */
static void put_integers(GByteArray *message, guint number, const guint64 *values, guint count)
{
    g_autoptr(GByteArray) inner = g_byte_array_new();
    for (guint i = 0; i < count; i++)
        put_integer(inner, i + 1, values[i]);
    put_bytes(message, number, slice_of_array(inner));
}

static GByteArray *copy_without(MetaSlice message, guint number)
{
    GByteArray *copy = g_byte_array_new();
    MetaCursor cursor = meta_cursor_of(message);
    Field field;
    for (const guint8 *start = cursor.at; next_field(&cursor, &field); start = cursor.at)
        if (field.number != number)
            g_byte_array_append(copy, start, cursor.at - start);
    return copy;
}

/* Returns the size that it takes in the tail. */
static guint put_blocks(View *view, const GByteArray *bytes)
{
    guint start = view->tail->len;
    for (gsize at = 0; at < bytes->len; at += view->block_size) {
        gsize size = MIN(bytes->len - at, view->block_size);
        guint32 header = block_header(size);
        g_byte_array_append(view->tail, (const guint8 *)&header, view->header_size);
        g_byte_array_append(view->tail, bytes->data + at, size);
    }
    return view->tail->len - start;
}

static void retype(GByteArray *footer, MetaOrcTimestamps timestamps)
{
    Field type;
    for (MetaCursor types = meta_cursor_of(slice_of_array(footer)); next_field(&types, &type);) {
        Field field;
        for (MetaCursor cursor = meta_cursor_of(type.bytes);
             type.number == FOOTER_TYPE && next_field(&cursor, &field);) {
            guint8 *kind = footer->data + (field.bytes.data - footer->data);
            if (field.number == TYPE_KIND && field.integer == KIND_CHAR)
                *kind = KIND_STRING;
            if (field.number == TYPE_KIND &&
                (field.integer == KIND_TIMESTAMP || field.integer == KIND_INSTANT))
                *kind = timestamps == META_ORC_SECONDS ? KIND_LONG : KIND_INSTANT;
        }
    }
}

/* Of a field that occurs twice the last counts, so the old postscript only needs more fields. */
static MetaFile *view_finish(View *view, const MetaOrcLayout *layout, GByteArray *footer,
                             MetaOrcTimestamps timestamps)
{
    retype(footer, timestamps);
    /* Whole stripes need no row index, and a damaged one crashes the ORC library. */
    put_integer(footer, FOOTER_INDEX_STRIDE, 0);
    guint footer_size = put_blocks(view, footer);
    guint start = view->tail->len;
    MetaSlice postscript = meta_slice_of_bytes(layout->postscript);
    g_byte_array_append(view->tail, postscript.data, postscript.size);
    put_integer(view->tail, POSTSCRIPT_FOOTER_SIZE, footer_size);
    put_integer(view->tail, POSTSCRIPT_METADATA_SIZE, 0);
    put_bytes(view->tail, POSTSCRIPT_MAGIC, meta_slice_of_string("ORC"));
    g_byte_array_append(view->tail, &(guint8){view->tail->len - start}, 1);
    view->file.stat.size = view->tail_offset + view->tail->len;
    return &view->file;
}

MetaFile *meta_orc_view(const MetaOrcLayout *layout, MetaOrcTimestamps timestamps)
{
    g_autoptr(GByteArray) footer =
        g_byte_array_append(g_byte_array_new(), layout->footer->data, layout->footer->len);
    return view_finish(view_new(layout), layout, footer, timestamps);
}

static void put_stream(GByteArray *footer, guint64 kind, guint64 type, gint64 size)
{
    put_integers(footer, STRIPE_FOOTER_STREAM, (guint64[]){kind, type, size}, STREAM_SIZE);
}

static gboolean is_map(const MetaOrcLayout *layout, guint64 type)
{
    return type < layout->types->len && g_array_index(layout->types, MetaOrcType, type).kind == KIND_MAP;
}

/* Once each map has a struct after it. */
static guint64 new_number(const MetaOrcLayout *layout, guint64 type)
{
    return type < layout->types->len ? type + g_array_index(layout->types, MetaOrcType, type).maps_before
                                     : G_MAXUINT32;
}

/* A map becomes a list of structs, which has the same streams. */
static void put_type(GByteArray *footer, const MetaOrcLayout *layout, guint64 number, MetaSlice stored)
{
    g_autoptr(GByteArray) type = copy_without(stored, TYPE_CHILDREN);
    if (is_map(layout, number)) {
        put_integers(footer, FOOTER_TYPE, (guint64[]){KIND_LIST, new_number(layout, number) + 1},
                     TYPE_CHILDREN);
        g_byte_array_set_size(type, 0);
        put_integer(type, TYPE_KIND, KIND_STRUCT);
        put_bytes(type, TYPE_CHILD_NAME, meta_slice_of_string("key"));
        put_bytes(type, TYPE_CHILD_NAME, meta_slice_of_string("value"));
    }
    for (guint64 child = number + 1; child < meta_orc_layout_type_end(layout, number);
         child = meta_orc_layout_type_end(layout, child))
        put_integer(type, TYPE_CHILDREN, new_number(layout, child));
    put_bytes(footer, FOOTER_TYPE, slice_of_array(type));
}

/* Without stripes and statistics. */
static GByteArray *rewrite_footer(const MetaOrcLayout *layout)
{
    GByteArray *footer = g_byte_array_new();
    MetaCursor cursor = meta_cursor_of(slice_of_array(layout->footer));
    guint64 type = 0;
    Field field;
    for (const guint8 *start = cursor.at; next_field(&cursor, &field); start = cursor.at) {
        if (field.number == FOOTER_TYPE)
            put_type(footer, layout, type++, field.bytes);
        else if (field.number != FOOTER_STRIPE && field.number != FOOTER_STATISTICS)
            g_byte_array_append(footer, start, cursor.at - start);
    }
    return footer;
}

/* Without streams. */
static GByteArray *rewrite_stripe_footer(const MetaOrcLayout *layout, const MetaOrcStripe *stripe)
{
    GByteArray *footer = g_byte_array_new();
    MetaCursor cursor = meta_cursor_of(slice_of_array(stripe->footer));
    guint64 type = 0;
    Field field;
    for (const guint8 *start = cursor.at; next_field(&cursor, &field); start = cursor.at) {
        if (field.number != STRIPE_FOOTER_STREAM)
            g_byte_array_append(footer, start, cursor.at - start);
        if (field.number == STRIPE_FOOTER_ENCODING && is_map(layout, type++))
            put_integers(footer, STRIPE_FOOTER_ENCODING, (guint64[]){ENCODING_DIRECT}, ENCODING_KIND);
    }
    return footer;
}

/* In both of ORC's encodings of integers, n zero bytes are at least n zeros. */
static void put_zero_seconds(View *view, GByteArray *streams, const MetaOrcLayout *layout, int column)
{
    gsize blocks = MAX_STRIPE_VALUES / view->block_size + 1;
    gint64 size = (gint64)(blocks * (view->header_size + view->block_size));
    guint64 first = meta_orc_layout_type(layout, column);
    for (guint64 type = first; type < meta_orc_layout_type_end(layout, first); type++) {
        if (meta_orc_layout_is_timestamp(layout, type)) {
            put_stream(streams, STREAM_DATA, new_number(layout, type), size);
            view->tail_offset += size;
        }
    }
}

/*
 * The stripe is stretched over the rest of the file and over the zeros after it. For fractions its streams of
 * seconds get a kind that no timestamp reads, and the zeros take their place.
 */
MetaFile *meta_orc_view_stripe(const MetaOrcLayout *layout, const MetaOrcStripe *stripe, gint64 rows,
                               const int *fraction_columns, gsize fraction_count)
{
    View *view = view_new(layout);
    g_autoptr(GByteArray) streams = rewrite_stripe_footer(layout, stripe);
    gint64 end = stripe->offset;
    for (guint i = 0; i < stripe->streams->len; i++) {
        const MetaOrcStream *stream = &g_array_index(stripe->streams, MetaOrcStream, i);
        gboolean is_hidden = fraction_count > 0 && stream->kind == STREAM_DATA &&
                             meta_orc_layout_is_timestamp(layout, stream->type);
        put_stream(streams, is_hidden ? STREAM_DICTIONARY_DATA : stream->kind,
                   new_number(layout, stream->type), stream->range.size);
        end += stream->range.size;
    }
    put_stream(streams, STREAM_DICTIONARY_DATA, 0, view->tail_offset - end);
    for (gsize i = 0; i < fraction_count; i++)
        put_zero_seconds(view, streams, layout, fraction_columns[i]);

    g_autoptr(GByteArray) footer = rewrite_footer(layout);
    put_integers(
        footer, FOOTER_STRIPE,
        (guint64[]){stripe->offset, 0, view->tail_offset - stripe->offset, put_blocks(view, streams), rows},
        STRIPE_ROWS);
    put_integer(footer, FOOTER_ROWS, rows);
    return view_finish(view, layout, footer, fraction_count > 0 ? META_ORC_NANOSECONDS : META_ORC_SECONDS);
}
