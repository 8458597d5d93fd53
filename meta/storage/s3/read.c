/* Reading objects. All of it is GET: the answer to a HEAD has no body, so it cannot say why it failed. */
#include "meta/storage/remote-file.h"
#include "meta/storage/s3/operations.h"

#include <unistd.h>

MetaStat meta_s3_make_stat(gboolean is_directory, gint64 size, gint64 mtime)
{
    return (MetaStat){size, mtime, is_directory, is_directory ? 0755 : 0644, getuid(), getgid(), FALSE};
}

static MetaStat stat_of(const MetaPiece *piece)
{
    return meta_s3_make_stat(FALSE, piece->file_size, piece->response.mtime);
}

/* "bytes FIRST-LAST/SIZE" */
static gboolean parse_content_range(MetaPiece *piece, gint64 received)
{
    const char *header = meta_response_header(&piece->response, "Content-Range");
    g_auto(GStrv) words = g_strsplit_set(header != NULL ? header : "", " -/", -1);
    return g_strv_length(words) == 4 &&
           g_ascii_string_to_signed(words[3], 10, received, G_MAXINT64, &piece->file_size, NULL) &&
           g_ascii_string_to_signed(words[1], 10, 0, piece->file_size - received, &piece->start, NULL);
}

static gboolean fetch(MetaS3Storage *s3, const char *path, const char *range, gsize limit, MetaPiece *piece,
                      GError **error)
{
    MetaResponse *response = &piece->response;
    g_autofree char *url = meta_s3_object_url(s3, path, error);
    const MetaRequest request = {.method = "GET", .path = path, .url = url, .range = range, .limit = limit};
    if (url == NULL || !meta_service_send(&s3->service, &request, response, error))
        return FALSE;
    if (response->oversized)
        return range != NULL ? meta_fail(error, EIO, "the store sent more than the range that was asked for")
                             : meta_damaged(error, "it is over the limit of %zu bytes", limit);
    gint64 received = piece->file_size = (gint64)response->body->len;
    /* Some stores answer a range of an empty object with one that cannot be, such as "0--1/0". */
    const char *header = meta_response_header(response, "Content-Range");
    gboolean is_empty = received == 0 && header != NULL && g_str_has_suffix(header, "/0");
    if (response->status != 200 && !is_empty && (range == NULL || !parse_content_range(piece, received)))
        return meta_fail(error, EIO, "the store's answer does not say which bytes it holds");
    piece->end = piece->start + received;
    return TRUE;
}

/* For an object of unknown size: no range fits an empty one. */
static gboolean fetch_first(MetaS3Storage *s3, const char *path, const char *range, MetaPiece *piece,
                            GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (fetch(s3, path, range, META_TAIL_SIZE, piece, &failure))
        return TRUE;
    if (g_error_matches(failure, META_ERROR, ERANGE))
        return fetch(s3, path, NULL, META_TAIL_SIZE, piece, error);
    return meta_pass_on(&failure, error);
}

gboolean meta_s3_stat(MetaStorage *storage, const char *path, MetaStat *stat, GError **error)
{
    *stat = meta_s3_make_stat(TRUE, 0, 0);
    if (*path == '\0')
        return TRUE;
    g_auto(MetaPiece) piece = {0};
    if (!fetch_first((MetaS3Storage *)storage, path, "0-0", &piece, error))
        return FALSE;
    *stat = stat_of(&piece);
    return TRUE;
}

GBytes *meta_s3_read(MetaStorage *storage, const char *path, gsize limit, MetaStat *stat, GError **error)
{
    g_auto(MetaPiece) piece = {0};
    if (!fetch((MetaS3Storage *)storage, path, NULL, limit, &piece, error))
        return NULL;
    if (stat != NULL)
        *stat = stat_of(&piece);
    return meta_piece_take_bytes(&piece);
}

static gboolean is_same_version(const MetaPiece *a, const MetaPiece *b)
{
    const char *tag = meta_response_header(&a->response, "ETag");
    return a->file_size == b->file_size && g_strcmp0(tag, meta_response_header(&b->response, "ETag")) == 0 &&
           (tag != NULL || a->response.mtime == b->response.mtime);
}

static gboolean fetch_range(MetaStorage *storage, const char *path, const MetaPiece *tail, gint64 start,
                            gint64 end, MetaPiece *piece, GError **error)
{
    g_autofree char *range = g_strdup_printf("%" G_GINT64_FORMAT "-%" G_GINT64_FORMAT, start, end - 1);
    g_autoptr(GError) failure = NULL;
    gboolean fetched = fetch((MetaS3Storage *)storage, path, range, end - start, piece, &failure);
    if (fetched ? !is_same_version(piece, tail) : g_error_matches(failure, META_ERROR, ERANGE))
        return meta_fail(error, EIO, "the object was replaced while it was being read");
    return fetched || meta_pass_on(&failure, error);
}

MetaFile *meta_s3_open(MetaStorage *storage, const char *path, GError **error)
{
    g_auto(MetaPiece) tail = {0};
    return fetch_first((MetaS3Storage *)storage, path, "-" G_STRINGIFY(META_TAIL_SIZE), &tail, error)
               ? meta_remote_file_new(storage, path, stat_of(&tail), &tail, fetch_range)
               : NULL;
}
