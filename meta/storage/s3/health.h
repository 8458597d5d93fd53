/* What has lately been given up in a bucket, so that nobody else waits for the same. Thread-safe. */
#pragma once

#include "meta/base/error.h"

typedef struct MetaS3Health MetaS3Health;

/* The one for this bucket in this process. It is never freed. */
MetaS3Health *meta_s3_health_of(const char *bucket);

/* FALSE, with the cause, while this request or the whole bucket is being left alone. */
gboolean meta_s3_health_check(MetaS3Health *health, const char *method, const char *url, GError **error);

/* A request has had a final answer, so the store is up. */
void meta_s3_health_note_answer(MetaS3Health *health);

/*
 * A request was given up because of `failure`, and is left alone for `rest`. So is the whole bucket if
 * `is_down`, or if many others have failed too: then the code of `failure` becomes one that says so.
 */
void meta_s3_health_note_failure(MetaS3Health *health, const char *method, const char *url, gboolean is_down,
                                 GTimeSpan rest, GError *failure);
