/* A Parquet column whose type is not scalar, put together from the chunks of one row group. */
#pragma once

#include "meta/data/arrow/columnar.h"
#include "meta/data/reader.h"

typedef struct MetaParquetNested MetaParquetNested;

/* The arguments stay borrowed. */
MetaParquetNested *meta_parquet_nested_new(MetaColumnar *columnar, guint group, const MetaField *field,
                                           GError **error);
void meta_parquet_nested_free(MetaParquetNested *nested);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaParquetNested, meta_parquet_nested_free)

/* The next 1 to `max_rows` rows, which last until the next call. `max_rows` is at most META_BATCH_SIZE. */
gboolean meta_parquet_nested_read(MetaParquetNested *nested, gsize max_rows, MetaColumnBlock *block,
                                  gsize *rows, GError **error);
/* Passes over rows that follow those read. */
gboolean meta_parquet_nested_skip(MetaParquetNested *nested, gint64 rows, GError **error);
