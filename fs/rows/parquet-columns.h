/* Paimon's types as a Parquet schema, and rows taken apart into its leaves. */
#pragma once

#include "meta/data/arrow/writer.h"
#include "meta/table/schema.h"
#include "meta/types/value.h"

/* MetaParquetNode, borrowing the names from `fields` (const MetaField *). */
GArray *fs_parquet_schema_new(const GPtrArray *fields);

typedef struct FsParquetColumns FsParquetColumns;

/* Both are borrowed. */
FsParquetColumns *fs_parquet_columns_new(const GPtrArray *fields, const GArray *schema);
void fs_parquet_columns_free(FsParquetColumns *columns);

/* Copies the row. ERANGE, naming the column, for a value that Parquet cannot hold. */
gboolean fs_parquet_columns_add(FsParquetColumns *columns, const MetaValue *row, GError **error);
/* About how many bytes it holds. */
gsize fs_parquet_columns_size(const FsParquetColumns *columns);

/* Moves all that it holds to `group`. After FALSE, the writer's failure() says why. */
gboolean fs_parquet_columns_flush(FsParquetColumns *columns, const MetaParquetWriter *writer,
                                  MetaGroupWriter *group);
