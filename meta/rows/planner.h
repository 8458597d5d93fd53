/* Shared by the steps of making a plan: plan-units.c divides the files, plan-checks.c finds obstacles. */
#pragma once

#include "meta/rows/plan.h"

/* Only the first reason is kept. */
#define meta_plan_refuse(plan, ...) \
    meta_error_set((plan)->refusal == NULL ? &(plan)->refusal : NULL, ENOTSUP, __VA_ARGS__)

typedef struct {
    MetaReadPlan *plan;
    gboolean takes_records; /* the files are of no one snapshot: each is read, and merged by key */
    GHashTable *layouts;    /* those that were checked */
    GHashTable *orc_layouts;
    const MetaDataFile *merged; /* the first file that is merged with another */
} MetaPlanner;

/* Makes the sources and units of the plan's files. */
gboolean meta_plan_divide(MetaPlanner *planner, GError **error);

gboolean meta_layout_has_keys_of(const MetaLayout *layout, const MetaSchema *schema);

/* These set the plan's `refusal`, `unreadable` and `zone_guessed`, and are called in this order. */
void meta_plan_check_schema(MetaReadPlan *plan);
void meta_plan_check_source(MetaPlanner *planner, const MetaSource *source);
void meta_plan_check_merge(MetaReadPlan *plan, const MetaSource *sources, guint count);
void meta_plan_check_folds(MetaReadPlan *plan, const MetaDataFile *merged);
