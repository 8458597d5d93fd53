/* Reading less for a condition, and never losing a row by it. */
#pragma once

#include "meta/files/condition.h"
#include "meta/rows/plan.h"

/*
 * A plan without the units, and the files of units, that cannot affect a row of which `condition` is true.
 * Its other rows may be wrong, so read it with that condition, which may be NULL.
 */
MetaReadPlan *meta_read_plan_narrow(const MetaScan *scan, const MetaCondition *condition, GError **error);
