/* Writing objects. A PUT is atomic, but one whose answer is lost may have happened, or may happen yet. */
#include "meta/base/limits.h"
#include "meta/storage/s3/operations.h"

static MetaRequest put_request(const char *url, const MetaNewFile *file)
{
    return (MetaRequest){.method = "PUT",
                         .path = file->path,
                         .url = url,
                         .body = file->bytes.data != NULL ? file->bytes : meta_slice_of_string(""),
                         .limit = META_MIB};
}

typedef enum { FOUND_OURS, FOUND_ANOTHER, FOUND_NOTHING, FOUND_NO_ANSWER } Finding;

static Finding read_back(MetaS3Storage *s3, const MetaRequest *put)
{
    g_auto(MetaResponse) response = {0};
    g_autoptr(GError) failure = NULL;
    const MetaRequest get = {.method = "GET", .path = put->path, .url = put->url, .limit = put->body.size};
    if (!meta_service_send(&s3->service, &get, &response, &failure))
        return meta_error_is_missing(failure) ? FOUND_NOTHING : FOUND_NO_ANSWER;
    return !response.oversized && meta_slice_equal(meta_slice_of_text(response.body), put->body)
               ? FOUND_OURS
               : FOUND_ANOTHER;
}

static MetaCreation create(MetaS3Storage *s3, const MetaNewFile *file, const MetaRequest *put,
                           GError **failure)
{
    g_auto(MetaResponse) response = {0};
    MetaAttempts attempts = {.service = &s3->service, .request = put};
    while (meta_new_file_confirm(file, failure)) {
        if (meta_attempt(&attempts, &response, failure))
            return META_CREATED;
        gboolean taken = g_error_matches(*failure, META_ERROR, EEXIST);
        /* Even a first refusal is checked, since a gateway on the way may have sent the request twice. */
        Finding finding = taken || attempts.in_doubt ? read_back(s3, put) : FOUND_NOTHING;
        if (finding == FOUND_OURS) {
            g_clear_error(failure);
            return META_CREATED;
        }
        if (finding == FOUND_ANOTHER) {
            g_clear_error(failure);
            meta_fail(failure, EEXIST, "%s", g_strerror(EEXIST));
            return attempts.in_doubt ? META_MAYBE_CREATED : META_NAME_TAKEN;
        }
        if (taken || finding == FOUND_NO_ANSWER)
            return META_MAYBE_CREATED;
        if (!meta_back_off(&attempts, &response, failure))
            break;
    }
    return attempts.in_doubt ? META_MAYBE_CREATED : META_NOT_CREATED;
}

MetaCreation meta_s3_create(MetaStorage *storage, const MetaNewFile *file, GError **error)
{
    g_autofree char *url = meta_s3_object_url((MetaS3Storage *)storage, file->path, error);
    if (url == NULL)
        return META_NOT_CREATED;
    MetaRequest put = put_request(url, file);
    put.only_if_absent = TRUE;
    GError *failure = NULL;
    MetaCreation outcome = create((MetaS3Storage *)storage, file, &put, &failure);
    if (failure != NULL)
        g_propagate_error(error, failure);
    return outcome;
}

/* Each attempt is confirmed, since a lock can be lost during the one before. */
gboolean meta_s3_replace(MetaStorage *storage, const MetaNewFile *file, GError **error)
{
    MetaS3Storage *s3 = (MetaS3Storage *)storage;
    g_autofree char *url = meta_s3_object_url(s3, file->path, error);
    if (url == NULL)
        return FALSE;
    const MetaRequest put = put_request(url, file);
    MetaAttempts attempts = {.service = &s3->service, .request = &put};
    g_auto(MetaResponse) response = {0};
    g_autoptr(GError) failure = NULL;
    while (meta_new_file_confirm(file, &failure)) {
        if (meta_attempt(&attempts, &response, &failure))
            return TRUE;
        if (!meta_back_off(&attempts, &response, &failure))
            return meta_pass_on(&failure, error);
    }
    /* What the confirmation has met may be our own write. */
    return (attempts.in_doubt && read_back(s3, &put) == FOUND_OURS) || meta_pass_on(&failure, error);
}

gboolean meta_s3_remove(MetaStorage *storage, const char *path, GError **error)
{
    g_autofree char *url = meta_s3_object_url((MetaS3Storage *)storage, path, error);
    const MetaRequest request = {.method = "DELETE", .path = path, .url = url, .limit = META_MIB};
    g_auto(MetaResponse) response = {0};
    g_autoptr(GError) failure = NULL;
    if (url == NULL)
        return FALSE;
    return meta_service_send(&((MetaS3Storage *)storage)->service, &request, &response, &failure) ||
           meta_forgive_missing(failure, error);
}
