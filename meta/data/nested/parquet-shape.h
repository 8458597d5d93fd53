/* Where the parts of a nested type are in a Parquet schema, and by which levels its columns tell of them. */
#pragma once

#include "meta/data/arrow/columnar.h"

typedef struct MetaParquetPart MetaParquetPart;

struct MetaParquetPart {
    const MetaType *type;
    const MetaType *stored;   /* see meta_stored_type() */
    MetaParquetPart *members; /* one for each of the stored type's */
    guint first_leaf;         /* these two in the shape's `columns` */
    guint leaf_end;
    gint16 defined;  /* the least definition level at which it is not null; one more, and it is not empty */
    gint16 repeated; /* of a list or a map: the repetition level of its further elements */
};

typedef struct {
    MetaParquetPart root;
    GArray *columns;   /* int: the number of each leaf's column in the file */
    GPtrArray *leaves; /* MetaParquetPart */
    GPtrArray *memory;
} MetaParquetShape;

/* `type` is the one in which the field is stored. Clear `shape` even after a failure. */
gboolean meta_parquet_shape_init(MetaParquetShape *shape, MetaColumnar *columnar, const MetaField *field,
                                 const MetaType *type, GError **error);
void meta_parquet_shape_clear(MetaParquetShape *shape);
