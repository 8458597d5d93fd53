/* What the merge engines share. Each is given a key that has at least two records. */
#pragma once

#include "meta/rows/engines/fold.h"

struct MetaFold {
    const MetaReadRules *rules;
    guint column_count;
    MetaValue *values; /* the row so far */
};

gboolean meta_fold_deduplicate(MetaFold *fold, const MetaKeyGroup *group, MetaFoldedRow *row, GError **error);
gboolean meta_fold_first_row(MetaFold *fold, const MetaKeyGroup *group, MetaFoldedRow *row, GError **error);
gboolean meta_fold_partial_update(MetaFold *fold, const MetaKeyGroup *group, MetaFoldedRow *row,
                                  GError **error);

/* Makes the record's values the row so far. */
void meta_fold_start_from(MetaFold *fold, MetaRecord record);

/* Both return FALSE, and blame the record's file. */
gboolean meta_fold_blame(MetaRecord record, GError **error);
gboolean meta_fold_refuse_retract(MetaRecord record, const char *engine, GError **error);
