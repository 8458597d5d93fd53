/*
 * Merging a section of a primary-key table. No row is put together: the outcome is a bit for each stored
 * record, after which each file is read like one of an append table with a deletion vector.
 */
#pragma once

#include "meta/rows/selection.h"

/*
 * Sets `rows[s]`, for each source, so that one record is selected for each row that a read returns. Except
 * under partial-update, that record has the row's values.
 *
 * Under partial-update, `suppliers[s * field_count + f]` selects the records that may give a row its value of
 * `fields[f]`: for each row at most one that is not null. Both come from meta_selections_new().
 */
gboolean meta_merge(const MetaReadPlan *plan, const MetaUnit *unit, const MetaField *const *fields,
                    guint field_count, MetaSelection *rows, MetaSelection *suppliers, GError **error);
