/* What a condition says about some of its columns alone. */
#pragma once

#include "meta/files/condition.h"

/*
 * A condition on `fields` (const MetaField *) that is true of every row of which `condition` is. NULL if
 * there is none, or no `condition`. It borrows from `condition`.
 */
MetaCondition *meta_condition_part(const MetaCondition *condition, const GPtrArray *fields);
