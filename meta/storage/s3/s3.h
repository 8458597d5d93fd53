/* S3 and compatible stores. A process has one endpoint and one set of credentials, for all its tables. */
#pragma once

#include "meta/storage/storage.h"

/* `location` is "s3://BUCKET[/PREFIX]". This makes no request, and is cheap. */
MetaStorage *meta_s3_new(const char *location, GError **error);

/* Whether URIs of `scheme` name the configured store. oss:// does unless that store is Amazon's. */
gboolean meta_s3_has_scheme(const char *scheme);

/*
 * For a process that has opened `storage`, and will change directory and start others: makes the paths in
 * AWS_* variables absolute, and holds them all to the same store. Call it before any thread starts.
 */
void meta_s3_anchor_environment(const MetaStorage *storage);
