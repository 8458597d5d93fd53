#include "sketch/analyze/analysis.h"

/* What the stored groups may take, and an upper bound on one cell with its share of its group's header. */
#define STATE_BUDGET 60000000
#define CELL_SIZE (SKETCH_MAX_OWN_SIZE + 256)

typedef struct {
    guint64 place;
    const MetaUnit *unit;
} Placed;

static int compare_places(gconstpointer a, gconstpointer b)
{
    return META_ORDER(((const Placed *)a)->place, ((const Placed *)b)->place);
}

static GArray *sort_by_place(const GArray *units)
{
    GArray *placed = g_array_sized_new(FALSE, FALSE, sizeof(Placed), units->len);
    for (guint i = 0; i < units->len; i++) {
        const MetaUnit *unit = &g_array_index(units, MetaUnit, i);
        g_array_append_vals(placed, &(Placed){sketch_unit_place(unit), unit}, 1);
    }
    g_array_sort(placed, compare_places);
    return placed;
}

static gsize count_groups(const GArray *placed, guint64 mask)
{
    const Placed *all = (const Placed *)(void *)placed->data;
    gsize count = 1;
    for (guint i = 1; i < placed->len; i++)
        count += ((all[i].place ^ all[i - 1].place) & mask) != 0;
    return count;
}

/*
 * Units share a group if their places agree in these bits. Each bucket has its own while they all fit the
 * budget; then a partition's buckets share, and then partitions do.
 */
static guint64 choose_mask(const MetaReadPlan *plan, const GArray *placed)
{
    gsize group_size = CELL_SIZE * MAX(plan->schema->fields->len, 1);
    gsize keys_size = sizeof(guint64) * placed->len;
    guint64 mask = G_MAXUINT64;
    while (mask != 0 && count_groups(placed, mask) * group_size + keys_size > STATE_BUDGET)
        mask <<= 1;
    return mask;
}

static SketchGroup *add_group(SketchAnalysis *analysis)
{
    SketchGroup *group = g_new(SketchGroup, 1);
    *group = (SketchGroup){g_ptr_array_new(), 0, g_new0(SketchCell, sketch_analysis_fields(analysis)->len)};
    g_ptr_array_add(analysis->groups, group);
    return group;
}

static MetaUint128 weight_of(const MetaUnit *unit)
{
    return (MetaUint128)MAX(unit->stored_rows, 0) + 1;
}

/* A shard is a run of units with about its share of the rows, so that few groups are split. */
static void divide(SketchAnalysis *analysis, SketchShard shard)
{
    g_autoptr(GArray) placed = sort_by_place(analysis->plan->units);
    guint64 mask = choose_mask(analysis->plan, placed);
    MetaUint128 total = 0;
    for (guint i = 0; i < placed->len; i++)
        total += weight_of(g_array_index(placed, Placed, i).unit);

    SketchGroup *group = NULL;
    guint64 group_place = 0;
    MetaUint128 before = 0;
    for (guint i = 0; i < placed->len; i++) {
        Placed next = g_array_index(placed, Placed, i);
        MetaUint128 middle = before + weight_of(next.unit) / 2;
        before += weight_of(next.unit);
        if (middle * shard.count / total + 1 != shard.number)
            continue;
        if (group == NULL || (next.place & mask) != group_place)
            group = add_group(analysis);
        group_place = next.place & mask;
        g_ptr_array_add(group->units, (gpointer)next.unit);
        g_array_append_vals(analysis->work, &(SketchWork){next.unit, group, NULL}, 1);
    }
}

SketchAnalysis *sketch_analysis_new(MetaSnapshot *snapshot, SketchShard shard, GError **error)
{
    g_autoptr(MetaScope) scope = meta_scope_latest(snapshot, error);
    g_autoptr(MetaReadPlan) plan =
        scope != NULL ? meta_read_plan_whole(scope->scans, scope->scan_count, error) : NULL;
    SketchFingerprinter *fingerprinter =
        plan != NULL ? sketch_fingerprinter_new(scope->redirection == NULL ? snapshot : NULL, plan, error)
                     : NULL;
    if (fingerprinter == NULL)
        return NULL;
    gboolean *wanted = g_new0(gboolean, plan->schema->fields->len);
    SketchFingerprint *fingerprints = sketch_fingerprint_units(fingerprinter, plan, NULL, NULL);
    SketchAnalysis *analysis = g_new(SketchAnalysis, 1);
    *analysis = (SketchAnalysis){.snapshot = g_atomic_rc_box_acquire(snapshot),
                                 .scope = g_steal_pointer(&scope),
                                 .plan = g_steal_pointer(&plan),
                                 .fingerprinter = fingerprinter,
                                 .fingerprints = fingerprints,
                                 .wanted = wanted,
                                 .groups = g_ptr_array_new_with_free_func(g_free),
                                 .work = g_array_new(FALSE, FALSE, sizeof(SketchWork)),
                                 .known_arrays = g_ptr_array_new_with_free_func(g_free)};
    divide(analysis, shard);
    return analysis;
}

void sketch_analysis_free(SketchAnalysis *analysis)
{
    for (guint i = 0; i < analysis->groups->len; i++) {
        SketchGroup *group = analysis->groups->pdata[i];
        for (guint position = 0; position < sketch_analysis_fields(analysis)->len; position++)
            g_clear_pointer(&group->cells[position].summary, sketch_summary_free);
        g_free(group->cells);
        g_ptr_array_unref(group->units);
    }
    g_ptr_array_unref(analysis->known_arrays);
    g_array_unref(analysis->work);
    g_ptr_array_unref(analysis->groups);
    g_free(analysis->wanted);
    g_free(analysis->fingerprints);
    sketch_fingerprinter_free(analysis->fingerprinter);
    meta_read_plan_free(analysis->plan);
    meta_scope_free(analysis->scope);
    meta_snapshot_unref(analysis->snapshot);
    g_free(analysis);
}

void sketch_cell_add(SketchCell *cell, const SketchSummary *summary)
{
    if (cell->summary == NULL)
        cell->summary = sketch_summary_new();
    sketch_summary_add(cell->summary, summary);
}

gboolean sketch_analysis_has(const SketchAnalysis *analysis, const MetaField *field)
{
    for (guint i = 0; i < analysis->groups->len; i++)
        if (!sketch_group_has(analysis->groups->pdata[i], field))
            return FALSE;
    return TRUE;
}

SketchSummary *sketch_analysis_total(const SketchAnalysis *analysis, const MetaField *field)
{
    SketchSummary *total = sketch_summary_new();
    for (guint i = 0; i < analysis->groups->len; i++) {
        const SketchGroup *group = analysis->groups->pdata[i];
        sketch_summary_add(total, group->cells[field->position].summary);
    }
    return total;
}

gint64 sketch_analysis_row_count(const SketchAnalysis *analysis)
{
    gint64 count = 0;
    for (guint i = 0; i < analysis->groups->len; i++)
        count = meta_add(count, ((const SketchGroup *)analysis->groups->pdata[i])->row_count);
    return count;
}
