/* Reads the files that change in a timeline, all versions side by side, and each of them once. */
#include "meta/rows/cursor.h"
#include "meta/rows/history/comparison.h"

static gboolean has_changes(const MetaFileLife *life)
{
    const GArray *depths = life->depths;
    const GArray *vectors = life->vectors;
    return (depths->len > 0 && g_array_index(depths, MetaDepthChange, depths->len - 1).step > 0) ||
           (vectors->len > 0 && g_array_index(vectors, MetaVectorChange, vectors->len - 1).step > 0);
}

static MetaHash bucket_of(const MetaDataFile *file)
{
    return meta_hash_extend(meta_hash(file->partition->row),
                            (MetaSlice){(const guint8 *)&file->bucket, sizeof file->bucket});
}

/* The files that change; with a primary key, all that are ever seen in their buckets. */
static MetaReadPlan *plan_changed_files(const MetaTimeline *timeline, GError **error)
{
    MetaSchema *schema = timeline->files->schema;
    const GArray *files = timeline->files->files;
    g_auto(MetaHashSet) buckets = {0};
    for (guint i = 0; schema->primary_keys->len > 0 && i < files->len; i++)
        if (has_changes(meta_timeline_life(timeline, &g_array_index(files, MetaDataFile, i))))
            meta_hash_set_add(&buckets, bucket_of(&g_array_index(files, MetaDataFile, i)));
    MetaFileSet *chosen = meta_file_set_new(timeline->branch, schema);
    for (guint i = 0; i < files->len; i++) {
        const MetaDataFile *file = &g_array_index(files, MetaDataFile, i);
        const MetaFileLife *life = meta_timeline_life(timeline, file);
        if (has_changes(life) || (life->depths->len > 0 && meta_hash_set_contains(&buckets, bucket_of(file))))
            g_array_append_vals(chosen->files, file, 1);
    }
    return meta_read_plan_of_files(timeline->branch, chosen, error);
}

static gboolean compare_record(MetaChanges *changes, MetaRecord record, const MetaRecordLives *lives,
                               MetaRowVersion *version, GError **error)
{
    MetaRecordLifeIter iter = {.lives = lives, .position = record.batch->positions[record.at]};
    version->exists = FALSE;
    for (MetaDepthChange change; meta_record_life_next(&iter, &change);) {
        gboolean goes = change.depth == META_UNSEEN;
        if (change.step == 0)
            continue;
        if ((!version->exists && !meta_changes_keep_record(changes, record, version, error)) ||
            !meta_changes_add(changes, change.step, goes ? version : NULL, goes ? NULL : version, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean compare_file(MetaChanges *changes, const MetaRead *read, const MetaUnit *unit,
                             const MetaRecordLives *lives, GError **error)
{
    g_auto(MetaRowVersion) version = META_NO_ROW_VERSION;
    g_autoptr(MetaFileCursor) cursor =
        meta_file_cursor_open(read, unit->sources, META_CURSOR_DEFER_FAILURES, error);
    for (;;) {
        const MetaRecordBatch *batch = cursor != NULL ? meta_file_cursor_next(cursor, error) : NULL;
        if (batch == NULL || batch->count == 0)
            return batch != NULL;
        for (gsize at = 0; at < batch->count; at++)
            if (!compare_record(changes, (MetaRecord){batch, at}, lives, &version, error))
                return FALSE;
    }
}

static gboolean compare_unit(const MetaComparison *comparison, const MetaTimeline *timeline,
                             const MetaRead *read, const MetaUnit *unit, GError **error)
{
    g_autoptr(GArray) array = g_array_new(FALSE, TRUE, sizeof(MetaRecordLives));
    g_array_set_clear_func(array, (GDestroyNotify)meta_record_lives_clear);
    MetaRecordLives *lives = (MetaRecordLives *)(void *)g_array_set_size(array, unit->source_count)->data;
    gboolean changes = FALSE;
    for (guint i = 0; i < unit->source_count; i++) {
        if (!meta_record_lives_load(&lives[i], timeline, unit->sources[i].file, error))
            return FALSE;
        changes |= meta_record_lives_change(&lives[i]);
    }
    return !changes || (unit->kind == META_UNIT_MERGE ? meta_compare_keys : compare_file)(
                           comparison->changes, read, unit, lives, error);
}

static gboolean may_match(const MetaTimeline *timeline, const MetaUnit *unit)
{
    gboolean changes = FALSE;
    gboolean matches = FALSE;
    for (guint i = 0; i < unit->source_count; i++) {
        changes |= has_changes(meta_timeline_life(timeline, unit->sources[i].file));
        matches |= meta_timeline_life(timeline, unit->sources[i].file)->may_match;
    }
    return changes && matches;
}

static gboolean may_have_halves(const MetaChanges *changes, const MetaTimeline *timeline,
                                const MetaUnit *unit)
{
    gboolean may = FALSE;
    for (guint i = 0; i < unit->source_count; i++) {
        const MetaFileLife *life = meta_timeline_life(timeline, unit->sources[i].file);
        for (guint at = 0; at < life->depths->len; at++)
            may |= meta_changes_lack_halves(changes, g_array_index(life->depths, MetaDepthChange, at).step);
        for (guint at = 0; at < life->vectors->len; at++)
            may |= meta_changes_lack_halves(changes, g_array_index(life->vectors, MetaVectorChange, at).step);
    }
    return may;
}

/* A row id can move to another file in a step that takes rows out of one. */
static void expect_moved_row_ids(MetaChanges *changes, const MetaTimeline *timeline)
{
    for (guint i = 0; i < timeline->lives->len; i++) {
        const MetaFileLife *life = &g_array_index(timeline->lives, MetaFileLife, i);
        for (guint at = 0; at < life->depths->len; at++)
            if (g_array_index(life->depths, MetaDepthChange, at).depth == META_UNSEEN)
                meta_changes_expect_halves(changes, g_array_index(life->depths, MetaDepthChange, at).step);
        for (guint at = 0; at < life->vectors->len; at++)
            meta_changes_expect_halves(changes, g_array_index(life->vectors, MetaVectorChange, at).step);
    }
}

/* A key can move to another bucket if buckets are dynamic or rescaled, or if it lacks a partition column. */
static void expect_moved_keys(const MetaComparison *comparison, const MetaTimeline *timeline)
{
    const MetaSchema *schema = comparison->schema;
    gboolean stay = timeline->keys_keep_buckets &&
                    schema->trimmed_keys->len + schema->partition_keys->len == schema->primary_keys->len;
    for (guint step = 1; !stay && step < comparison->snapshots->len; step++)
        meta_changes_expect_halves(comparison->changes, step);
}

gboolean meta_compare_timeline(const MetaComparison *comparison, const MetaTimeline *timeline, GError **error)
{
    g_autoptr(MetaReadPlan) plan = plan_changed_files(timeline, error);
    if (plan == NULL)
        return FALSE;
    MetaRead read = meta_read_of(plan, meta_changes_fields(comparison->changes), comparison->required);
    if (!meta_read_plan_check(plan, read.fields, plan->schema->fields->len, NULL, error))
        return FALSE;
    if (comparison->schema->primary_keys->len > 0)
        expect_moved_keys(comparison, timeline);
    else if (meta_changes_go_by_row_id(comparison->changes))
        expect_moved_row_ids(comparison->changes, timeline);

    for (guint i = 0; i < plan->units->len; i++) {
        const MetaUnit *unit = &g_array_index(plan->units, MetaUnit, i);
        if (may_match(timeline, unit) && !compare_unit(comparison, timeline, &read, unit, error))
            return FALSE;
    }
    meta_changes_close_matches(comparison->changes);
    for (guint i = 0; i < plan->units->len; i++) {
        const MetaUnit *unit = &g_array_index(plan->units, MetaUnit, i);
        if (!may_match(timeline, unit) && may_have_halves(comparison->changes, timeline, unit) &&
            !compare_unit(comparison, timeline, &read, unit, error))
            return FALSE;
    }
    return TRUE;
}
