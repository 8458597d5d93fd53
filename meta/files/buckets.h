/* The buckets into which Java's writers put the values that a condition names. For any threads. */
#pragma once

#include "meta/files/condition.h"
#include "meta/manifest/layout.h"

typedef struct MetaBuckets MetaBuckets;

/* NULL unless the condition compares each column of the bucket key with something. Borrows its arguments. */
MetaBuckets *meta_buckets_new(const MetaCondition *condition, MetaBranch *branch, const MetaSchema *schema);
void meta_buckets_free(MetaBuckets *buckets);

/* The columns of the bucket key, as const MetaField *. */
const GPtrArray *meta_buckets_fields(const MetaBuckets *buckets);

/* `key` has a value for each of those columns. */
typedef gboolean (*MetaBucketKeyTest)(gpointer user, const MetaValue *key);

/*
 * Whether `test` is true of a bucket key that is made of the condition's values and belongs in the entry's
 * bucket. TRUE where there is no telling which keys do.
 */
gboolean meta_buckets_any_key(MetaBuckets *buckets, const MetaEntry *entry, const MetaLayout *layout,
                              MetaBucketKeyTest test, gpointer user);
