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

/* Fails on a rejection that is certain: of main's schema, if its option `branch` has led to this one. */
gboolean meta_rejections_check(MetaBranch *branch, const MetaSchema *schema, GError **error);

/* ENOTSUP if that option has led here from a schema of main that makes other rows of the same files. */
gboolean meta_rejections_check_own_schema(MetaBranch *branch, GError **error);
