#include "meta/rows/engines/options.h"

#include "meta/rows/engines/fold.h"

#define DEFAULT_FUNCTION "last_non_null_value"

static gboolean aggregates(const MetaSchema *schema)
{
    return meta_schema_option_is(schema, "merge-engine", "aggregation");
}

MetaSequenceGroups *meta_fold_groups(const MetaSchema *schema, GError **error)
{
    if (!meta_schema_option_is(schema, "merge-engine", "partial-update"))
        return NULL;
    return meta_sequence_groups_parse(schema, error);
}

/* NULL if the column has none. */
static const char *function_of(const MetaSchema *schema, const MetaSequenceGroups *groups,
                               const MetaField *field)
{
    gboolean is_key = g_ptr_array_find(schema->primary_keys, field, NULL);
    const char *named = meta_aggregator_function(schema, field);
    if (!aggregates(schema))
        return groups == NULL || is_key || meta_sequence_groups_order_by(groups, field) ? NULL : named;
    g_auto(GStrv) order = meta_schema_option_list(schema, "sequence.field");
    if (g_strv_contains((const char *const *)order, field->name))
        return "last_value";
    return is_key ? "primary-key" : named != NULL ? named : DEFAULT_FUNCTION;
}

MetaAggregator *meta_fold_aggregator(const MetaSchema *schema, const MetaSequenceGroups *groups,
                                     const MetaField *field, GError **error)
{
    const char *function = function_of(schema, groups, field);
    if (groups == NULL || groups->of_field[field->position] != NULL)
        return function != NULL ? meta_aggregator_new(schema, field, function, error) : NULL;
    /* A partial update does what that function does anyway. */
    if (function != NULL && !g_str_equal(function, DEFAULT_FUNCTION))
        meta_error_set(error, ENOTSUP, "Java refuses the aggregate function %s outside a sequence group",
                       function);
    return NULL;
}

char *meta_fold_obstacle(const MetaSchema *schema)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(MetaSequenceGroups) groups = meta_fold_groups(schema, &error);
    if (error != NULL)
        return g_strdup(error->message);
    if (groups != NULL && groups->all->len > 0 &&
        meta_schema_flag(schema, "partial-update.remove-record-on-delete", FALSE))
        return g_strdup("Java refuses sequence groups together with partial-update.remove-record-on-delete");
    return NULL;
}

char *meta_fold_column_obstacle(const MetaSchema *schema, const MetaField *field)
{
    g_autoptr(MetaSequenceGroups) groups = meta_fold_groups(schema, NULL);
    const MetaSequenceGroup *group = groups != NULL ? groups->of_field[field->position] : NULL;
    if (group != NULL && group->obstacle != NULL)
        return g_strdup(group->obstacle);
    g_autoptr(GError) error = NULL;
    g_autoptr(MetaAggregator) aggregator = meta_fold_aggregator(schema, groups, field, &error);
    return error != NULL ? g_strdup(error->message) : NULL;
}

static void describe_group(const MetaSequenceGroup *group, const char *role, GString *text)
{
    g_string_append_printf(text, " %s", role);
    for (guint i = 0; i < group->order->len; i++) {
        const MetaField *field = group->order->pdata[i];
        g_string_append_printf(text, " by=%" G_GINT64_FORMAT ":%s", field->id, field->type_name);
    }
}

char *meta_fold_describe(const MetaSchema *schema, const MetaField *field)
{
    g_autoptr(MetaSequenceGroups) groups = meta_fold_groups(schema, NULL);
    GString *text = g_string_new(NULL);
    if (aggregates(schema))
        g_string_printf(text, "remove=%d",
                        meta_schema_flag(schema, "aggregation.remove-record-on-delete", FALSE));
    if (groups != NULL && groups->all->len > 0) {
        g_string_append(text, "groups");
        for (guint i = 0; i < groups->all->len; i++)
            if (((const MetaSequenceGroup *)groups->all->pdata[i])->removes_row)
                describe_group(groups->all->pdata[i], "removing", text);
        if (field != NULL && groups->of_field[field->position] != NULL)
            describe_group(groups->of_field[field->position], "own", text);
    }
    g_autoptr(MetaAggregator) aggregator =
        field != NULL ? meta_fold_aggregator(schema, groups, field, NULL) : NULL;
    if (aggregator != NULL)
        meta_aggregator_describe(aggregator, text);
    return g_string_free(text, text->len == 0);
}
