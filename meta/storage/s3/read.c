/* Reading objects. All of it is GET: the answer to a HEAD has no body, so it cannot say why it failed. */
#include "meta/base/limits.h"
#include "meta/storage/s3/operations.h"

#include <unistd.h>

/* Fetched by the open: all of a small file, and the footer of a Parquet, ORC or sidecar file. */
#define TAIL_SIZE 65536
/* A larger read comes from a caller that plans its own ranges, and gets just what it asks for. */
#define MAX_SMALL_READ (256 * 1024)
#define WINDOW_GROWTH 4
#define MAX_WINDOW_SIZE ((gint64)(8 * META_MIB))

MetaStat meta_s3_make_stat(gboolean is_directory, gint64 size, gint64 mtime)
{
    return (MetaStat){size, mtime, is_directory, is_directory ? 0755 : 0644, getuid(), getgid(), FALSE};
}

/* Bytes of one version of an object. */
typedef struct {
    MetaS3Response response;
    gint64 start;
    gint64 end;
    gint64 object_size;
} Piece;

static void piece_clear(Piece *piece)
{
    meta_s3_response_clear(&piece->response);
    *piece = (Piece){0};
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Piece, piece_clear)

static MetaStat stat_of(const Piece *piece)
{
    return meta_s3_make_stat(FALSE, piece->object_size, piece->response.mtime);
}

/* "bytes FIRST-LAST/SIZE" */
static gboolean parse_content_range(Piece *piece, gint64 received)
{
    const char *header = piece->response.content_range;
    g_auto(GStrv) words = g_strsplit_set(header != NULL ? header : "", " -/", -1);
    return g_strv_length(words) == 4 &&
           g_ascii_string_to_signed(words[3], 10, received, G_MAXINT64, &piece->object_size, NULL) &&
           g_ascii_string_to_signed(words[1], 10, 0, piece->object_size - received, &piece->start, NULL);
}

static gboolean fetch(MetaS3Storage *s3, const char *path, const char *range, gsize limit, Piece *piece,
                      GError **error)
{
    MetaS3Response *response = &piece->response;
    g_autofree char *url = meta_s3_object_url(s3, path, error);
    const MetaS3Request request = {.method = "GET", .path = path, .url = url, .range = range, .limit = limit};
    if (url == NULL || !meta_s3_send(s3, &request, response, error))
        return FALSE;
    if (response->oversized)
        return range != NULL ? meta_fail(error, EIO, "the store sent more than the range that was asked for")
                             : meta_damaged(error, "it is over the limit of %zu bytes", limit);
    gint64 received = piece->object_size = (gint64)response->body->len;
    if (response->status != 200 && (range == NULL || !parse_content_range(piece, received)))
        return meta_fail(error, EIO, "the store's answer does not say which bytes it holds");
    piece->end = piece->start + received;
    return TRUE;
}

/* For an object of unknown size: no range fits an empty one. */
static gboolean fetch_first(MetaS3Storage *s3, const char *path, const char *range, Piece *piece,
                            GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (fetch(s3, path, range, TAIL_SIZE, piece, &failure))
        return TRUE;
    if (g_error_matches(failure, META_ERROR, ERANGE))
        return fetch(s3, path, NULL, TAIL_SIZE, piece, error);
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}

gboolean meta_s3_stat(MetaStorage *storage, const char *path, MetaStat *stat, GError **error)
{
    *stat = meta_s3_make_stat(TRUE, 0, 0);
    if (*path == '\0')
        return TRUE;
    g_auto(Piece) piece = {0};
    if (!fetch_first((MetaS3Storage *)storage, path, "0-0", &piece, error))
        return FALSE;
    *stat = stat_of(&piece);
    return TRUE;
}

GBytes *meta_s3_read(MetaStorage *storage, const char *path, gsize limit, MetaStat *stat, GError **error)
{
    g_auto(Piece) piece = {0};
    if (!fetch((MetaS3Storage *)storage, path, NULL, limit, &piece, error))
        return NULL;
    *stat = stat_of(&piece);
    /* Without the buffer's spare room, which the cache would not count. */
    char *bytes = g_string_free(g_steal_pointer(&piece.response.body), FALSE);
    return g_bytes_new_take(g_realloc(bytes, stat->size + 1), stat->size);
}

typedef struct {
    MetaFile file;
    MetaS3Storage *s3;
    Piece tail; /* its version is the file's */

    GMutex lock;  /* guards the rest; held while a small read is fetched, for which others may be waiting */
    Piece window; /* read ahead of a run of small reads */
    Piece behind; /* the window before, since the kernel's reads arrive a little out of order */
    gint64 stray_end; /* of the last small read outside any run: a read from there starts one */
} Object;

static gboolean is_same_version(const Piece *a, const Piece *b)
{
    return a->object_size == b->object_size && g_strcmp0(a->response.etag, b->response.etag) == 0 &&
           (a->response.etag != NULL || a->response.mtime == b->response.mtime);
}

static gboolean fetch_range(const Object *object, gint64 start, gint64 end, Piece *piece, GError **error)
{
    g_autofree char *range = g_strdup_printf("%" G_GINT64_FORMAT "-%" G_GINT64_FORMAT, start, end - 1);
    g_autoptr(GError) failure = NULL;
    gboolean fetched = fetch(object->s3, object->file.path, range, end - start, piece, &failure);
    if (fetched ? !is_same_version(piece, &object->tail) : g_error_matches(failure, META_ERROR, ERANGE))
        return meta_fail(error, EIO, "the object was replaced while it was being read");
    if (!fetched) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return FALSE;
    }
    return (piece->start == start && piece->end == end) ||
           meta_fail(error, EIO, "the store sent other bytes than those that were asked for");
}

static gboolean copy_from(const Piece *piece, gint64 start, gint64 end, void *buffer)
{
    if (start < piece->start || end > piece->end || piece->response.body == NULL)
        return FALSE;
    memcpy(buffer, piece->response.body->str + (start - piece->start), end - start);
    return TRUE;
}

static gboolean read_exactly(const Object *object, gint64 start, gint64 end, void *buffer, GError **error)
{
    g_auto(Piece) piece = {0};
    return fetch_range(object, start, end, &piece, error) && copy_from(&piece, start, end, buffer);
}

static gboolean read_small(Object *object, gint64 start, gint64 end, void *buffer, GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&object->lock);
    Piece *window = &object->window;
    if (copy_from(window, start, end, buffer) || copy_from(&object->behind, start, end, buffer))
        return TRUE;
    gint64 held = window->end - window->start;
    gboolean continues = held > 0 && start >= window->start && start - window->end <= held / 2;
    if (!continues && start != object->stray_end) {
        object->stray_end = end;
        return read_exactly(object, start, end, buffer, error);
    }
    gint64 from = continues ? MIN(start, window->end) : start;
    gint64 size = MIN(WINDOW_GROWTH * MAX(continues ? held : 0, end - start), MAX_WINDOW_SIZE);
    g_auto(Piece) next = {0};
    if (!fetch_range(object, from, MAX(end, from + MIN(size, object->file.stat.size - from)), &next, error))
        return FALSE;
    piece_clear(&object->behind);
    object->behind = *window;
    *window = next;
    next = (Piece){0};
    return copy_from(window, start, end, buffer);
}

static gboolean object_read(MetaFile *file, gint64 offset, gsize size, void *buffer, GError **error)
{
    Object *object = (Object *)file;
    gint64 end = offset + (gint64)size;
    return copy_from(&object->tail, offset, end, buffer) ||
           (size <= MAX_SMALL_READ ? read_small(object, offset, end, buffer, error)
                                   : read_exactly(object, offset, end, buffer, error));
}

static void object_clear(MetaFile *file)
{
    Object *object = (Object *)file;
    meta_storage_unref(&object->s3->storage);
    piece_clear(&object->tail);
    piece_clear(&object->window);
    piece_clear(&object->behind);
    g_mutex_clear(&object->lock);
}

MetaFile *meta_s3_open(MetaStorage *storage, const char *path, GError **error)
{
    Object *object = g_atomic_rc_box_new(Object);
    *object = (Object){.file = {object_read, object_clear, g_strdup(path), .fd = -1},
                       .s3 = (MetaS3Storage *)g_atomic_rc_box_acquire(storage),
                       .stray_end = META_ABSENT};
    g_mutex_init(&object->lock);
    g_autoptr(MetaFile) file = &object->file;
    if (!fetch_first(object->s3, path, "-" G_STRINGIFY(TAIL_SIZE), &object->tail, error))
        return NULL;
    file->stat = stat_of(&object->tail);
    return g_steal_pointer(&file);
}
