/*
 * What a condition can be of some records, from what each of its tests can be. A test is an IS_NULL or a
 * COMPARE. Of a null a COMPARE is neither true nor false, so both are asked for apart.
 */
#pragma once

#include "meta/base/positions.h"
#include "meta/files/condition.h"

/* The relations in which a COMPARE comes out as `truth`. */
static inline MetaRelations meta_test_relations(const MetaCondition *test, gboolean truth)
{
    return truth ? test->accepts : ~test->accepts & (META_BELOW | META_EQUAL | META_ABOVE | META_UNORDERED);
}

typedef gboolean (*MetaTestCanBe)(gconstpointer user, const MetaCondition *test, gboolean truth);
gboolean meta_condition_can_hold(const MetaCondition *condition, MetaTestCanBe can_be, gconstpointer user);

/* Both return a new set, of the records of which it can be so; NULL stands for all. */
typedef MetaPositions *(*MetaTestWhere)(gpointer user, const MetaCondition *test, gboolean truth);
MetaPositions *meta_condition_where(const MetaCondition *condition, MetaTestWhere where, gpointer user);
