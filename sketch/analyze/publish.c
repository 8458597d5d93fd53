#include "sketch/analyze/publish.h"

/* The files' bytes, in proportion to the rows that count. The order of the steps is Spark's. */
static gint64 merged_size(const SketchAnalysis *analysis)
{
    gint64 bytes = 0;
    gint64 stored_rows = 0;
    for (const MetaReadPlan *plan = analysis->plan; plan != NULL; plan = plan->other) {
        const GArray *files = plan->files->files;
        for (guint i = 0; i < files->len; i++) {
            bytes = meta_add(bytes, g_array_index(files, MetaDataFile, i).file_size);
            stored_rows = meta_add(stored_rows, g_array_index(files, MetaDataFile, i).row_count);
        }
    }
    if (stored_rows <= 0)
        return 0;
    double size = (double)bytes * (double)sketch_analysis_row_count(analysis) / (double)stored_rows;
    return (gint64)CLAMP(size, 0, 0x1p62);
}

MetaColumnStats sketch_analysis_stats(const SketchAnalysis *analysis, const MetaField *field,
                                      const SketchSummary *total)
{
    MetaColumnStats stats = sketch_summary_stats(total, field);
    stats.zone_guessed = analysis->plan->zone_guessed[field->position];
    return stats;
}

static SketchStoredColumn add_column(MetaDraft *draft, const SketchAnalysis *analysis, const MetaField *field)
{
    g_autoptr(SketchSummary) total = sketch_analysis_total(analysis, field);
    MetaColumnStats stats = sketch_analysis_stats(analysis, field, total);
    meta_draft_add_column(draft, &stats);

    char ndv[META_NUMBER_SIZE];
    *meta_format_real(ndv, sketch_theta_estimate(total->sketch), META_REAL_DOUBLE, META_REAL_JSON) = '\0';
    g_autoptr(GBytes) sketch = meta_theta_serialize(total->sketch);
    SketchFingerprint fingerprint = analysis->fingerprints[field->position];
    meta_draft_add_blob(draft, SKETCH_NDV_BLOB, field->id, fingerprint.sequence,
                        (const char *const[]){"ndv", ndv, NULL}, meta_slice_of_bytes(sketch));
    return (SketchStoredColumn){field->id, fingerprint, meta_hash(meta_slice_of_bytes(sketch))};
}

MetaDraft *sketch_analysis_draft(const SketchAnalysis *analysis, const GPtrArray *fields)
{
    MetaDraft *draft = meta_draft_new(analysis->snapshot, analysis->scope->stored_schema,
                                      sketch_analysis_row_count(analysis), merged_size(analysis));
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(SketchStoredColumn));
    for (guint i = 0; i < fields->len; i++) {
        SketchStoredColumn column = add_column(draft, analysis, fields->pdata[i]);
        g_array_append_val(columns, column);
    }
    g_autoptr(GBytes) state = sketch_state_encode(analysis, columns);
    meta_draft_add_blob(draft, SKETCH_STATE_BLOB, META_ABSENT, META_ABSENT, NULL, meta_slice_of_bytes(state));
    return draft;
}

static gboolean has_same_columns(const SketchState *state, const SketchAnalysis *analysis,
                                 const GPtrArray *fields, gboolean by_sequence)
{
    for (guint i = 0; i < fields->len; i++) {
        const MetaField *field = fields->pdata[i];
        const SketchStoredColumn *column = sketch_state_find_column(state, field->id);
        if (column == NULL || !sketch_fingerprints_match(
                                  column->fingerprint, analysis->fingerprints[field->position], by_sequence))
            return FALSE;
    }
    return state->columns->len == fields->len;
}

/* By file alone, so that the entry still proves itself when its snapshot has expired. */
gboolean sketch_draft_is_stored(const MetaDraft *draft, const SketchAnalysis *analysis,
                                const GPtrArray *fields, const SketchPrevious *previous)
{
    return previous->state != NULL && previous->statistics == previous->candidates.stored &&
           previous->candidates.is_own && !sketch_published_is_newer(&previous->candidates) &&
           meta_draft_agrees(draft, META_FOR_PEOPLE, previous->statistics) &&
           has_same_columns(previous->state, analysis, fields, FALSE);
}

gboolean sketch_draft_is_published(const MetaDraft *draft, MetaAudience audience,
                                   const SketchAnalysis *analysis, const GPtrArray *fields,
                                   const SketchPrevious *previous)
{
    const MetaStatistics *published = previous->candidates.published;
    if (published == NULL || !meta_draft_agrees(draft, audience, published) ||
        !meta_statistics_check(analysis->snapshot->branch, analysis->snapshot->statistics, NULL))
        return FALSE;
    if (audience == META_FOR_STRICT_ENGINES)
        return TRUE;
    g_autoptr(SketchState) state = sketch_statistics_state(published, SKETCH_STATE_WHOLE, NULL);
    return state != NULL && has_same_columns(state, analysis, fields, TRUE);
}
