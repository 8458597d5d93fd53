/* The part of interface.h that tells how nested columns are laid out. */
#pragma once

#include "meta/data/arrow/interface.h"

/* NOLINTBEGIN(modernize-*, performance-enum-size): C++ includes this too. */
/* A node's logical type. */
typedef enum {
    META_PARQUET_PLAIN, /* none, or an integer's */
    META_PARQUET_LIST,
    META_PARQUET_TEXT,
    META_PARQUET_DATE,
    META_PARQUET_DECIMAL,
    META_PARQUET_TIMESTAMP,
    META_PARQUET_INSTANT,
    META_PARQUET_OTHER,
} MetaParquetMeaning;

/* A node of a Parquet schema. It lasts as long as the file. */
typedef struct {
    const void *handle;
    const char *name;
    bool is_optional;
    bool is_repeated;
    MetaParquetMeaning meaning;
    int child_count;
    int column;             /* -1 for a group */
    MetaParquetRows stored; /* of a column: its type, and no rows */
} MetaParquetNode;

typedef void (*MetaArrowPairFunc)(void *user, const char *key, MetaParquetBytes value);

struct MetaArrowNested {
    /* Child `place` of a group; the root if `group` is NULL. */
    bool (*parquet_node)(const MetaArrowFile *file, const MetaParquetNode *group, int place,
                         MetaParquetNode *node);
    /* Each pair that the Arrow schema in the footer, if there is one, has for a top-level column. */
    bool (*column_metadata)(MetaArrowFile *file, const char *name, MetaArrowPairFunc func, void *user);
};
/* NOLINTEND(modernize-*, performance-enum-size) */

#ifdef __cplusplus
extern const MetaArrowNested nested_functions;
#endif
