/* Dividing a plan's files into units. */
#include "meta/rows/merge/sections.h"
#include "meta/rows/planner.h"

static gboolean add_source(MetaPlanner *planner, const MetaDataFile *file, gboolean takes_deletions,
                           GError **error)
{
    MetaReadPlan *plan = planner->plan;
    MetaSource source = {
        file, takes_deletions && plan->deletions != NULL ? meta_deletions_find(plan->deletions, file) : NULL,
        plan->rules.looks_up ? MAX(file->level, 0) : 0};
    if (file->row_count < 0 || file->file_size < 0 || file->row_count > G_MAXINT64 >> 20)
        return meta_damaged(error, "the manifest entry of %s has an impossible size or row count",
                            file->name);
    g_array_append_val(plan->sources, source);
    meta_plan_check_source(planner, &source);
    return TRUE;
}

/* `sources` has room for every file from the start, so these pointers stay. */
static MetaSource *source_at(const MetaReadPlan *plan, guint index)
{
    return &g_array_index(plan->sources, MetaSource, index);
}

static void add_unit(MetaReadPlan *plan, MetaUnitKind kind, const MetaSource *sources, guint count)
{
    MetaUnit unit = {kind, sources->file->bucket, sources->file->partition, sources, count, 0, NULL, plan};
    for (guint i = 0; i < count; i++)
        unit.stored_rows = meta_add(unit.stored_rows, sources[i].file->row_count);
    g_array_append_val(plan->units, unit);
}

static void add_section(MetaPlanner *planner, const MetaSource *sources, guint count)
{
    MetaReadPlan *plan = planner->plan;
    if (count > 1 && planner->merged == NULL)
        planner->merged = sources->file;
    gboolean merges =
        planner->takes_records || count > 1 || sources->file->has_retracts || sources->file->retracts_unknown;
    if (merges)
        meta_plan_check_merge(plan, sources, count);
    add_unit(plan, merges ? META_UNIT_MERGE : META_UNIT_FILE, sources, count);
}

/* Whether Java takes every file of the bucket as it is, whatever their ranges of keys. */
static gboolean is_compacted(const MetaReadPlan *plan, const MetaSource *sources, guint count)
{
    gboolean compacted = TRUE;
    for (guint i = 0; i < count; i++) {
        const MetaDataFile *file = sources[i].file;
        compacted &= file->level > 0 && !file->has_retracts && !file->retracts_unknown &&
                     (plan->rules.compacted_keys_are_unique || file->level == sources->file->level);
    }
    return compacted;
}

static int compare_arrivals(gconstpointer left, gconstpointer right, gpointer unused G_GNUC_UNUSED)
{
    const MetaDataFile *a = ((const MetaSource *)left)->file;
    const MetaDataFile *b = ((const MetaSource *)right)->file;
    int order = META_ORDER(a->bucket == META_POSTPONE_BUCKET, b->bucket == META_POSTPONE_BUCKET);
    order = order != 0 ? order : META_ORDER(a->creation_time, b->creation_time);
    return order != 0 ? order : META_ORDER(a->order, b->order);
}

/* A postponed record can have a key of any bucket. Java orders files by age, though only per writer. */
static gboolean add_postponed(MetaPlanner *planner, MetaSource *sources, guint count, GError **error)
{
    MetaReadPlan *plan = planner->plan;
    g_qsort_with_data(sources, (int)count, sizeof *sources, compare_arrivals, NULL);
    guint sorted = 0;
    while (sources[sorted].file->bucket != META_POSTPONE_BUCKET)
        sorted++;
    g_autoptr(GArray) sizes = g_array_new(FALSE, FALSE, sizeof(guint));
    if (!meta_sections_find(sources, sorted, sizes, error))
        return FALSE;
    planner->merged = planner->merged != NULL ? planner->merged : sources[sorted].file;
    meta_plan_check_merge(plan, sources, count);
    add_unit(plan, META_UNIT_MERGE, sources, count);
    g_array_index(plan->units, MetaUnit, plan->units->len - 1).bucket = META_POSTPONE_BUCKET;
    return TRUE;
}

static gboolean add_bucket(MetaPlanner *planner, MetaSource *sources, guint count, GError **error)
{
    MetaReadPlan *plan = planner->plan;
    gboolean has_keys = plan->schema->trimmed_keys->len > 0;
    for (guint i = 0; has_keys && i < count; i++)
        has_keys = meta_layout_has_keys_of(sources[i].file->layout, plan->schema);
    if (has_keys && sources->file->bucket == META_POSTPONE_BUCKET)
        return add_postponed(planner, sources, count, error);
    if (!has_keys || (!planner->takes_records && is_compacted(plan, sources, count))) {
        for (guint i = 0; i < count; i++)
            add_unit(plan, META_UNIT_FILE, &sources[i], 1);
        return TRUE;
    }
    g_autoptr(GArray) sizes = g_array_new(FALSE, FALSE, sizeof(guint));
    if (!meta_sections_find(sources, count, sizes, error))
        return FALSE;
    for (guint i = 0; i < sizes->len; sources += g_array_index(sizes, guint, i++))
        add_section(planner, sources, g_array_index(sizes, guint, i));
    return TRUE;
}

static int compare_buckets(gconstpointer left, gconstpointer right, gpointer schema)
{
    const MetaDataFile *a = left;
    const MetaDataFile *b = right;
    int order = a->partition != b->partition ? meta_partition_compare(schema, a->partition, b->partition) : 0;
    return order != 0 ? order : META_ORDER(a->bucket, b->bucket);
}

static gboolean plan_buckets(MetaPlanner *planner, GError **error)
{
    MetaReadPlan *plan = planner->plan;
    GArray *files = plan->files->files;
    g_array_sort_with_data(files, compare_buckets, plan->schema);
    guint first = 0;
    for (guint i = 0; i < files->len; i++) {
        const MetaDataFile *file = &g_array_index(files, MetaDataFile, i);
        if (meta_read_rules_see(&plan->rules, file->bucket, file->level) &&
            !add_source(planner, file, TRUE, error))
            return FALSE;
        /* Postponed files come first in their partition, and keep all of it together. */
        gboolean is_postponed =
            first < plan->sources->len && source_at(plan, first)->file->bucket == META_POSTPONE_BUCKET;
        if (i + 1 < files->len && (is_postponed ? file[1].partition == file->partition
                                                : compare_buckets(file, file + 1, plan->schema) == 0))
            continue;
        if (first < plan->sources->len &&
            !add_bucket(planner, source_at(plan, first), plan->sources->len - first, error))
            return FALSE;
        first = plan->sources->len;
    }
    return TRUE;
}

static int newest_first(gconstpointer left, gconstpointer right, gpointer unused G_GNUC_UNUSED)
{
    return META_ORDER(((const MetaSource *)right)->file->max_sequence,
                      ((const MetaSource *)left)->file->max_sequence);
}

/* The one file of a range whose deletion vector counts, and for all of them. */
static const MetaDataFile *find_anchor(const MetaRowRange *range)
{
    const MetaDataFile *anchor = NULL;
    for (const MetaDataFile *file = range->files; file < range->files + range->file_count; file++)
        if (!meta_file_name_is_dedicated(file->name) &&
            (anchor == NULL || file->max_sequence < anchor->max_sequence ||
             (file->max_sequence == anchor->max_sequence && strcmp(file->name, anchor->name) < 0)))
            anchor = file;
    return anchor;
}

static gboolean add_row_range(MetaPlanner *planner, const MetaRowRange *range, GError **error)
{
    MetaReadPlan *plan = planner->plan;
    guint first = plan->sources->len;
    const MetaDataFile *anchor = find_anchor(range);
    for (const MetaDataFile *file = range->files; file < range->files + range->file_count; file++) {
        if (meta_file_name_is_dedicated(file->name))
            continue;
        if (!add_source(planner, file, file == anchor, error))
            return FALSE;
        if (file->first_row_id != range->first_row_id ||
            meta_data_file_last_row_id(file) != range->last_row_id)
            meta_plan_refuse(plan,
                             "%s shares only some of its row ids with other files, which Java cannot read",
                             file->name);
    }
    guint count = plan->sources->len - first;
    g_qsort_with_data(source_at(plan, first), (int)count, sizeof(MetaSource), newest_first, NULL);
    gint64 rows = meta_add(meta_add(range->last_row_id, -range->first_row_id), 1);
    if (rows < 0)
        return meta_damaged(error, "the manifest entry of %s has impossible row ids", range->files->name);
    MetaUnit unit = {META_UNIT_ROW_RANGE,
                     range->files->bucket,
                     range->partition,
                     source_at(plan, first),
                     count,
                     rows,
                     range,
                     plan};
    g_array_append_val(plan->units, unit);
    return TRUE;
}

static gboolean plan_row_ranges(MetaPlanner *planner, GError **error)
{
    MetaReadPlan *plan = planner->plan;
    plan->ranges = meta_row_ranges(plan->files);
    for (guint i = 0; i < plan->files->files->len; i++) {
        const MetaDataFile *file = &g_array_index(plan->files->files, MetaDataFile, i);
        if (file->first_row_id == META_ABSENT)
            meta_plan_refuse(plan, "%s has no row ids, which data evolution needs", file->name);
    }
    for (guint i = 0; i < plan->ranges->len; i++)
        if (!add_row_range(planner, &g_array_index(plan->ranges, MetaRowRange, i), error))
            return FALSE;
    return TRUE;
}

gboolean meta_plan_divide(MetaPlanner *planner, GError **error)
{
    return (planner->plan->rules.data_evolution && !planner->takes_records ? plan_row_ranges
                                                                           : plan_buckets)(planner, error);
}
