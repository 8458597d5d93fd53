/* One signed HTTP exchange, over a pool of kept-alive connections that all tables share. */
#pragma once

#include "meta/base/slice.h"
#include "meta/storage/s3/credentials.h"
#include "meta/storage/s3/health.h"
#include "meta/storage/s3/settings.h"

typedef struct {
    const char *method;
    const char *path;  /* in the storage, for messages */
    const char *url;   /* it is signed as it is, so it must be encoded, and its query sorted */
    const char *range; /* "FIRST-LAST" or "-COUNT"; NULL for all */
    MetaSlice body;    /* of a PUT */
    gboolean only_if_absent;
    gboolean despite_cancellation;
    gsize limit; /* of a successful answer's body */

    /* Of one attempt. */
    GTimeSpan patience;   /* how long it may go without bytes moving */
    MetaS3Health *health; /* if set, it stops waiting once another request finds the store down */
    gboolean new_connection;
} MetaS3Request;

typedef struct {
    long status; /* 0 unless an answer came whole, or was cut off as oversized */
    GString *body;
    gboolean oversized;
    char *etag;
    char *content_range;
    char *bucket_region;
    gint64 mtime;     /* µs since 1970, or 0 */
    GTimeSpan waited; /* at its end, without bytes moving */

    /* Of a failure. */
    gboolean sent;      /* the store may have seen the request */
    gboolean transient; /* the same request may yet succeed */
} MetaS3Response;

void meta_s3_response_clear(MetaS3Response *response);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MetaS3Response, meta_s3_response_clear)

/* TRUE if there is an answer, whatever its status. `response` must be clear. */
gboolean meta_s3_exchange(const MetaS3Settings *settings, const MetaS3Credentials *credentials,
                          const MetaS3Request *request, MetaS3Response *response, GError **error);
