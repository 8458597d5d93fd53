#include "fs/rows/parquet-columns.h"

#include "meta/base/out.h"
#include "meta/types/nested.h"

/* One for each node of the schema, in its order. Only a leaf has buffers: those of a MetaParquetLeaf. */
typedef struct Column Column;
struct Column {
    MetaParquetNode node;
    Column *end;  /* of those below it */
    gint16 depth; /* the lists and maps around it */
    gsize value_count;
    GString *definitions;
    GString *repetitions;
    GString *values;
    GString *bytes;
};

struct FsParquetColumns {
    const GPtrArray *fields;
    Column *root;
    gsize size;
};

static Column *init_column(Column *column, const MetaParquetNode *node, gint16 depth)
{
    *column = (Column){*node, column + 1, (gint16)(depth + (node->repetition == META_NODE_REPEATED)),
                       .value_count = 0};
    for (int i = 0; i < node->child_count; i++)
        column->end = init_column(column->end, node + (column->end - column), column->depth);
    if (node->kind > META_NODE_MAP) {
        column->definitions = g_string_new(NULL);
        column->repetitions = g_string_new(NULL);
        column->values = g_string_new(NULL);
        column->bytes = g_string_new(NULL);
    }
    return column->end;
}

FsParquetColumns *fs_parquet_columns_new(const GPtrArray *fields, const GArray *schema)
{
    FsParquetColumns *columns = g_new(FsParquetColumns, 1);
    *columns = (FsParquetColumns){fields, g_new(Column, schema->len), 0};
    init_column(columns->root, &g_array_index(schema, MetaParquetNode, 0), 0);
    return columns;
}

void fs_parquet_columns_free(FsParquetColumns *columns)
{
    for (Column *leaf = columns->root; leaf < columns->root->end; leaf++) {
        if (leaf->values == NULL)
            continue;
        g_string_free(leaf->definitions, TRUE);
        g_string_free(leaf->repetitions, TRUE);
        g_string_free(leaf->values, TRUE);
        g_string_free(leaf->bytes, TRUE);
    }
    g_free(columns->root);
    g_free(columns);
}

#define APPEND(buffer, type, value) meta_out_append(buffer, &(type){(type)(value)}, sizeof(type))

typedef struct {
    gint16 definition;
    gint16 repetition;
} Levels;

static inline void add_levels(Column *leaf, Levels levels)
{
    APPEND(leaf->definitions, gint16, levels.definition);
    if (leaf->depth > 0)
        APPEND(leaf->repetitions, gint16, levels.repetition);
}

/* For a null, or an empty list or map. */
static void add_nothing(Column *column, Levels levels)
{
    for (Column *below = column; below < column->end; below++)
        if (below->values != NULL)
            add_levels(below, levels);
}

/* Readers refuse a string that is not UTF-8, so such bytes become U+FFFD, as in JSON. */
static void append_text(GString *bytes, MetaSlice text)
{
    const char *at = (const char *)text.data;
    const char *end = at + text.size;
    gboolean is_plain = meta_slice_is_ascii(text);
    for (const char *bad = NULL; !is_plain && !g_utf8_validate_len(at, end - at, &bad); at = bad + 1) {
        meta_out_append(bytes, at, bad - at);
        meta_out_append(bytes, *bad == '\0' ? "" : "\xef\xbf\xbd", *bad == '\0' ? 1 : 3);
    }
    if (at < end)
        meta_out_append(bytes, at, end - at);
}

static void add_bytes(Column *leaf, const MetaType *type, const MetaValue *value)
{
    gsize before = leaf->bytes->len;
    if (leaf->node.kind == META_NODE_JSON) {
        g_autoptr(GString) json = g_string_new(NULL);
        meta_out_value(json, NULL, type, value);
        meta_out_append(leaf->bytes, json->str, json->len);
    } else if (leaf->node.kind == META_NODE_STRING && value->bytes.size > 0) {
        append_text(leaf->bytes, value->bytes);
    } else if (value->bytes.size > 0) {
        meta_out_append(leaf->bytes, value->bytes.data, value->bytes.size);
    }
    APPEND(leaf->values, guint32, leaf->bytes->len - before);
}

static gboolean add_timestamp(Column *leaf, MetaTimestamp time, GError **error)
{
    const int nanos_per_milli = 1000000;
    int per_milli = leaf->node.precision == 3 ? 1 : leaf->node.precision == 6 ? 1000 : nanos_per_milli;
    MetaInt128 units = (MetaInt128)time.millis * per_milli + time.nanos / (nanos_per_milli / per_milli);
    APPEND(leaf->values, gint64, units);
    return units == (gint64)units ||
           meta_fail(error, ERANGE, "a timestamp is outside the years that Parquet has for %d digits%s",
                     leaf->node.precision, leaf->node.precision == 9 ? ", 1677 to 2262" : "");
}

static void add_decimal(Column *leaf, MetaInt128 unscaled)
{
    if (leaf->node.precision <= META_INT32_DIGITS) {
        APPEND(leaf->values, gint32, unscaled);
    } else if (leaf->node.precision <= META_INT64_DIGITS) {
        APPEND(leaf->values, gint64, unscaled);
    } else {
        APPEND(leaf->values, guint64, GUINT64_TO_BE((guint64)((MetaUint128)unscaled >> 64)));
        APPEND(leaf->values, guint64, GUINT64_TO_BE((guint64)unscaled));
    }
}

static inline gboolean add_to_leaf(Column *leaf, const MetaType *type, const MetaValue *value, GError **error)
{
    leaf->value_count++;
    switch (leaf->node.kind) {
    case META_NODE_BOOLEAN:
        APPEND(leaf->values, guint8, value->integer != 0);
        break;
    case META_NODE_INTEGER:
    case META_NODE_DATE:
    case META_NODE_TIME:
        if (type->kind == META_BIGINT)
            APPEND(leaf->values, gint64, value->integer);
        else
            APPEND(leaf->values, gint32, value->integer);
        break;
    case META_NODE_FLOAT:
        APPEND(leaf->values, float, value->real);
        break;
    case META_NODE_DOUBLE:
        APPEND(leaf->values, double, value->real);
        break;
    case META_NODE_DECIMAL:
        add_decimal(leaf, value->unscaled);
        break;
    case META_NODE_TIMESTAMP:
    case META_NODE_INSTANT:
        return add_timestamp(leaf, value->timestamp, error);
    default:
        add_bytes(leaf, type, value);
    }
    return TRUE;
}

static gboolean add_items(Column *column, const MetaType *type, MetaSlice packed, Levels levels,
                          GError **error);

static inline __attribute__((always_inline)) gboolean
add_value(Column *column, const MetaType *type, const MetaValue *value, Levels levels, GError **error)
{
    gboolean is_optional = column->node.repetition == META_NODE_OPTIONAL;
    if (value->is_null) {
        add_nothing(column, levels);
        return is_optional || meta_fail(error, ERANGE, "a map has a null key, which Parquet does not allow");
    }
    levels.definition = (gint16)(levels.definition + is_optional);
    if (column->values == NULL)
        return add_items(column, type, value->bytes, levels, error);
    add_levels(column, levels);
    return add_to_leaf(column, type, value, error);
}

static gboolean add_items(Column *column, const MetaType *type, MetaSlice packed, Levels levels,
                          GError **error)
{
    gboolean repeats = column->node.kind != META_NODE_STRUCT;
    if (packed.size == 0)
        add_nothing(column, levels);
    levels.definition = (gint16)(levels.definition + repeats);
    Column *parent = column + repeats;
    Column *member = parent + 1;
    MetaValue item;
    for (MetaNestedIter iter = {.type = type, .rest = packed}; meta_nested_next(&iter, &item);
         member = member->end) {
        if (member == parent->end) {
            member = parent + 1;
            levels.repetition = parent->depth;
        }
        if (!add_value(member, &iter.member->type, &item, levels, error))
            return FALSE;
    }
    return TRUE;
}

gboolean fs_parquet_columns_add(FsParquetColumns *columns, const MetaValue *row, GError **error)
{
    Column *column = columns->root + 1;
    for (guint i = 0; i < columns->fields->len; i++, column = column->end) {
        const MetaField *field = columns->fields->pdata[i];
        if (!add_value(column, &field->type, &row[i], (Levels){0}, error)) {
            g_prefix_error(error,
                           "the column %s needs .jsonl, or a `select` that leaves it out: ", field->name);
            return FALSE;
        }
        gboolean has_bytes = column->values == NULL || column->node.kind >= META_NODE_BINARY;
        columns->size += sizeof(gint64) + (has_bytes && !row[i].is_null ? row[i].bytes.size : 0);
    }
    return TRUE;
}

gsize fs_parquet_columns_size(const FsParquetColumns *columns)
{
    return columns->size;
}

gboolean fs_parquet_columns_flush(FsParquetColumns *columns, const MetaParquetWriter *writer,
                                  MetaGroupWriter *group)
{
    int number = 0;
    for (Column *leaf = columns->root; columns->size > 0 && leaf < columns->root->end; leaf++) {
        if (leaf->values == NULL)
            continue;
        MetaParquetLeaf rows = {leaf->definitions->len / sizeof(gint16),
                                (const gint16 *)leaf->definitions->str,
                                leaf->depth > 0 ? (const gint16 *)leaf->repetitions->str : NULL,
                                leaf->value_count,
                                leaf->values->str,
                                (const guint8 *)leaf->bytes->str};
        if (!writer->group_write(group, number++, &rows))
            return FALSE;
        leaf->value_count = leaf->definitions->len = leaf->repetitions->len = leaf->values->len =
            leaf->bytes->len = 0;
    }
    columns->size = 0;
    return TRUE;
}
