/* Borrowed bytes, and unaligned loads from them. */
#pragma once

#include <glib.h>
#include <string.h>

/* A stored null has no `data`; an empty value has. */
typedef struct {
    const guint8 *data;
    gsize size;
} MetaSlice;

/* An integer that the table does not store. */
#define META_ABSENT G_MININT64

/* The arguments for "%.*s". */
#define META_SLICE_FORMAT(slice) (int)(slice).size, (const char *)(slice).data

static inline MetaSlice meta_slice_of_string(const char *text)
{
    return (MetaSlice){(const guint8 *)text, text != NULL ? strlen(text) : 0};
}

static inline MetaSlice meta_slice_of_text(const GString *text)
{
    return (MetaSlice){(const guint8 *)text->str, text->len};
}

static inline MetaSlice meta_slice_of_bytes(GBytes *bytes)
{
    gsize size = 0;
    const guint8 *data = g_bytes_get_data(bytes, &size);
    return (MetaSlice){data != NULL ? data : (const guint8 *)"", size};
}

/* A new string; NULL for a stored null. */
static inline char *meta_slice_dup(MetaSlice slice)
{
    return g_strndup((const char *)slice.data, slice.size);
}

static inline gboolean meta_slice_equal(MetaSlice a, MetaSlice b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline gboolean meta_slice_has_prefix(MetaSlice slice, const char *prefix)
{
    return slice.size >= strlen(prefix) && memcmp(slice.data, prefix, strlen(prefix)) == 0;
}

/* The size of the byte order mark that some editors put before UTF-8 text; 0 if there is none. */
static inline gsize meta_byte_order_mark_size(MetaSlice text)
{
    static const char mark[] = "\xef\xbb\xbf";
    return meta_slice_has_prefix(text, mark) ? strlen(mark) : 0;
}

/* Unsigned bytewise order, which is Paimon's order of strings and binaries. */
static inline int meta_slice_compare(MetaSlice a, MetaSlice b)
{
    int order = MIN(a.size, b.size) > 0 ? memcmp(a.data, b.data, MIN(a.size, b.size)) : 0;
    return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}

#define META_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* For sorting and searching anything that starts with a gint64. */
static inline int meta_compare_ids(gconstpointer a, gconstpointer b)
{
    return META_ORDER(*(const gint64 *)a, *(const gint64 *)b);
}

static inline guint32 meta_load_le32(const guint8 *bytes)
{
    guint32 value;
    memcpy(&value, bytes, sizeof value);
    return GUINT32_FROM_LE(value);
}

static inline guint64 meta_load_le64(const guint8 *bytes)
{
    guint64 value;
    memcpy(&value, bytes, sizeof value);
    return GUINT64_FROM_LE(value);
}

static inline guint32 meta_load_be32(const guint8 *bytes)
{
    return GUINT32_SWAP_LE_BE(meta_load_le32(bytes));
}

static inline guint64 meta_load_be64(const guint8 *bytes)
{
    return GUINT64_SWAP_LE_BE(meta_load_le64(bytes));
}

/* These wrap instead of overflowing: damaged counts must not be undefined behaviour. */
static inline gint64 meta_add(gint64 a, gint64 b)
{
    return (gint64)((guint64)a + (guint64)b);
}

static inline gint64 meta_subtract(gint64 a, gint64 b)
{
    return (gint64)((guint64)a - (guint64)b);
}

/* 0 to 8 bytes as a word, reading none beyond them. */
static inline guint64 meta_load_partial(const guint8 *bytes, gsize size)
{
    if (size >= 4)
        return meta_load_le32(bytes) | (guint64)meta_load_le32(bytes + size - 4) << 8 * (size - 4);
    if (size == 0)
        return 0;
    return bytes[0] | (guint64)bytes[size / 2] << 8 * (size / 2) | (guint64)bytes[size - 1] << 8 * (size - 1);
}

static inline gboolean meta_slice_is_ascii(MetaSlice text)
{
    const guint64 high_bits = 0x8080808080808080;
    if (text.size < 8)
        return (meta_load_partial(text.data, text.size) & high_bits) == 0;
    guint64 bits = meta_load_le64(text.data + text.size - 8);
    for (gsize at = 0; at + 8 < text.size; at += 8)
        bits |= meta_load_le64(text.data + at);
    return (bits & high_bits) == 0;
}
