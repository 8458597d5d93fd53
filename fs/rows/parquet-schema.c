/* Everything but a map's keys is optional: a merge can leave a null in a column that is declared NOT NULL. */
#include "fs/rows/parquet-columns.h"

static MetaParquetNode describe(const MetaType *type)
{
    static const MetaNodeKind kinds[] = {
        [META_BOOLEAN] = META_NODE_BOOLEAN,     [META_TINYINT] = META_NODE_INTEGER,
        [META_SMALLINT] = META_NODE_INTEGER,    [META_INT] = META_NODE_INTEGER,
        [META_BIGINT] = META_NODE_INTEGER,      [META_FLOAT] = META_NODE_FLOAT,
        [META_DOUBLE] = META_NODE_DOUBLE,       [META_DECIMAL] = META_NODE_DECIMAL,
        [META_CHAR] = META_NODE_STRING,         [META_VARCHAR] = META_NODE_STRING,
        [META_BINARY] = META_NODE_BINARY,       [META_VARBINARY] = META_NODE_BINARY,
        [META_DATE] = META_NODE_DATE,           [META_TIME] = META_NODE_TIME,
        [META_TIMESTAMP] = META_NODE_TIMESTAMP, [META_TIMESTAMP_LTZ] = META_NODE_INSTANT};
    MetaParquetNode node = {.kind = META_NODE_JSON, .precision = type->precision, .scale = type->scale};
    if (meta_type_is_scalar(type))
        node.kind = kinds[type->kind];
    else if (meta_type_is_list(type))
        node.kind = META_NODE_LIST;
    else if (meta_type_is_map(type))
        node.kind = META_NODE_MAP;
    else if (meta_type_has_members(type) && type->member_count > 0)
        node.kind = META_NODE_STRUCT;
    else if (type->kind == META_GEOMETRY)
        node.kind = META_NODE_BINARY;

    if (node.kind == META_NODE_INTEGER)
        node.precision = 8 << (type->kind - META_TINYINT);
    else if (meta_type_is_timestamp(type))
        node.precision = type->precision <= 3 ? 3 : type->precision <= 6 ? 6 : 9;
    return node;
}

static void add_nodes(GArray *schema, const char *name, const MetaType *type, MetaNodeRepetition repetition)
{
    MetaParquetNode node = describe(type);
    gboolean is_map = node.kind == META_NODE_MAP;
    gboolean repeats = is_map || node.kind == META_NODE_LIST;
    int member_count = repeats || node.kind == META_NODE_STRUCT ? (int)type->member_count : 0;
    node.name = name;
    node.repetition = repetition;
    node.child_count = repeats ? 1 : member_count;
    g_array_append_val(schema, node);
    if (repeats)
        g_array_append_vals(schema,
                            &(MetaParquetNode){.name = is_map ? "key_value" : "list",
                                               .kind = META_NODE_STRUCT,
                                               .repetition = META_NODE_REPEATED,
                                               .child_count = member_count},
                            1);
    for (int i = 0; i < member_count; i++)
        add_nodes(schema,
                  !repeats  ? type->members[i].name
                  : !is_map ? "element"
                  : i == 0  ? "key"
                            : "value",
                  &type->members[i].type, is_map && i == 0 ? META_NODE_REQUIRED : META_NODE_OPTIONAL);
}

GArray *fs_parquet_schema_new(const GPtrArray *fields)
{
    GArray *schema = g_array_new(FALSE, FALSE, sizeof(MetaParquetNode));
    g_array_append_vals(
        schema,
        &(MetaParquetNode){.name = "schema", .kind = META_NODE_STRUCT, .child_count = (int)fields->len}, 1);
    for (guint i = 0; i < fields->len; i++) {
        const MetaField *field = fields->pdata[i];
        add_nodes(schema, field->name, &field->type, META_NODE_OPTIONAL);
    }
    return schema;
}
