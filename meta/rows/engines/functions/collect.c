/* collect: the elements of all the arrays, or the distinct ones. */
#include "meta/rows/engines/functions/function.h"

static const MetaType *element_type(const MetaAggregator *self)
{
    return &self->field->type.members[0].type;
}

static gboolean is_byte_array(const MetaType *type)
{
    return type->kind == META_BINARY || type->kind == META_VARBINARY || type->kind == META_GEOMETRY;
}

static void put_elements(const MetaAggregator *self, MetaJavaMap *set, const MetaValue *array)
{
    MetaValue element;
    for (MetaNestedIter items = meta_aggregator_items(self, array); meta_nested_next(&items, &element);)
        meta_java_map_put(set, meta_java_key(element_type(self), &element))->value = element;
}

static gboolean add_distinct(MetaAggregator *self, MetaValue *total, const MetaValue *input, GError **error)
{
    const MetaType *type = element_type(self);
    g_autoptr(MetaJavaMap) set = meta_java_map_new();
    put_elements(self, set, total);
    if (meta_type_is_scalar(type) && !is_byte_array(type)) {
        put_elements(self, set, input);
        return meta_aggregator_finish_entries(self, total, set, error);
    }
    /* Java keeps the other types in a list, and trusts the total to be distinct. */
    GString *packed = meta_aggregator_begin_with(self, meta_aggregator_items(self, total).rest);
    MetaValue element;
    for (MetaNestedIter items = meta_aggregator_items(self, input); meta_nested_next(&items, &element);) {
        guint size = meta_java_map_size(set);
        meta_java_map_put(set, meta_java_key(type, &element));
        if (meta_java_map_size(set) > size)
            meta_nested_append(packed, type, &element);
    }
    return meta_aggregator_finish(self, total, error);
}

static gboolean add(MetaAggregator *self, MetaValue *total, const MetaValue *input, GError **error)
{
    if (total->is_null && input->is_null)
        return TRUE;
    if (self->distinct)
        return add_distinct(self, total, input, error);
    MetaSlice added = meta_aggregator_items(self, input).rest;
    g_string_append_len(meta_aggregator_begin_with(self, meta_aggregator_items(self, total).rest),
                        (const char *)added.data, (gssize)added.size);
    return meta_aggregator_finish(self, total, error);
}

/* Each retracted element takes out the first that equals it. */
static gboolean retract(MetaAggregator *self, MetaValue *total, const MetaValue *input, GError **error)
{
    if (total->is_null)
        return TRUE;
    const MetaType *type = element_type(self);
    g_autoptr(MetaJavaMap) counts = meta_java_map_new();
    MetaValue element;
    for (MetaNestedIter items = meta_aggregator_items(self, input); meta_nested_next(&items, &element);)
        meta_java_map_put(counts, meta_java_key(type, &element))->value.integer++;
    GString *packed = meta_aggregator_begin(self);
    for (MetaNestedIter items = meta_aggregator_items(self, total); meta_nested_next(&items, &element);) {
        MetaJavaEntry *count = meta_java_map_get(counts, meta_java_key(type, &element));
        if (count == NULL || count->value.integer-- <= 0)
            meta_nested_append(packed, type, &element);
    }
    return meta_aggregator_finish(self, total, error);
}

static gboolean prepare(MetaAggregator *self, const MetaSchema *schema G_GNUC_UNUSED, GError **error)
{
    if (!meta_aggregator_expect(self, self->field->type.kind == META_ARRAY, "ARRAY", error))
        return FALSE;
    MetaTypeKind kind = element_type(self)->kind;
    return !self->distinct || (kind != META_BLOB && kind != META_VARIANT && kind != META_GEOMETRY) ||
           meta_fail(error, ENOTSUP, "collect with distinct is not reproduced for this type of element");
}

const MetaAggregateFunction meta_function_collect = {
    .name = "collect", .prepare = prepare, .add = add, .retract = retract, .adds_older_last = TRUE};
