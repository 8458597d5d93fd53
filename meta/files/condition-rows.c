/* A condition on one row. */
#include "meta/files/condition.h"

void meta_condition_add_fields(const MetaCondition *condition, GPtrArray *fields)
{
    for (guint i = 0; i < condition->operands->len; i++)
        meta_condition_add_fields(condition->operands->pdata[i], fields);
    if (condition->field != NULL && !g_ptr_array_find(fields, condition->field, NULL))
        g_ptr_array_add(fields, (gpointer)condition->field);
}

/* A comparison with a null is neither true nor false. */
static gboolean evaluates_to(const MetaCondition *condition, gboolean truth, const MetaValue *const *row)
{
    const MetaValue *value = condition->field != NULL ? row[condition->field->position] : NULL;
    if (value != NULL && condition->kind == META_CONDITION_IS_NULL)
        return (value->is_null != FALSE) == truth;
    if (value != NULL)
        return !value->is_null && ((meta_value_relation(&condition->field->type, *value, &condition->value) &
                                    condition->accepts) != 0) == truth;
    if (condition->kind == META_CONDITION_NOT)
        return evaluates_to(condition->operands->pdata[0], !truth, row);
    gboolean needs_all = (condition->kind == META_CONDITION_AND) == truth;
    for (guint i = 0; i < condition->operands->len; i++)
        if (evaluates_to(condition->operands->pdata[i], truth, row) != needs_all)
            return !needs_all;
    return needs_all;
}

gboolean meta_condition_holds(const MetaCondition *condition, const MetaValue *const *row)
{
    return evaluates_to(condition, TRUE, row);
}
