#include "meta/files/condition-tests.h"

/* Whether one operand that comes out as `truth` makes an AND or an OR do so. */
static gboolean one_decides(const MetaCondition *node, gboolean truth)
{
    return truth == (node->kind == META_CONDITION_OR);
}

static gboolean node_can_be(const MetaCondition *node, gboolean truth, MetaTestCanBe can_be,
                            gconstpointer user)
{
    if (node->field != NULL)
        return can_be(user, node, truth);
    if (node->kind == META_CONDITION_NOT)
        return node_can_be(node->operands->pdata[0], !truth, can_be, user);
    gboolean any = one_decides(node, truth);
    for (guint i = 0; i < node->operands->len; i++)
        if (node_can_be(node->operands->pdata[i], truth, can_be, user) == any)
            return any;
    return !any;
}

gboolean meta_condition_can_hold(const MetaCondition *condition, MetaTestCanBe can_be, gconstpointer user)
{
    return node_can_be(condition, TRUE, can_be, user);
}

static MetaPositions *node_where(const MetaCondition *node, gboolean truth, MetaTestWhere where,
                                 gpointer user)
{
    if (node->field != NULL)
        return where(user, node, truth);
    if (node->kind == META_CONDITION_NOT)
        return node_where(node->operands->pdata[0], !truth, where, user);
    gboolean any = one_decides(node, truth);
    g_autoptr(MetaPositions) found = any ? roaring_bitmap_create() : NULL;
    for (guint i = 0; i < node->operands->len; i++) {
        MetaPositions *more = node_where(node->operands->pdata[i], truth, where, user);
        if (any)
            meta_positions_unite(&found, more);
        else
            meta_positions_intersect(&found, more);
        if (any ? found == NULL : meta_positions_are_none(found))
            break;
    }
    return g_steal_pointer(&found);
}

MetaPositions *meta_condition_where(const MetaCondition *condition, MetaTestWhere where, gpointer user)
{
    return node_where(condition, TRUE, where, user);
}
