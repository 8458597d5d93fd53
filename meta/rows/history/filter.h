/* A condition in today's columns, applied to rows of any schema of the branch. For one thread. */
#pragma once

#include "meta/files/condition.h"

typedef struct MetaRowFilter MetaRowFilter;

/*
 * Borrows both. Without a `condition` every row matches. Columns are matched by id: one that `schema` lacks
 * is null, and one of another type is cast.
 */
MetaRowFilter *meta_row_filter_new(const MetaCondition *condition, const MetaSchema *schema, GError **error);
void meta_row_filter_free(MetaRowFilter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaRowFilter, meta_row_filter_free)

/* `values` has one for each of the schema's fields. */
gboolean meta_row_filter_matches(MetaRowFilter *filter, const MetaValue *values);

/*
 * What the condition says about these of the schema's `fields` (const MetaField *) alone: a condition in the
 * schema's own columns that is true of every matching row. NULL if it says nothing. The filter owns it.
 */
const MetaCondition *meta_row_filter_part(MetaRowFilter *filter, const GPtrArray *fields);
