/*
 * With data-evolution.nested-field.enabled, a file can store some members of a ROW column. Each member then
 * comes from the newest file of the row range that has it.
 */
#pragma once

#include "meta/rows/read.h"
#include "meta/types/nested.h"

typedef struct {
    const MetaType *type;
    GPtrArray *sources; /* const MetaSource *: those that give members, newest first */
    MetaValue *parts;   /* the column's value in each, which the caller sets */

    guint *member_sources; /* for each member, a place in `sources`; their number if none has it */
    MetaNestedIter *members;
    GString *packed;
} MetaComposition;

/* NULL unless the column comes from several of the unit's files. */
MetaComposition *meta_composition_new(const MetaReadPlan *plan, const MetaUnit *unit, const MetaField *field);
void meta_composition_free(MetaComposition *composition);

/* Null if all parts are. It lasts until the next call. */
MetaValue meta_composition_value(MetaComposition *composition);
