/* The functions whose result is one of their inputs. */
#include "meta/rows/engines/functions/function.h"

static gboolean take_input(MetaAggregator *self G_GNUC_UNUSED, MetaValue *total, const MetaValue *input,
                           GError **error G_GNUC_UNUSED)
{
    *total = *input;
    return TRUE;
}

static gboolean take_first(MetaAggregator *self, MetaValue *total, const MetaValue *input,
                           GError **error G_GNUC_UNUSED)
{
    if (!self->has_first)
        *total = *input;
    self->has_first = TRUE;
    return TRUE;
}

static gboolean take_first_non_null(MetaAggregator *self, MetaValue *total, const MetaValue *input,
                                    GError **error)
{
    return input->is_null || take_first(self, total, input, error);
}

static gboolean take_less(MetaAggregator *self, MetaValue *total, const MetaValue *input,
                          GError **error G_GNUC_UNUSED)
{
    if (meta_value_compare(&self->field->type, input, total) < 0)
        *total = *input;
    return TRUE;
}

static gboolean take_greater(MetaAggregator *self, MetaValue *total, const MetaValue *input,
                             GError **error G_GNUC_UNUSED)
{
    if (meta_value_compare(&self->field->type, input, total) > 0)
        *total = *input;
    return TRUE;
}

static gboolean clear(MetaAggregator *self G_GNUC_UNUSED, MetaValue *total,
                      const MetaValue *input G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    *total = (MetaValue){.is_null = TRUE};
    return TRUE;
}

static gboolean clear_unless_null(MetaAggregator *self, MetaValue *total, const MetaValue *input,
                                  GError **error)
{
    return input->is_null || clear(self, total, input, error);
}

static gboolean expect_scalar(MetaAggregator *self, const MetaSchema *schema G_GNUC_UNUSED, GError **error)
{
    return meta_aggregator_expect(self, meta_type_is_scalar(&self->field->type), "scalar types", error);
}

static gboolean expect_boolean(MetaAggregator *self, const MetaSchema *schema G_GNUC_UNUSED, GError **error)
{
    return meta_aggregator_expect(self, self->field->type.kind == META_BOOLEAN, "BOOLEAN", error);
}

const MetaAggregateFunction meta_function_primary_key = {
    .name = "primary-key", .add = take_input, .retract = take_input};
const MetaAggregateFunction meta_function_last_value = {
    .name = "last_value", .add = take_input, .retract = clear};
const MetaAggregateFunction meta_function_last_non_null_value = {
    .name = "last_non_null_value", .add = take_input, .retract = clear_unless_null, .skips_nulls = TRUE};
const MetaAggregateFunction meta_function_first_value = {.name = "first_value", .add = take_first};
const MetaAggregateFunction meta_function_first_non_null_value = {.name = "first_non_null_value",
                                                                  .add = take_first_non_null};
const MetaAggregateFunction meta_function_min = {
    .name = "min", .prepare = expect_scalar, .add = take_less, .skips_nulls = TRUE};
const MetaAggregateFunction meta_function_max = {
    .name = "max", .prepare = expect_scalar, .add = take_greater, .skips_nulls = TRUE};
const MetaAggregateFunction meta_function_bool_and = {
    .name = "bool_and", .prepare = expect_boolean, .add = take_less, .skips_nulls = TRUE};
const MetaAggregateFunction meta_function_bool_or = {
    .name = "bool_or", .prepare = expect_boolean, .add = take_greater, .skips_nulls = TRUE};
