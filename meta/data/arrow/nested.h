/* The part of interface.h that tells how nested columns are laid out. */
#pragma once

#include "meta/data/arrow/interface.h"

/* NOLINTBEGIN(modernize-*, performance-enum-size): C++ includes this too. */
/* A node of a Parquet schema. It lasts as long as the file. */
typedef struct {
    const void *handle;
    const char *name;
    bool is_optional;
    bool is_repeated;
    bool is_list; /* a group that is marked as one */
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
