/*
 * Collects the rows that leave and enter a table, in any order, and pairs them: a row that leaves one file
 * and enters another in the same step is an update, or no change at all. For one thread.
 */
#pragma once

#include "meta/rows/history/filter.h"
#include "meta/rows/read.h"

/* A row at one time, which outlasts its reader. */
typedef struct {
    gboolean exists;
    gboolean matches;
    MetaValue row_id;
    GString *packed; /* its values, as those of a ROW */
} MetaRowVersion;

#define META_NO_ROW_VERSION ((MetaRowVersion){.packed = g_string_new(NULL)})

static inline void meta_row_version_clear(MetaRowVersion *version)
{
    g_string_free(version->packed, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MetaRowVersion, meta_row_version_clear)

typedef struct MetaChanges MetaChanges;

/* Borrows its arguments. Rows are the same one by primary key, else by row id, else by all their values. */
MetaChanges *meta_changes_new(MetaCache *cache, const MetaSchema *schema, MetaRowFilter *filter,
                              guint step_count);
void meta_changes_free(MetaChanges *changes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaChanges, meta_changes_free)

/* What a row is read as: the schema's fields, and then meta_row_id_field if rows are known by that. */
const GPtrArray *meta_changes_fields(const MetaChanges *changes);
gboolean meta_changes_go_by_row_id(const MetaChanges *changes);

/* `values` has one for each of those fields, or is NULL if there is no row. */
void meta_changes_keep(MetaChanges *changes, const MetaValue *values, MetaRowVersion *version);
/* The same for a stored record. Fails if one of its values could not be cast. */
gboolean meta_changes_keep_record(MetaChanges *changes, MetaRecord record, MetaRowVersion *version,
                                  GError **error);

/* What became of one row of one bucket or file. Either side may be NULL. */
gboolean meta_changes_add(MetaChanges *changes, guint step, const MetaRowVersion *before,
                          const MetaRowVersion *after, GError **error);

/*
 * The halves of an update are the row before and the row after, and both are shown if either matches. This
 * marks a step whose halves can be added separately. In such a step, rows that do not match are kept too.
 */
void meta_changes_expect_halves(MetaChanges *changes, guint step);
/* Makes a row known as meta_changes_add() would, if it matches, without adding it. */
void meta_changes_announce(MetaChanges *changes, guint step, const MetaRowVersion *version);
/* Says that no matching row will be added any more, unless it is announced first. */
void meta_changes_close_matches(MetaChanges *changes);
/* Whether a matching row of that step may still lack its other half. */
gboolean meta_changes_lack_halves(const MetaChanges *changes, guint step);

/* `before` is NULL for an insert, and `after` for a delete. They last for the call. */
typedef gboolean (*MetaStepChangeFunc)(gpointer user, guint step, const MetaValue *before,
                                       const MetaValue *after, GError **error);

/* By step, and then in the order of the keys, the row ids or the values. Only once. */
gboolean meta_changes_visit(MetaChanges *changes, MetaStepChangeFunc visit, gpointer user, GError **error);
