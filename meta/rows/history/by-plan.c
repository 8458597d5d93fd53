/* Plans both snapshots of each step, and reads the rows of the units that only one of them has. */
#include "meta/rows/history/comparison.h"
#include "meta/rows/narrow.h"
#include "meta/rows/rows.h"

static MetaHash extend_by_number(MetaHash hash, gint64 number)
{
    return meta_hash_extend(hash, (MetaSlice){(const guint8 *)&number, sizeof number});
}

/* Without the row ids: where a procedure numbers the rows of the same files anew, no row has changed. */
static MetaHash fingerprint(const MetaUnit *unit)
{
    MetaHash hash = extend_by_number(meta_hash(unit->partition->row), unit->bucket);
    for (const MetaSource *source = unit->sources; source < unit->sources + unit->source_count; source++) {
        hash =
            extend_by_number(meta_hash_extend(hash, meta_slice_of_string(source->file->name)), source->depth);
        if (source->deletions != NULL)
            hash = extend_by_number(meta_hash_extend(hash, meta_slice_of_string(source->deletions->path)),
                                    source->deletions->offset);
    }
    for (guint i = 0; unit->range != NULL && i < unit->range->file_count; i++)
        if (meta_file_name_is_dedicated(unit->range->files[i].name))
            hash = meta_hash_extend(hash, meta_slice_of_string(unit->range->files[i].name));
    return hash;
}

/* One of the two readings of each step. */
typedef struct {
    const MetaComparison *comparison;
    const MetaCondition *condition;
    gboolean only_announces;
    guint step;
    MetaReadPlan *before; /* NULL for an empty table */
    MetaReadPlan *after;
} Pass;

static void pass_clear(Pass *pass)
{
    g_clear_pointer(&pass->before, meta_read_plan_free);
    g_clear_pointer(&pass->after, meta_read_plan_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pass, pass_clear)

static gboolean read_unit(const Pass *pass, const MetaRead *read, const MetaUnit *unit, GError **error)
{
    MetaChanges *changes = pass->comparison->changes;
    gboolean goes = read->plan == pass->before;
    g_auto(MetaRowVersion) version = META_NO_ROW_VERSION;
    g_autoptr(MetaRows) rows = meta_rows_open(read, unit, error);
    for (MetaLogicalRow row; rows != NULL && meta_rows_next(rows, &row, error);) {
        if (row.values == NULL)
            return TRUE;
        meta_changes_keep(changes, row.values, &version);
        if (pass->only_announces)
            meta_changes_announce(changes, pass->step, &version);
        else if (!meta_changes_add(changes, pass->step, goes ? &version : NULL, goes ? NULL : &version,
                                   error))
            break;
    }
    return FALSE;
}

static gboolean read_only_in(const Pass *pass, const MetaReadPlan *plan, const MetaReadPlan *other,
                             GError **error)
{
    g_auto(MetaHashSet) shared = {0};
    for (guint i = 0; other != NULL && i < other->units->len; i++)
        meta_hash_set_add(&shared, fingerprint(&g_array_index(other->units, MetaUnit, i)));
    for (guint i = 0; plan != NULL && i < plan->units->len; i++) {
        const MetaUnit *unit = &g_array_index(plan->units, MetaUnit, i);
        MetaRead read = meta_read_of(plan, meta_changes_fields(pass->comparison->changes), pass->condition);
        if (!meta_hash_set_contains(&shared, fingerprint(unit)) &&
            (!meta_read_plan_check(plan, read.fields, plan->schema->fields->len, NULL, error) ||
             !read_unit(pass, &read, unit, error)))
            return FALSE;
    }
    return TRUE;
}

static gboolean plan_snapshot(const Pass *pass, guint number, MetaReadPlan **plan, GError **error)
{
    const MetaSnapshot *snapshot = pass->comparison->snapshots->pdata[number];
    MetaScan scan = {.snapshot = snapshot, .schema = pass->comparison->schema};
    *plan = snapshot != NULL ? meta_read_plan_narrow(&scan, pass->condition, error) : NULL;
    return snapshot == NULL || *plan != NULL;
}

static gboolean read_step(Pass *pass, guint step, GError **error)
{
    g_clear_pointer(&pass->before, meta_read_plan_free);
    if (pass->after != NULL && pass->step + 1 == step)
        pass->before = g_steal_pointer(&pass->after);
    g_clear_pointer(&pass->after, meta_read_plan_free);
    pass->step = step;
    return (pass->before != NULL || plan_snapshot(pass, step - 1, &pass->before, error)) &&
           plan_snapshot(pass, step, &pass->after, error) &&
           read_only_in(pass, pass->before, pass->after, error) &&
           read_only_in(pass, pass->after, pass->before, error);
}

gboolean meta_compare_plans(const MetaComparison *comparison, GError **error)
{
    MetaChanges *changes = comparison->changes;
    g_auto(Pass) search = {.comparison = comparison, .condition = comparison->wanted, .only_announces = TRUE};
    g_auto(Pass) reading = {.comparison = comparison, .condition = comparison->required};
    meta_changes_close_matches(changes);
    for (guint step = 1; step < comparison->snapshots->len; step++) {
        meta_changes_expect_halves(changes, step);
        if (comparison->has_condition && !read_step(&search, step, error))
            return FALSE;
        if ((!comparison->has_condition || meta_changes_lack_halves(changes, step)) &&
            !read_step(&reading, step, error))
            return FALSE;
    }
    return TRUE;
}
