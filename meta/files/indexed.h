/* Which records of a data file a condition can be true of, by the file's indexes. */
#pragma once

#include "meta/files/condition-tests.h"
#include "meta/manifest/layout.h"

typedef struct {
    MetaTable *table;
    const MetaEntry *entry; /* one that has file indexes */
    const MetaLayout *layout;
    const char *path;
    const GPtrArray *fields; /* const MetaField *: those whose indexes may be used; NULL for all */
    MetaTestCanBe can_be;    /* what else is known of the file; may be NULL */
    gconstpointer user;
} MetaIndexedFile;

/* Sets `*found` to a new set, or to NULL for all. An index that is missing or damaged rules nothing out. */
gboolean meta_indexed_file_search(const MetaIndexedFile *file, const MetaCondition *condition,
                                  MetaPositions **found, GError **error);
