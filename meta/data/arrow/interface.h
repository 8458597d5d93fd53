/* What the module that links Apache Arrow offers to C. It knows nothing of GLib or of Paimon. */
#pragma once

#include "meta/base/columnar-format.h"
#include "meta/data/arrow/c-data.h"

#include <stdbool.h>
#include <stddef.h>

#define META_GLANCE_ROWS 256

/* NOLINTBEGIN(modernize-*, performance-enum-size): C++ includes this too. */

/* The only way to a file's bytes. It is called on the thread that called the module. */
typedef struct {
    bool (*read)(void *user, int64_t offset, int64_t size, void *buffer);
    void *user;
    int64_t size;
} MetaArrowInput;

typedef struct {
    int64_t offset;
    int64_t size;
} MetaByteRange;

/* In the order of Parquet's specification. */
typedef enum {
    META_PARQUET_BOOLEAN, /* a byte each */
    META_PARQUET_INT32,
    META_PARQUET_INT64,
    META_PARQUET_INT96,
    META_PARQUET_FLOAT,
    META_PARQUET_DOUBLE,
    META_PARQUET_BYTES, /* MetaParquetBytes */
    META_PARQUET_FIXED, /* a pointer each, to `width` bytes */
} MetaParquetType;

typedef struct {
    uint32_t size;
    const uint8_t *data;
} MetaParquetBytes;

/* Consecutive rows of a Parquet column, as stored. They last until the chunk is read again. */
typedef struct {
    MetaParquetType type;
    int width;
    int digits; /* after the point in a decimal, or in the seconds of a time; -1 if the file does not say */
    int precision; /* the bits of an integer, or the digits of a decimal; likewise */
    bool is_unsigned;
    int64_t rows;
    int64_t count;          /* of rows that are not null */
    const int16_t *present; /* 0 or 1 for each row, unless `count` is `rows` */
    const void *values;     /* `count` of them; or the dictionary, which lasts as long as the chunk */
    const int32_t *indices; /* `count` of them, not checked; NULL without a dictionary */
    int32_t dictionary_size;
    /* Inside a nested column, `present` has definition levels, and this repetition levels if there are any.
     */
    const int16_t *repeats;
} MetaParquetRows;

/* The libraries whose statistics are known to be right. Their early releases count as others. */
typedef enum { META_WRITER_OTHER, META_WRITER_JAVA, META_WRITER_CPP } MetaColumnarWriter;

/* What the footer says of a Parquet chunk. It lasts as long as the chunk. */
typedef struct {
    MetaColumnarWriter writer;
    int64_t null_count;     /* negative if it does not say */
    MetaParquetRows bounds; /* the least and the greatest value, or no rows */
} MetaParquetStatistics;

typedef struct MetaArrowFile MetaArrowFile;
typedef struct MetaArrowChunk MetaArrowChunk;

/* A function that returns false has failed, and failure() on the same thread says why. Nothing throws.
 * A Parquet page that has a checksum is always verified. */
typedef struct {
    const char *(*failure)(void);

    /* A file is for one thread at a time, and must outlive its streams and chunks. */
    bool (*open)(const MetaArrowInput *input, MetaColumnarFormat format, MetaArrowFile **file);
    void (*close)(MetaArrowFile *file);
    bool (*schema)(MetaArrowFile *file, struct ArrowSchema *schema);
    /* Row groups or stripes. */
    int (*group_count)(const MetaArrowFile *file);
    int64_t (*group_rows)(const MetaArrowFile *file, int group);
    /* The number by which to ask for a top-level column; -1 if there is none. */
    int (*find_column)(const MetaArrowFile *file, const char *name);
    /* Of each top-level column in turn, nested ones too; NULL after the last. It lasts as long as the file.
     */
    const char *(*column_name)(const MetaArrowFile *file, size_t place);
    /* One group in validated batches: the given columns in the file's order, or all if there are none. */
    bool (*stream)(MetaArrowFile *file, int group, const int *columns, size_t column_count, int batch_rows,
                   struct ArrowArrayStream *stream);

    /*
     * Parquet only. Unlike a stream, a chunk keeps the dictionary of every type, copies no strings, and
     * leaves INT96 timestamps their whole range.
     */
    bool (*chunk_range)(MetaArrowFile *file, int group, int column, MetaByteRange *range);
    /* `glances`, for a column without repetition, makes the first META_GLANCE_ROWS cheap and the next dear.
     */
    bool (*chunk_open)(MetaArrowFile *file, int group, int column, int batch_rows, bool glances,
                       MetaArrowChunk **chunk);
    const MetaParquetStatistics *(*chunk_statistics)(const MetaArrowChunk *chunk);
    /* No rows at the end. */
    bool (*chunk_read)(MetaArrowChunk *chunk, MetaParquetRows *rows);
    /* These three are for a column that does not repeat. Its rows count from the start of the chunk. */
    bool (*chunk_pages)(MetaArrowChunk *chunk, const int64_t **first_rows, size_t *count);
    /* From the page index, until the next call; NULL if there is none. */
    bool (*chunk_page_statistics)(MetaArrowChunk *chunk, size_t page,
                                  const MetaParquetStatistics **statistics);
    /* In either direction. Only the page with `row` is read, and its dictionary. */
    bool (*chunk_seek)(MetaArrowChunk *chunk, int64_t row);
    void (*chunk_close)(MetaArrowChunk *chunk);

    /* One compressed block of an ORC file. `*size` is the room in `inflated`, and then what is used of it. */
    bool (*orc_inflate)(int compression, const uint8_t *stored, size_t stored_size, uint8_t *inflated,
                        size_t *size);

    const struct MetaArrowNested *nested;
} MetaArrow;
/* NOLINTEND(modernize-*, performance-enum-size) */

/* The module's one symbol, a MetaArrow. Its number changes with anything in this file. */
#define META_ARROW_SYMBOL meta_arrow_5
