/* What the merge engines share. Each is given the records of one key. */
#pragma once

#include "meta/rows/engines/fold.h"
#include "meta/rows/engines/options.h"

/* How a record's sequence fields compare with those of the row so far. */
typedef enum { META_GROUP_UNSET, META_GROUP_OLDER, META_GROUP_CURRENT } MetaGroupAge;

typedef struct {
    const MetaSequenceGroup *options;
    GArray *order;    /* guint: the columns of its sequence fields */
    MetaGroupAge age; /* in the record at hand */
} MetaFoldGroup;

typedef struct {
    const MetaField *field;
    MetaAggregator *aggregator; /* NULL if it has no function */
    const MetaFoldGroup *group; /* NULL if it is in no sequence group */
    gboolean orders_group;
} MetaFoldColumn;

typedef struct MetaPostponedFold MetaPostponedFold;

struct MetaFold {
    const MetaReadRules *rules;
    GError *obstacle;
    MetaSequenceGroups *table_groups; /* NULL unless the engine is partial-update */
    GPtrArray *groups;                /* MetaFoldGroup *: those that the columns depend on */
    guint column_count;
    MetaFoldColumn *columns;
    MetaValue *values;            /* the row so far */
    MetaPostponedFold *postponed; /* NULL unless postponed records take a fold of their own */
};

gboolean meta_fold_deduplicate(MetaFold *fold, const MetaKeyGroup *group, MetaFoldedRow *row, GError **error);
gboolean meta_fold_first_row(MetaFold *fold, const MetaKeyGroup *group, MetaFoldedRow *row, GError **error);
gboolean meta_fold_partial_update(MetaFold *fold, const MetaKeyGroup *group, MetaFoldedRow *row,
                                  GError **error);
gboolean meta_fold_aggregation(MetaFold *fold, const MetaKeyGroup *group, MetaFoldedRow *row, GError **error);

/* Gives the records to the table's engine, unless there is only one. */
gboolean meta_fold_once(MetaFold *fold, const MetaKeyGroup *group, MetaFoldedRow *row, GError **error);

/* `order` has the columns (guint) of sequence.field. */
MetaPostponedFold *meta_postponed_fold_new(GArray *order, guint column_count);
void meta_postponed_fold_free(MetaPostponedFold *postponed);
gboolean meta_fold_with_postponed(MetaFold *fold, const MetaKeyGroup *group, MetaFoldedRow *row,
                                  GError **error);

/* Starts a key, with a row of nulls. */
void meta_fold_reset(MetaFold *fold);

/* Makes the record's values the row so far. Aggregate functions keep their state. */
gboolean meta_fold_start_from(MetaFold *fold, MetaRecord record, GError **error);

/* These return FALSE, and blame the record's file. */
gboolean meta_fold_blame_column(const MetaFold *fold, MetaRecord record, guint column, GError **error);
gboolean meta_fold_refuse_null(const MetaFold *fold, MetaRecord record, guint column, GError **error);
gboolean meta_fold_refuse_retract(MetaRecord record, const char *engine, GError **error);
