#include "meta/rows/engines/functions/function.h"

static const MetaAggregateFunction *const functions[] = {
    &meta_function_bool_and,
    &meta_function_bool_or,
    &meta_function_collect,
    &meta_function_first_non_null_value,
    &meta_function_first_value,
    &meta_function_last_non_null_value,
    &meta_function_last_value,
    &meta_function_listagg,
    &meta_function_max,
    &meta_function_merge_map,
    &meta_function_merge_map_with_keytime,
    &meta_function_min,
    &meta_function_nested_partial_update,
    &meta_function_nested_update,
    &meta_function_primary_key,
    &meta_function_product,
    &meta_function_rbm32,
    &meta_function_rbm64,
    &meta_function_sum,
    &meta_function_theta_sketch,
};

static const char *field_option(const MetaSchema *schema, const MetaField *field, const char *name,
                                const char *fallback)
{
    g_autofree char *key = g_strconcat("fields.", field->name, ".", name, NULL);
    return meta_schema_option(schema, key, fallback);
}

const char *meta_aggregator_option(const MetaAggregator *self, const MetaSchema *schema, const char *name,
                                   const char *fallback)
{
    return field_option(schema, self->field, name, fallback);
}

const char *meta_aggregator_function(const MetaSchema *schema, const MetaField *field)
{
    return field_option(schema, field, "aggregate-function",
                        meta_schema_option(schema, "fields.default-aggregate-function", NULL));
}

static const MetaAggregateFunction *function_named(const char *name)
{
    if (g_str_equal(name, "first_not_null_value"))
        return &meta_function_first_non_null_value;
    for (gsize i = 0; i < G_N_ELEMENTS(functions); i++)
        if (g_str_equal(name, functions[i]->name))
            return functions[i];
    return NULL;
}

gboolean meta_aggregator_flag(const MetaAggregator *self, const MetaSchema *schema, const char *name)
{
    return g_ascii_strcasecmp(meta_aggregator_option(self, schema, name, ""), "true") == 0;
}

MetaAggregator *meta_aggregator_new(const MetaSchema *schema, const MetaField *field, const char *function,
                                    GError **error)
{
    g_autoptr(MetaAggregator) self = g_new(MetaAggregator, 1);
    *self = (MetaAggregator){.function = function_named(function),
                             .field = field,
                             .delimiter = "",
                             .key_members = g_array_new(FALSE, FALSE, sizeof(guint)),
                             .order_members = g_array_new(FALSE, FALSE, sizeof(guint)),
                             .made = g_string_new(NULL),
                             .spare = g_string_new(NULL)};
    self->ignores_retracts = meta_aggregator_flag(self, schema, "ignore-retract");
    self->distinct = meta_aggregator_flag(self, schema, "distinct");
    if (self->function == NULL)
        meta_error_set(error, ENOTSUP, "the aggregate function \"%s\" is not reproduced", function);
    else if (self->ignores_retracts && meta_schema_flag(schema, "aggregation.remove-record-on-delete", FALSE))
        meta_error_set(error, ENOTSUP,
                       "Java refuses ignore-retract together with aggregation.remove-record-on-delete");
    else if (self->function->prepare == NULL || self->function->prepare(self, schema, error))
        return g_steal_pointer(&self);
    return NULL;
}

void meta_aggregator_free(MetaAggregator *self)
{
    g_array_unref(self->key_members);
    g_array_unref(self->order_members);
    g_string_free(self->made, TRUE);
    g_string_free(self->spare, TRUE);
    g_free(self);
}

static void describe_members(const GArray *members, const char *role, GString *text)
{
    for (guint i = 0; i < members->len; i++)
        g_string_append_printf(text, " %s=%u", role, g_array_index(members, guint, i));
}

void meta_aggregator_describe(const MetaAggregator *self, GString *text)
{
    g_string_append_printf(text, " %s ignore=%d distinct=%d exact=%d limit=%" G_GINT64_FORMAT " null-keys=%d",
                           self->function->name, self->ignores_retracts, self->distinct,
                           self->fails_on_overflow, self->count_limit, self->null_keys);
    describe_members(self->key_members, "key", text);
    describe_members(self->order_members, "order", text);
    g_string_append_printf(text, " delimiter=%zu:%s", strlen(self->delimiter), self->delimiter);
}

gboolean meta_aggregator_expect(const MetaAggregator *self, gboolean fits, const char *type, GError **error)
{
    return fits || meta_fail(error, ENOTSUP, "in Java the aggregate function %s takes only %s",
                             self->function->name, type);
}

gboolean meta_aggregator_expect_bytes(MetaAggregator *self, const MetaSchema *schema G_GNUC_UNUSED,
                                      GError **error)
{
    return meta_aggregator_expect(self, self->field->type.kind == META_VARBINARY, "VARBINARY", error);
}

gboolean meta_aggregator_find_member(const MetaType *row, const char *name, GArray *members, GError **error)
{
    for (guint i = 0; i < row->member_count; i++) {
        if (g_str_equal(row->members[i].name, name)) {
            g_array_append_val(members, i);
            return TRUE;
        }
    }
    return meta_fail(error, ENOTSUP, "an option names the nested field \"%s\", which does not exist", name);
}

static void swap_buffers(MetaAggregator *self)
{
    GString *made = self->made;
    self->made = self->spare;
    self->spare = made;
}

GString *meta_aggregator_begin(MetaAggregator *self)
{
    return g_string_truncate(self->spare, 0);
}

GString *meta_aggregator_begin_with(MetaAggregator *self, MetaSlice start)
{
    /* A total that only grows is not copied for each record. */
    if (start.data == (const guint8 *)self->made->str && start.size == self->made->len)
        swap_buffers(self);
    else
        g_string_append_len(meta_aggregator_begin(self), (const char *)start.data, (gssize)start.size);
    return self->spare;
}

gboolean meta_aggregator_finish(MetaAggregator *self, MetaValue *total, GError **error)
{
    swap_buffers(self);
    *total = (MetaValue){.bytes = meta_slice_of_text(self->made)};
    if (total->bytes.size > G_MAXINT32)
        return meta_fail(error, EFBIG, "the result of %s exceeds 2 GB", self->function->name);
    return meta_keep_going(error);
}

gboolean meta_aggregator_finish_entries(MetaAggregator *self, MetaValue *total, const MetaJavaMap *map,
                                        GError **error)
{
    const MetaType *type = &self->field->type;
    g_autoptr(GPtrArray) entries = meta_java_map_entries(map);
    GString *packed = meta_aggregator_begin(self);
    for (guint i = 0; i < entries->len; i++) {
        const MetaJavaEntry *entry = entries->pdata[i];
        if (type->kind == META_MAP)
            meta_nested_append(packed, &type->members[0].type, &entry->key);
        meta_nested_append(packed, &type->members[type->member_count - 1].type, &entry->value);
    }
    return meta_aggregator_finish(self, total, error);
}

MetaValue meta_nested_row_field(const MetaType *type, const MetaValue *row, guint member)
{
    MetaNestedIter fields = {.type = type, .rest = row->bytes};
    MetaValue value = {.is_null = TRUE};
    for (guint i = 0; i <= member; i++)
        meta_nested_next(&fields, &value);
    return value;
}

void meta_aggregator_reset(MetaAggregator *self)
{
    self->has_first = FALSE;
}

gboolean meta_aggregator_add(MetaAggregator *self, MetaValue *total, const MetaValue *input, GError **error)
{
    if (!self->function->skips_nulls || (!total->is_null && !input->is_null))
        return self->function->add(self, total, input, error);
    if (total->is_null)
        *total = *input;
    return TRUE;
}

gboolean meta_aggregator_add_older(MetaAggregator *self, MetaValue *total, const MetaValue *input,
                                   GError **error)
{
    /* In Java ignore-retract wraps the function, and the wrapper swaps the operands of every one. */
    if (self->function->adds_older_last && !self->ignores_retracts)
        return meta_aggregator_add(self, total, input, error);
    MetaValue newer = *total;
    *total = *input;
    return meta_aggregator_add(self, total, &newer, error);
}

gboolean meta_aggregator_retract(MetaAggregator *self, MetaValue *total, const MetaValue *input,
                                 GError **error)
{
    if (self->ignores_retracts)
        return TRUE;
    if (self->function->retract != NULL)
        return self->function->retract(self, total, input, error);
    return meta_fail(error, EINVAL,
                     "a record retracts a value, which Java refuses for %s without fields.%s.ignore-retract",
                     self->function->name, self->field->name);
}
