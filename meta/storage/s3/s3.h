/* S3 and compatible stores, Aliyun's OSS among them. */
#pragma once

#include "meta/storage/storage.h"

/* `location` is "s3://BUCKET[/PREFIX]", or the same with oss. This asks the store nothing. */
MetaStorage *meta_s3_new(MetaStorageContext *context, const char *location, GError **error);

/* Whether oss:// names the S3 store: it does unless OSS has options of its own, or the store is Amazon. */
gboolean meta_s3_stands_for_oss(MetaStorageContext *context);

/*
 * Holds this process and its children to the store that the AWS profile now names. Call it before any other
 * thread starts.
 */
void meta_s3_pin_profile(void);
