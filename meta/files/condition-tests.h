/*
 * Whether a condition can be true of some records, worked out from its tests: the IS_NULL and COMPARE nodes.
 * A COMPARE of a null is neither true nor false, so a callback is asked about each outcome separately.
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

/* Both return a new set of the records for which that outcome is possible; NULL stands for all. */
typedef MetaPositions *(*MetaTestWhere)(gpointer user, const MetaCondition *test, gboolean truth);
MetaPositions *meta_condition_where(const MetaCondition *condition, MetaTestWhere where, gpointer user);
