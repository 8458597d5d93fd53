/* Requests to a bucket: their keys, and what the store's refusals mean. */
#pragma once

#include "meta/storage/s3/http.h"
#include "meta/storage/storage.h"

typedef struct {
    MetaStorage storage;
    const MetaS3Settings *settings;
    char *bucket;
    char *prefix; /* the root's key, without a slash at either end */
    MetaS3Health *health;
    _Atomic gint64 next_report; /* the earliest time for another call of on_retry */
} MetaS3Storage;

/* The key of `path`. One with a "." or ".." in it is refused: some stores would resolve those. */
char *meta_s3_key(const MetaS3Storage *s3, const char *path, GError **error);
char *meta_s3_object_url(const MetaS3Storage *s3, const char *path, GError **error);

/*
 * Tries once, and is TRUE for a status of 2xx. ENOENT is the store's word that the key is absent, and nothing
 * else; EEXIST is a failed condition, and ERANGE a range outside the object. `response` must be clear.
 */
gboolean meta_s3_try(const MetaS3Storage *s3, const MetaS3Request *request, MetaS3Response *response,
                     GError **error);
