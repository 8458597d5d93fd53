#include "meta/data/arrow/read-ahead.h"

#define PIECES_HELD 4
/* Fetching this much that nobody wants takes less time than another request. */
#define BRIDGED_GAP (64 << 10)

typedef struct {
    MetaByteRange range;
    guint8 bytes[];
} Piece;

typedef struct {
    MetaFile file;
    MetaFile *remote;
    gint64 request_size;
    GArray *expected; /* MetaByteRange, ascending and apart */
    GQueue pieces;    /* the most recently used first */
    gint64 held;
} ReadAhead;

static gboolean holds(MetaByteRange range, gint64 offset)
{
    return offset >= range.offset && offset - range.offset < range.size;
}

static MetaByteRange range_to_fetch(const ReadAhead *ahead, MetaByteRange wanted)
{
    if (ahead->file.stat.size <= BRIDGED_GAP)
        return (MetaByteRange){0, ahead->file.stat.size};
    for (guint i = 0; i < ahead->expected->len; i++) {
        MetaByteRange range = g_array_index(ahead->expected, MetaByteRange, i);
        if (!holds(range, wanted.offset))
            continue;
        if (range.size <= ahead->request_size)
            return range;
        return (MetaByteRange){wanted.offset,
                               MIN(ahead->request_size, range.offset + range.size - wanted.offset)};
    }
    return (MetaByteRange){wanted.offset, MIN(wanted.size, ahead->request_size)};
}

/* A piece that has the first byte of `wanted`. */
static const Piece *find_piece(ReadAhead *ahead, MetaByteRange wanted, GError **error)
{
    for (GList *link = ahead->pieces.head; link != NULL; link = link->next) {
        if (holds(((const Piece *)link->data)->range, wanted.offset)) {
            g_queue_unlink(&ahead->pieces, link);
            g_queue_push_head_link(&ahead->pieces, link);
            return link->data;
        }
    }
    MetaByteRange range = range_to_fetch(ahead, wanted);
    while (ahead->held > 0 && ahead->held + range.size > PIECES_HELD * ahead->request_size) {
        g_autofree Piece *oldest = g_queue_pop_tail(&ahead->pieces);
        ahead->held -= oldest->range.size;
    }
    g_autofree Piece *piece = g_malloc(sizeof *piece + range.size);
    piece->range = range;
    if (!meta_file_read(ahead->remote, range.offset, range.size, piece->bytes, error))
        return NULL;
    ahead->held += range.size;
    g_queue_push_head(&ahead->pieces, piece);
    return g_steal_pointer(&piece);
}

static gboolean ahead_read(MetaFile *file, gint64 offset, gsize size, void *buffer, GError **error)
{
    for (MetaByteRange left = {offset, (gint64)size}; left.size > 0;) {
        const Piece *piece = find_piece((ReadAhead *)file, left, error);
        if (piece == NULL)
            return FALSE;
        gint64 skipped = left.offset - piece->range.offset;
        gint64 taken = MIN(left.size, piece->range.size - skipped);
        buffer = mempcpy(buffer, piece->bytes + skipped, taken);
        left = (MetaByteRange){left.offset + taken, left.size - taken};
    }
    return TRUE;
}

static void ahead_clear(MetaFile *file)
{
    ReadAhead *ahead = (ReadAhead *)file;
    meta_file_unref(ahead->remote);
    g_array_unref(ahead->expected);
    g_queue_clear_full(&ahead->pieces, g_free);
}

MetaFile *meta_read_ahead_new(MetaFile *remote, gsize request_size)
{
    ReadAhead *ahead = g_atomic_rc_box_new(ReadAhead);
    *ahead = (ReadAhead){.file = {ahead_read, ahead_clear, g_strdup(remote->path), remote->stat, -1},
                         .remote = meta_file_ref(remote),
                         .request_size = (gint64)request_size,
                         .expected = g_array_new(FALSE, FALSE, sizeof(MetaByteRange))};
    return &ahead->file;
}

static int compare_ranges(gconstpointer a, gconstpointer b)
{
    return META_ORDER(((const MetaByteRange *)a)->offset, ((const MetaByteRange *)b)->offset);
}

void meta_read_ahead_expect(MetaFile *file, GArray *ranges)
{
    GArray *expected = g_array_set_size(((ReadAhead *)file)->expected, 0);
    g_array_sort(ranges, compare_ranges);
    for (guint i = 0; i < ranges->len; i++) {
        MetaByteRange range = g_array_index(ranges, MetaByteRange, i);
        if (range.offset < 0 || range.size <= 0 || range.size > file->stat.size - range.offset)
            continue;
        MetaByteRange *last =
            expected->len > 0 ? &g_array_index(expected, MetaByteRange, expected->len - 1) : NULL;
        if (last != NULL && range.offset <= last->offset + last->size + BRIDGED_GAP)
            last->size = MAX(last->size, range.offset + range.size - last->offset);
        else
            g_array_append_val(expected, range);
    }
}
