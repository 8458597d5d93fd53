#include "meta/deletion/vector.h"

#include "meta/avro/cursor.h"
#include "meta/base/limits.h"

#include <zlib.h>

/* The size before a vector and the checksum after it. */
#define FRAME_SIZE 8
#define MAX_VECTOR_SIZE (1024 * META_MIB)

/* The positions that share their upper 32 bits. */
typedef struct {
    gint64 base;
    roaring_bitmap_t *bitmap;
} Segment;

struct MetaDeletionVector {
    GArray *segments; /* ascending, none empty */
    gint64 cardinality;
    gint64 last;
};

static void segment_clear(gpointer segment)
{
    roaring_bitmap_free(((Segment *)segment)->bitmap);
}

static gboolean add_segment(MetaDeletionVector *vector, gint64 base, MetaCursor *cursor)
{
    MetaSlice rest = {cursor->at, meta_cursor_left(cursor)};
    g_autoptr(MetaPositions) bitmap = meta_positions_take(&rest, G_MAXINT64);
    cursor->at = rest.data;
    if (bitmap == NULL || roaring_bitmap_is_empty(bitmap))
        return bitmap != NULL;
    vector->cardinality += (gint64)roaring_bitmap_get_cardinality(bitmap);
    vector->last = base + roaring_bitmap_maximum(bitmap);
    g_array_append_vals(vector->segments, &(Segment){base, g_steal_pointer(&bitmap)}, 1);
    return TRUE;
}

static gboolean add_segments(MetaDeletionVector *vector, MetaCursor *cursor)
{
    guint64 left = 0;
    if (!meta_cursor_le(cursor, sizeof(guint64), &left))
        return FALSE;
    for (guint64 least = 0, high = 0; left > 0; left--, least = high + 1)
        if (!meta_cursor_le(cursor, sizeof(guint32), &high) || high < least || high > G_MAXINT32 ||
            !add_segment(vector, (gint64)high << 32, cursor))
            return FALSE;
    return TRUE;
}

static gboolean parse(MetaDeletionVector *vector, MetaSlice record, gint64 length, GError **error)
{
    gsize size = meta_load_be32(record.data);
    const guint8 *body = record.data + sizeof(guint32);
    guint32 magic = meta_load_be32(body);
    if (magic != META_VECTOR_MAGIC_32 && magic != META_VECTOR_MAGIC_64)
        return meta_damaged(error, "it has the magic number of no known kind");
    /* The index manifest counts the frame of a 64-bit vector, and not that of a 32-bit one. */
    if ((gsize)length != size + (magic == META_VECTOR_MAGIC_64 ? FRAME_SIZE : 0) || size < sizeof magic ||
        size + FRAME_SIZE > record.size)
        return meta_damaged(error, "it is cut short, or its size is not what the index manifest says");
    if (crc32_z(0, body, size) != meta_load_be32(body + size))
        return meta_damaged(error, "its checksum does not match");
    MetaCursor cursor = {body + sizeof magic, body + size};
    gboolean parsed =
        magic == META_VECTOR_MAGIC_32 ? add_segment(vector, 0, &cursor) : add_segments(vector, &cursor);
    return (parsed && meta_cursor_left(&cursor) == 0) || meta_damaged(error, "its bitmap is malformed");
}

static gboolean read_vector(MetaDeletionVector *vector, MetaFile *index, const MetaDeletionRef *ref,
                            GError **error)
{
    if (ref->offset < 1 || ref->offset > index->stat.size - FRAME_SIZE || ref->length < 0)
        return meta_damaged(error, "it lies outside the file, which has %" G_GINT64_FORMAT " bytes",
                            index->stat.size);
    if ((gsize)ref->length > MAX_VECTOR_SIZE)
        return meta_damaged(error, "it is over the limit of %zu bytes", MAX_VECTOR_SIZE);
    /* The file's version comes with its first vector, at no further request. */
    gint64 start = ref->offset == 1 ? 0 : ref->offset;
    gint64 end = MIN(ref->offset + ref->length + FRAME_SIZE, index->stat.size);
    g_autoptr(GBytes) bytes = meta_file_read_bytes(index, start, end - start, error);
    if (bytes == NULL)
        return FALSE;
    const guint8 *data = meta_slice_of_bytes(bytes).data;
    if (start == 0 && data[0] != META_VECTOR_FILE_VERSION)
        return meta_damaged(error, "the file's version is %d; only %d is supported", data[0],
                            META_VECTOR_FILE_VERSION);
    if (!parse(vector, (MetaSlice){data + (ref->offset - start), end - ref->offset}, ref->length, error))
        return FALSE;
    return ref->cardinality == META_ABSENT || ref->cardinality == vector->cardinality ||
           meta_damaged(error,
                        "it deletes %" G_GINT64_FORMAT " rows, but the index manifest says %" G_GINT64_FORMAT,
                        vector->cardinality, ref->cardinality);
}

MetaDeletionVector *meta_deletion_vector_read(MetaFile *index, const MetaDeletionRef *ref, GError **error)
{
    g_autoptr(MetaDeletionVector) vector = g_new0(MetaDeletionVector, 1);
    vector->segments = g_array_new(FALSE, FALSE, sizeof(Segment));
    g_array_set_clear_func(vector->segments, segment_clear);
    if (read_vector(vector, index, ref, error))
        return g_steal_pointer(&vector);
    if (error != NULL && meta_error_file(*error) == NULL)
        g_prefix_error(error, "the deletion vector at offset %" G_GINT64_FORMAT ": ", ref->offset);
    meta_blame(error, index->path);
    return NULL;
}

void meta_deletion_vector_free(MetaDeletionVector *vector)
{
    g_array_unref(vector->segments);
    g_free(vector);
}

gint64 meta_deletion_vector_cardinality(const MetaDeletionVector *vector)
{
    return vector->cardinality;
}

gint64 meta_deletion_vector_last(const MetaDeletionVector *vector)
{
    return vector->cardinality > 0 ? vector->last : -1;
}

typedef struct {
    MetaRunFunc visit;
    gpointer user;
    gint64 base;
} Visitor;

static void visit_shifted(gpointer user, gint64 first, gint64 last)
{
    const Visitor *visitor = user;
    visitor->visit(visitor->user, visitor->base + first, visitor->base + last);
}

void meta_deletion_vector_visit_runs(const MetaDeletionVector *vector, MetaRunFunc visit, gpointer user)
{
    for (guint i = 0; i < vector->segments->len; i++) {
        const Segment *segment = &g_array_index(vector->segments, Segment, i);
        meta_positions_visit_runs(segment->bitmap, visit_shifted, &(Visitor){visit, user, segment->base});
    }
}

typedef struct {
    gint64 shift;
    guint64 *bits;
} Clearing;

static bool clear_bit(uint32_t position, void *user)
{
    const Clearing *clearing = user;
    gint64 bit = position + clearing->shift;
    clearing->bits[bit / 64] &= ~(G_GUINT64_CONSTANT(1) << (bit % 64));
    return true;
}

void meta_deletion_vector_apply(const MetaDeletionVector *vector, gint64 first, gint64 count, guint64 *bits)
{
    for (guint i = 0; i < vector->segments->len; i++) {
        const Segment *segment = &g_array_index(vector->segments, Segment, i);
        gint64 start = MAX(first - segment->base, 0);
        gint64 end = MIN(first - segment->base + count, (gint64)G_MAXUINT32 + 1);
        if (start >= end)
            continue;
        /* So that reading a file batch by batch does not go through the vector's start each time. */
        roaring_bitmap_t *wanted = roaring_bitmap_from_range(start, end, 1);
        roaring_bitmap_t *deleted = roaring_bitmap_and(wanted, segment->bitmap);
        roaring_iterate(deleted, clear_bit, &(Clearing){segment->base - first, bits});
        roaring_bitmap_free(deleted);
        roaring_bitmap_free(wanted);
    }
}
