#include "meta/rows/narrow.h"

#include "meta/files/pruner.h"

typedef struct {
    MetaPruner *pruner;
    MetaResolver *resolver;
    /* Of the files that are taken, by where their entries are. */
    MetaHashSet without_match;
    MetaHashSet without_own_match; /* no record matches, but a merge with others may */
    GError *failure;
} Narrowing;

static MetaHash place_of(const char *manifest, MetaEntryPosition position)
{
    return meta_hash_extend(meta_hash(meta_slice_of_string(manifest)),
                            (MetaSlice){(const guint8 *)&position, sizeof position});
}

static gboolean is_relevant(gpointer user, const MetaEntry *entry,
                            const MetaPartition *partition G_GNUC_UNUSED)
{
    Narrowing *narrowing = user;
    MetaVerdict verdict = META_FILE_IRRELEVANT;
    if (narrowing->failure != NULL ||
        !meta_pruner_judge(narrowing->pruner, narrowing->resolver, entry, &verdict, &narrowing->failure)) {
        g_autofree char *path = meta_manifest_path(entry->manifest->name);
        meta_error_name_file(&narrowing->failure, path);
        return FALSE;
    }
    gboolean has_own_match = TRUE;
    if (verdict == META_FILE_MAY_MATCH && meta_pruner_sees_combined_rows(narrowing->pruner))
        meta_pruner_test_records(narrowing->pruner, narrowing->resolver, entry, &has_own_match,
                                 &narrowing->failure);
    if (verdict == META_FILE_NO_MATCH || !has_own_match)
        meta_hash_set_add(has_own_match ? &narrowing->without_match : &narrowing->without_own_match,
                          place_of(entry->manifest->name, entry->position));
    return verdict != META_FILE_IRRELEVANT;
}

static gboolean is_among(const MetaHashSet *files, const MetaSource *source)
{
    return meta_hash_set_contains(files, place_of(source->file->manifest, source->file->position));
}

/* Whether a newer file of the row range has one of `fields` that this one has too. */
static gboolean is_overwritten(const MetaUnit *unit, const MetaSource *source, const GPtrArray *fields)
{
    for (guint i = 0; i < fields->len; i++)
        for (const MetaSource *newer = unit->sources; newer < source; newer++)
            if (meta_data_file_field(newer->file, fields->pdata[i]) != NULL &&
                meta_data_file_field(source->file, fields->pdata[i]) != NULL)
                return TRUE;
    return FALSE;
}

/* One file rules the rows out if they have its values. Values that were overwritten keep the range too. */
static gboolean range_may_match(const Narrowing *narrowing, const MetaUnit *unit, const GPtrArray *fields)
{
    gboolean is_ruled_out = FALSE;
    for (const MetaSource *source = unit->sources; source < unit->sources + unit->source_count; source++) {
        gboolean may_match = !is_among(&narrowing->without_match, source);
        if (!is_overwritten(unit, source, fields))
            is_ruled_out |= !may_match;
        else if (may_match)
            return TRUE;
    }
    return !is_ruled_out;
}

static gboolean unit_may_match(const Narrowing *narrowing, const MetaUnit *unit, const GPtrArray *fields)
{
    if (unit->kind == META_UNIT_ROW_RANGE)
        return range_may_match(narrowing, unit, fields);
    if (unit->kind == META_UNIT_FILE && is_among(&narrowing->without_own_match, unit->sources))
        return FALSE;
    for (guint i = 0; i < unit->source_count; i++)
        if (!is_among(&narrowing->without_match, &unit->sources[i]))
            return TRUE;
    return FALSE;
}

static void drop_units(const Narrowing *narrowing, GArray *units, const MetaCondition *condition)
{
    g_autoptr(GPtrArray) fields = g_ptr_array_new();
    meta_condition_add_fields(condition, fields);
    guint kept = 0;
    for (guint i = 0; i < units->len; i++)
        if (unit_may_match(narrowing, &g_array_index(units, MetaUnit, i), fields))
            g_array_index(units, MetaUnit, kept++) = g_array_index(units, MetaUnit, i);
    g_array_set_size(units, kept);
}

MetaReadPlan *meta_read_plan_narrow(const MetaScan *scan, const MetaCondition *condition, GError **error)
{
    if (condition == NULL)
        return meta_read_plan_some(scan, NULL, NULL, error);
    g_autoptr(MetaPruner) pruner = meta_pruner_new(condition, scan->snapshot->branch, scan->schema);
    g_autoptr(MetaResolver) resolver =
        meta_resolver_new(scan->snapshot->branch, scan->schema, META_RESOLVE_STREAMING);
    Narrowing narrowing = {.pruner = pruner, .resolver = resolver};
    MetaReadPlan *plan = meta_read_plan_some(scan, is_relevant, &narrowing, error);
    if (plan != NULL && narrowing.failure != NULL) {
        g_propagate_error(error, g_steal_pointer(&narrowing.failure));
        g_clear_pointer(&plan, meta_read_plan_free);
    }
    if (plan != NULL)
        drop_units(&narrowing, plan->units, condition);
    g_clear_error(&narrowing.failure);
    meta_hash_set_clear(&narrowing.without_match);
    meta_hash_set_clear(&narrowing.without_own_match);
    return plan;
}
