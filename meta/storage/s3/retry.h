/*
 * Trying again, within one timeout for all the attempts at a request. Time in which bytes move does not
 * count. A store that is down, unreachable or throttling gives ETIMEDOUT or EHOSTUNREACH; one bad object
 * gives EIO.
 */
#pragma once

#include "meta/storage/s3/request.h"

/* Starts as {s3, request}. */
typedef struct {
    MetaS3Storage *s3;
    const MetaS3Request *request;
    guint count;
    GTimeSpan waited;
} MetaS3Attempts;

/* The next attempt, as meta_s3_try(). It sends nothing while the store or the object is being left alone. */
gboolean meta_s3_attempt(MetaS3Attempts *attempts, MetaS3Response *response, GError **error);

/*
 * After an attempt has ended in `*failure`: waits, clears that and is TRUE if there is to be another.
 * Otherwise `*failure` is the error to report.
 */
gboolean meta_s3_back_off(MetaS3Attempts *attempts, const MetaS3Response *response, GError **failure);

/* Both, until it succeeds or is given up. Only for requests that can be repeated. */
gboolean meta_s3_send(MetaS3Storage *s3, const MetaS3Request *request, MetaS3Response *response,
                      GError **error);
