#include "meta/rows/condition-part.h"

/* The result evaluates to `truth` for every row for which the condition does. */
static MetaCondition *part_of(const MetaCondition *condition, gboolean truth, const GPtrArray *fields)
{
    if (condition->field != NULL && !g_ptr_array_find((GPtrArray *)fields, condition->field, NULL))
        return NULL;
    g_autoptr(MetaCondition) part = g_memdup2(condition, sizeof *condition);
    part->text = NULL;
    part->operands = g_ptr_array_new_with_free_func((GDestroyNotify)meta_condition_free);
    gboolean negates = condition->kind == META_CONDITION_NOT;
    gboolean needs_all = negates || (condition->kind == META_CONDITION_AND) == truth;
    for (guint i = 0; i < condition->operands->len; i++) {
        MetaCondition *operand = part_of(condition->operands->pdata[i], truth != negates, fields);
        if (operand != NULL)
            g_ptr_array_add(part->operands, operand);
        else if (!needs_all)
            return NULL;
    }
    return condition->field != NULL || part->operands->len > 0 ? g_steal_pointer(&part) : NULL;
}

MetaCondition *meta_condition_part(const MetaCondition *condition, const GPtrArray *fields)
{
    return condition != NULL ? part_of(condition, TRUE, fields) : NULL;
}
