/* What a path in a table's directory looks like it is, whether or not any metadata names it. */
#pragma once

#include "meta/table/table.h"

typedef enum {
    META_PATH_PAIMON,      /* one of Paimon's names, in a directory where Paimon puts such files */
    META_PATH_BOOKKEEPING, /* what Paimon keeps whether or not a root names it */
    META_PATH_PAIMONFS,
    META_PATH_FOREIGN,
} MetaPathKind;

typedef struct MetaOwnFiles MetaOwnFiles;

/* Reads every schema, since options shape the paths. Those that only a lost one explains are foreign. */
MetaOwnFiles *meta_own_files_load(MetaTable *table, GError **error);
void meta_own_files_free(MetaOwnFiles *own);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaOwnFiles, meta_own_files_free)

MetaPathKind meta_own_files_classify(const MetaOwnFiles *own, const char *path);

/* Whether it is the directory of some bucket of some partition, by its shape. */
gboolean meta_own_files_is_bucket(const MetaOwnFiles *own, const char *directory);
