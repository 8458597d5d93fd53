/* Why Java Paimon would not read a branch. It validates the latest schema each time that it loads a table. */
#pragma once

#include "meta/table/schema.h"

typedef struct {
    /* FALSE if the table's own engines may read it: they can be older than the rule, or have a plugin. */
    gboolean certain;
    char message[]; /* names the option or the column */
} MetaRejection;

/* Every MetaRejection of `schema`, the latest of `branch`. */
GPtrArray *meta_rejections_find(MetaBranch *branch, const MetaSchema *schema, GError **error);

/*
 * For what describes the rows that Java reads from `branch`. Fails on a rejection that is certain, and if the
 * option `branch` has led here from a schema of main that makes other rows of the same files.
 */
gboolean meta_rejections_check(MetaBranch *branch, const MetaSchema *schema, GError **error);

/* The second of those tests alone. */
gboolean meta_rejections_check_own_schema(MetaBranch *branch, GError **error);
