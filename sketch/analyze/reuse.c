#include "sketch/analyze/reuse.h"

/* What has become of a stored group. */
typedef struct {
    const SketchStoredGroup *stored;
    GPtrArray *work;  /* SketchWork *, of the units that have its keys */
    GPtrArray *cells; /* const SketchStoredCell *, those that still hold; NULL if its rows have changed */
} Match;

static void clear_match(gpointer data)
{
    Match *match = data;
    g_ptr_array_unref(match->work);
    g_clear_pointer(&match->cells, g_ptr_array_unref);
}

static GArray *match_keys(const SketchAnalysis *analysis, const SketchState *state, SketchReuse which)
{
    GArray *matches = g_array_sized_new(FALSE, FALSE, sizeof(Match), state->groups->len);
    g_array_set_clear_func(matches, clear_match);
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < state->groups->len; i++) {
        Match match = {&g_array_index(state->groups, SketchStoredGroup, i), g_ptr_array_new(), NULL};
        g_array_append_val(matches, match);
        for (guint key = 0; key < match.stored->keys->len; key++)
            g_hash_table_insert(by_key, &g_array_index(match.stored->keys, guint64, key), match.work);
    }
    for (guint i = 0; i < analysis->work->len; i++) {
        SketchWork *work = &g_array_index(analysis->work, SketchWork, i);
        GPtrArray *found = g_hash_table_lookup(by_key, &(guint64){sketch_unit_key(work->unit)});
        /* A unit that another state has answered for must not count twice. */
        if (found != NULL && (work->known == NULL || (which & SKETCH_REUSE_WANTED) == 0))
            g_ptr_array_add(found, work);
    }
    return matches;
}

static SketchGroup *group_at(const Match *match, guint index)
{
    return ((const SketchWork *)match->work->pdata[index])->group;
}

/* Sets the match's `cells`. Returns a column that has the same rows and a lower watermark, or NULL. */
static const MetaField *compare_fingerprints(const SketchAnalysis *analysis, Match *match,
                                             gboolean by_sequence)
{
    /* A cell cannot be split between groups. */
    if (match->work->len == 0 || group_at(match, 0) != group_at(match, match->work->len - 1))
        return NULL;
    g_autoptr(GPtrArray) units = g_ptr_array_sized_new(match->work->len);
    for (guint i = 0; i < match->work->len; i++)
        g_ptr_array_add(units, (gpointer)((const SketchWork *)match->work->pdata[i])->unit);
    MetaHash rows;
    g_autofree SketchFingerprint *now =
        sketch_fingerprint_units(analysis->fingerprinter, analysis->plan, units, &rows);
    if (!meta_hash_equal(rows, match->stored->rows))
        return NULL;

    match->cells = g_ptr_array_new();
    for (guint i = 0; i < match->stored->cells->len; i++) {
        SketchStoredCell *cell = &g_array_index(match->stored->cells, SketchStoredCell, i);
        const MetaField *field = meta_schema_field_with_id(analysis->plan->schema, cell->field_id);
        if (field == NULL || analysis->plan->skipped[field->position] != NULL)
            continue;
        if (by_sequence && now[field->position].sequence < cell->fingerprint.sequence)
            return field;
        if (sketch_fingerprints_match(now[field->position], cell->fingerprint, by_sequence))
            g_ptr_array_add(match->cells, cell);
    }
    return NULL;
}

static void take_cells(SketchAnalysis *analysis, const Match *match, SketchReuse which)
{
    SketchGroup *group = group_at(match, 0);
    gboolean *known = g_new0(gboolean, sketch_analysis_fields(analysis)->len + 1);
    g_ptr_array_add(analysis->known_arrays, known);
    for (guint i = 0; i < match->cells->len; i++) {
        const SketchStoredCell *stored = match->cells->pdata[i];
        guint position = meta_schema_field_with_id(analysis->plan->schema, stored->field_id)->position;
        if ((which & (analysis->wanted[position] ? SKETCH_REUSE_WANTED : SKETCH_REUSE_OTHERS)) == 0)
            continue;
        sketch_cell_add(&group->cells[position], stored->summary);
        group->cells[position].unit_count += match->work->len;
        known[position] = TRUE;
    }
    if ((which & SKETCH_REUSE_WANTED) == 0)
        return;
    group->row_count = meta_add(group->row_count, match->stored->row_count);
    for (guint i = 0; i < match->work->len; i++)
        ((SketchWork *)match->work->pdata[i])->known = known;
}

const MetaField *sketch_analysis_reuse(SketchAnalysis *analysis, const SketchState *state, SketchReuse which)
{
    g_autoptr(GArray) matches = match_keys(analysis, state, which);
    for (guint i = 0; i < matches->len; i++) {
        const MetaField *undone = compare_fingerprints(analysis, &g_array_index(matches, Match, i),
                                                       (which & SKETCH_REUSE_BY_SEQUENCE) != 0);
        if (undone != NULL)
            return undone;
    }
    for (guint i = 0; i < matches->len; i++)
        if (g_array_index(matches, Match, i).cells != NULL)
            take_cells(analysis, &g_array_index(matches, Match, i), which);
    return NULL;
}
