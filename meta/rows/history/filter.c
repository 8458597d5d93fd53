#include "meta/rows/history/filter.h"

#include "meta/rows/condition-part.h"
#include "meta/types/cast.h"

/* A column that the condition names. */
typedef struct {
    const MetaField *named;
    const MetaField *read; /* NULL if the rows have none */
    gboolean casts;
    MetaValue value;
} Operand;

struct MetaRowFilter {
    const MetaCondition *condition;
    const MetaSchema *schema;
    Operand *operands;
    guint operand_count;
    const MetaValue **by_position;
    GStringChunk *strings;
    GPtrArray *parts; /* MetaCondition */
};

MetaRowFilter *meta_row_filter_new(const MetaCondition *condition, const MetaSchema *schema, GError **error)
{
    g_autoptr(GPtrArray) fields = g_ptr_array_new();
    if (condition != NULL)
        meta_condition_add_fields(condition, fields);
    guint width = 0;
    for (guint i = 0; i < fields->len; i++)
        width = MAX(width, ((const MetaField *)fields->pdata[i])->position + 1);
    MetaRowFilter *filter = g_new(MetaRowFilter, 1);
    *filter = (MetaRowFilter){condition,
                              schema,
                              g_new(Operand, fields->len),
                              fields->len,
                              g_new0(const MetaValue *, width),
                              g_string_chunk_new(256),
                              g_ptr_array_new_with_free_func((GDestroyNotify)meta_condition_free)};
    for (guint i = 0; i < fields->len; i++) {
        const MetaField *named = fields->pdata[i];
        const MetaField *read = meta_schema_field_with_id(schema, named->id);
        MetaCastKind kind = read != NULL ? meta_cast_kind(&read->type, &named->type) : META_CAST_NONE;
        if (kind != META_CAST_NONE && kind != META_CAST_CONVERT) {
            meta_fail(error, ENOTSUP,
                      "the column %s was %s in schema %" G_GINT64_FORMAT
                      ", and the cast to %s is not reproduced: choose rows by another column",
                      named->name, read->type_name, schema->id, named->type_name);
            meta_row_filter_free(filter);
            return NULL;
        }
        filter->operands[i] = (Operand){named, read, kind == META_CAST_CONVERT, {.is_null = TRUE}};
        filter->by_position[named->position] = &filter->operands[i].value;
    }
    return filter;
}

void meta_row_filter_free(MetaRowFilter *filter)
{
    g_free(filter->operands);
    g_free(filter->by_position);
    g_string_chunk_free(filter->strings);
    g_ptr_array_unref(filter->parts);
    g_free(filter);
}

gboolean meta_row_filter_matches(MetaRowFilter *filter, const MetaValue *values)
{
    if (filter->condition == NULL)
        return TRUE;
    g_string_chunk_clear(filter->strings);
    for (guint i = 0; i < filter->operand_count; i++) {
        Operand *operand = &filter->operands[i];
        if (operand->read != NULL)
            operand->value = values[operand->read->position];
        /* Text that was overwritten before its column became a number need not be one. */
        if (operand->casts && !operand->value.is_null &&
            !meta_cast(&operand->read->type, &operand->named->type, &operand->value, filter->strings, NULL))
            operand->value.is_null = TRUE;
    }
    return meta_condition_holds(filter->condition, filter->by_position);
}

static void bind_by_id(MetaCondition *condition, const MetaSchema *schema)
{
    if (condition->field != NULL)
        condition->field = meta_schema_field_with_id(schema, condition->field->id);
    for (guint i = 0; i < condition->operands->len; i++)
        bind_by_id(condition->operands->pdata[i], schema);
}

const MetaCondition *meta_row_filter_part(MetaRowFilter *filter, const GPtrArray *fields)
{
    g_autoptr(GPtrArray) usable = g_ptr_array_new();
    for (guint i = 0; i < filter->operand_count; i++) {
        const Operand *operand = &filter->operands[i];
        if (operand->read != NULL && meta_scalar_types_equal(&operand->read->type, &operand->named->type) &&
            g_ptr_array_find((GPtrArray *)fields, operand->read, NULL))
            g_ptr_array_add(usable, (gpointer)operand->named);
    }
    MetaCondition *part = meta_condition_part(filter->condition, usable);
    if (part != NULL) {
        bind_by_id(part, filter->schema);
        g_ptr_array_add(filter->parts, part);
    }
    return part;
}
