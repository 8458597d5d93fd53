/* The stored values of a Parquet chunk, in the form of a column's type. For this folder only. */
#pragma once

#include "meta/data/arrow/interface.h"
#include "meta/data/formats.h"

/* `count` values, where they are or in `out`; NULL if they are not of the type. */
const void *meta_parquet_convert(const MetaParquetRows *rows, gsize count, const MetaType *type, void *out);

/* As meta_check_fit() takes it. */
int meta_parquet_stored_precision(const MetaParquetRows *rows, const MetaType *type);

/* Java keeps milliseconds, microseconds or nanoseconds, by the column's precision. */
int meta_parquet_kept_digits(const MetaType *type);

/* One for each chunk. Zero it up to `buffer`, and free `dictionary_memory` at the end. */
typedef struct {
    const void *dictionary; /* converted; NULL until the first index comes */
    void *dictionary_memory;
    MetaBlockBuffer buffer;
} MetaParquetValues;

/* Converts and checks what was read last. It sets all of `block` but `present`. */
gboolean meta_parquet_values_take(MetaParquetValues *values, const MetaParquetRows *rows,
                                  const MetaField *field, MetaColumnBlock *block, GError **error);
