/*
 * Writing Parquet with the Arrow module. Threads each encode row groups, as small whole files, and one of
 * them joins those under a common footer. Pages have Zstandard at level 1, and no dictionaries.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* NOLINTBEGIN(modernize-*, performance-enum-size): C++ includes this too. */
typedef enum {
    META_NODE_STRUCT,
    META_NODE_LIST,
    META_NODE_MAP,
    META_NODE_BOOLEAN, /* a byte each */
    META_NODE_INTEGER, /* of `precision` bits: an int32_t each, or an int64_t for 64 */
    META_NODE_FLOAT,
    META_NODE_DOUBLE,
    META_NODE_DECIMAL,   /* int32_t, int64_t, or 16 bytes big-endian: see below */
    META_NODE_DATE,      /* int32_t */
    META_NODE_TIME,      /* int32_t milliseconds */
    META_NODE_TIMESTAMP, /* int64_t, with `precision` 3, 6 or 9 */
    META_NODE_INSTANT,   /* the same, in UTC */
    META_NODE_BINARY,    /* these three: a uint32_t size each */
    META_NODE_STRING,
    META_NODE_JSON,
} MetaNodeKind;

#define META_INT32_DIGITS 9
#define META_INT64_DIGITS 18

typedef enum { META_NODE_REQUIRED, META_NODE_OPTIONAL, META_NODE_REPEATED } MetaNodeRepetition;

/* A schema is an array of these: the root, and after each node its children. */
typedef struct {
    const char *name;
    MetaNodeKind kind;
    MetaNodeRepetition repetition;
    int child_count;
    int precision;
    int scale;
} MetaParquetNode;

/* Whole rows of one leaf of the schema. */
typedef struct {
    size_t level_count;
    const int16_t *definitions;
    const int16_t *repetitions; /* NULL unless the leaf is in a list or a map */
    size_t value_count;
    const void *values;
    const uint8_t *bytes; /* of values that are sizes, end to end */
} MetaParquetLeaf;

typedef struct {
    const uint8_t *data;
    size_t size;
} MetaWrittenBytes;

typedef struct MetaGroupWriter MetaGroupWriter;
typedef struct MetaFooterWriter MetaFooterWriter;

/* A function that returns false has failed, and failure() on the same thread says why. Nothing throws. */
typedef struct {
    const char *(*failure)(void);

    bool (*group_open)(const MetaParquetNode *schema, MetaGroupWriter **group);
    bool (*group_write)(MetaGroupWriter *group, int leaf, const MetaParquetLeaf *rows);
    /* The bytes last as long as the writer. */
    bool (*group_finish)(MetaGroupWriter *group, MetaWrittenBytes *small_file);
    void (*group_close)(MetaGroupWriter *group);

    /* The file is `head`, then each group's `pages`, which are part of its small file, then `tail`. */
    bool (*footer_open)(const MetaParquetNode *schema, MetaFooterWriter **footer, MetaWrittenBytes *head);
    bool (*footer_add)(MetaFooterWriter *footer, MetaWrittenBytes small_file, MetaWrittenBytes *pages);
    bool (*footer_finish)(MetaFooterWriter *footer, MetaWrittenBytes *tail);
    void (*footer_close)(MetaFooterWriter *footer);
} MetaParquetWriter;
/* NOLINTEND(modernize-*, performance-enum-size) */

/* The module's symbol for a MetaParquetWriter. Its number changes with anything in this file. */
#define META_PARQUET_WRITER_SYMBOL meta_parquet_writer_1
