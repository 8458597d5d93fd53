/* Making a key's row of its records, as the table's merge engine does. A fold is for one thread. */
#pragma once

#include "meta/rows/merge/key-groups.h"

/* Why the records of a key cannot be folded for any column, or for this one; NULL if they can. */
char *meta_fold_obstacle(const MetaSchema *schema);
char *meta_fold_column_obstacle(const MetaSchema *schema, const MetaField *field);

/*
 * The options that decide which rows exist and, unless `field` is NULL, that column's values, as text to
 * compare. NULL where MetaReadRules has them all.
 */
char *meta_fold_describe(const MetaSchema *schema, const MetaField *field);

/* Whether each row is one of the records, whatever their values. */
gboolean meta_fold_picks_records(const MetaReadRules *rules);

typedef struct MetaFold MetaFold;

/* Folds the columns that are in `fields` (const MetaField *), and appends those that it needs for that. */
MetaFold *meta_fold_new(const MetaReadPlan *plan, GPtrArray *fields);
void meta_fold_free(MetaFold *fold);

/* It lasts until the group or the fold moves on. */
typedef struct {
    gboolean exists;
    const MetaRecord *picked; /* the record that is the row, or NULL */
    const MetaValue *values;  /* else one for each column that is folded */
} MetaFoldedRow;

/* The group's records have the columns of `fields`. Fails where Java would. */
gboolean meta_fold(MetaFold *fold, const MetaKeyGroup *group, MetaFoldedRow *row, GError **error);
