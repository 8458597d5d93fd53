#include "sketch/analyze/analyze.h"

#include "meta/commit/loss.h"
#include "meta/commit/statistics.h"
#include "meta/commit/tip.h"
#include "meta/statistics/engines.h"
#include "meta/table/column-hint.h"
#include "meta/table/rejections.h"
#include "sketch/analyze/parts.h"
#include "sketch/analyze/publish.h"
#include "sketch/analyze/result.h"
#include "sketch/analyze/reuse.h"
#include "sketch/store/entry.h"
#include "sketch/store/sweep.h"

#include <malloc.h>

typedef struct {
    const SketchRequest *request;
    MetaSchema *schema; /* that of the rows */
    SketchStore store;
    SketchParts parts;
    SketchResult result;
} Run;

static void run_clear(Run *run)
{
    sketch_result_clear(&run->result);
    sketch_store_clear(&run->store);
    g_clear_pointer(&run->schema, meta_schema_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

/* Spaces around a name count only if the table has such a name. */
static const MetaField *find_field(const MetaSchema *schema, const char *name, GError **error)
{
    g_autofree char *stripped = g_strstrip(g_strdup(name));
    const MetaField *field = meta_schema_field_named(schema, name);
    field = field != NULL ? field : meta_schema_field_named(schema, stripped);
    g_auto(MetaNearest) nearest = {.typed = stripped};
    if (field == NULL)
        meta_error_set(error, EINVAL, "the table has no column \"%s\"%s", stripped,
                       meta_column_hint(&nearest, schema));
    return field;
}

static gboolean check_names(const Run *run, GError **error)
{
    for (const char *const *name = run->request->columns; name != NULL && *name != NULL; name++)
        if (find_field(run->schema, *name, error) == NULL)
            return FALSE;
    return TRUE;
}

static gboolean choose_columns(const Run *run, GError **error)
{
    char *const *skipped = run->result.analysis->plan->skipped;
    const char *const *names = run->request->columns;
    for (guint i = 0; i < run->schema->fields->len; i++)
        run->result.analysis->wanted[i] = names == NULL && skipped[i] == NULL;
    for (; names != NULL && *names != NULL; names++) {
        const MetaField *field = find_field(run->schema, *names, NULL);
        if (skipped[field->position] != NULL)
            return meta_fail(error, EINVAL, "column \"%s\" cannot be analyzed: %s", field->name,
                             skipped[field->position]);
        run->result.analysis->wanted[field->position] = TRUE;
    }
    return TRUE;
}

static gboolean load_snapshot(Run *run, MetaSnapshot **snapshot, GError **error)
{
    const SketchRequest *request = run->request;
    if (request->kind == SKETCH_RUN_ALONE)
        return meta_snapshot_load_latest(request->branch, snapshot, error);
    gint64 id = request->snapshot_id;
    if (request->kind == SKETCH_RUN_MERGE) {
        if (!sketch_parts_find(&run->parts, &run->store, request->branch, id, error))
            return FALSE;
        id = run->parts.snapshot_id;
    }
    *snapshot = meta_snapshot_load(request->branch, id, error);
    return *snapshot != NULL;
}

/* Everything that can be refused is refused here, before any data is read. */
static gboolean prepare(Run *run, GError **error)
{
    const SketchRequest *request = run->request;
    g_autoptr(MetaSnapshot) snapshot = NULL;
    /* In this order, so that no file of the snapshot is of a later schema. */
    if (!sketch_store_open(&run->store, request->branch->table, error) ||
        !meta_loss_check_hint(request->branch, error) || !load_snapshot(run, &snapshot, error))
        return FALSE;
    g_autoptr(MetaSchema) latest = meta_schema_load_latest(request->branch, error);
    if (latest == NULL || !meta_rejections_check(request->branch, latest, error))
        return FALSE;
    if (snapshot == NULL) {
        run->schema = g_steal_pointer(&latest);
        return check_names(run, error) && meta_scope_check_empty(request->branch, error);
    }
    if (sketch_request_commits(request) && !meta_commit_check(request->branch, error)) {
        if (meta_direct_commit_terms(request->branch->table) == NULL && meta_keep_going(NULL))
            g_prefix_error(error, "analyze --no-commit stores the figures without publishing them: ");
        return FALSE;
    }
    run->result.analysis = sketch_analysis_new(snapshot, request->shard, error);
    if (run->result.analysis == NULL)
        return FALSE;
    run->schema = g_atomic_rc_box_acquire(run->result.analysis->plan->schema);
    if (!check_names(run, error))
        return FALSE;
    if (run->result.analysis->plan->refusal != NULL)
        return meta_fail_as(run->result.analysis->plan->refusal, error);
    return request->kind == SKETCH_RUN_MERGE ? sketch_parts_merge(&run->parts, run->result.analysis, error)
                                             : choose_columns(run, error);
}

static gboolean wants_all(const SketchAnalysis *analysis)
{
    for (guint i = 0; i < sketch_analysis_fields(analysis)->len; i++)
        if (!analysis->wanted[i] && analysis->plan->skipped[i] == NULL)
            return FALSE;
    return TRUE;
}

static gboolean is_incremental(const SketchRequest *request)
{
    return request->kind == SKETCH_RUN_ALONE && !request->full;
}

/* Columns that were not asked for keep their statistics for as long as those hold, even under --full. */
static gboolean reuse_previous(Run *run, GError **error)
{
    SketchPrevious *previous = &run->result.previous;
    SketchReuse which = SKETCH_REUSE_OTHERS | (is_incremental(run->request) ? SKETCH_REUSE_WANTED : 0);
    if (run->request->kind == SKETCH_RUN_SHARD ||
        (which == SKETCH_REUSE_OTHERS && wants_all(run->result.analysis)))
        return TRUE;
    if (!sketch_previous_load(previous, run->result.analysis->snapshot, run->schema, error))
        return FALSE;
    if (previous->state == NULL)
        return TRUE;
    which |= previous->shares_history && run->result.analysis->scope->redirection == NULL
                 ? SKETCH_REUSE_BY_SEQUENCE
                 : 0;
    const MetaField *undone = sketch_analysis_reuse(run->result.analysis, previous->state, which);
    g_array_set_size(previous->state->groups, 0); /* frees the sketches before the scan makes more */
    if (undone != NULL) {
        g_clear_pointer(&previous->state, sketch_state_free);
        previous->restart_reason =
            g_strdup_printf("a rollback has lowered the sequence number of column \"%s\"", undone->name);
    }
    return TRUE;
}

static gboolean read_rows(Run *run, GError **error)
{
    SketchAnalysis *analysis = run->result.analysis;
    return (run->request->dry_run || !sketch_analysis_needs_scan(analysis) ||
            sketch_store_check_writable(&run->store, analysis->snapshot, error)) &&
           sketch_analysis_scan(analysis, run->request->progress, &run->result.reading, error);
}

static void list_columns(SketchResult *result)
{
    const SketchAnalysis *analysis = result->analysis;
    for (guint i = 0; i < sketch_analysis_fields(analysis)->len; i++) {
        MetaField *field = sketch_analysis_fields(analysis)->pdata[i];
        if (analysis->wanted[i] ||
            (analysis->plan->skipped[i] == NULL && sketch_previous_lists(&result->previous, field) &&
             sketch_analysis_has(analysis, field)))
            g_ptr_array_add(result->listed, field);
    }
}

static gboolean store_draft(Run *run, const MetaDraft *draft, GError **error)
{
    if (!meta_tip_check_descends(run->request->branch, draft->analyzed, error) ||
        !sketch_entry_write(&run->store, draft, error))
        return FALSE;
    /* The run has succeeded: what it cannot sweep, a later one or cleanup will. */
    g_auto(MetaCleanup) swept = meta_cleanup_new();
    sketch_store_sweep(&run->store, run->request->branch->table, (SketchSweep){.age = G_TIME_SPAN_DAY},
                       &swept, NULL);
    return TRUE;
}

/* What is committed is stored too, since Paimon's orphan cleaning deletes sidecars in statistics/. */
static gboolean store_and_commit(Run *run, GError **error)
{
    SketchResult *result = &run->result;
    const SketchAnalysis *analysis = result->analysis;
    /* What the scan has freed lies in its threads' arenas, where the sidecar's buffers cannot use it. */
    malloc_trim(0);
    g_autoptr(MetaDraft) draft = sketch_analysis_draft(analysis, result->listed);
    gboolean may_skip = is_incremental(run->request) && result->reading.fields->len == 0;
    gboolean commits = sketch_request_commits(run->request) && analysis->scope->statistics_obstacle == NULL;
    /* The commit looks again, at the snapshot that is the latest by then, and reports what fails here. */
    if (commits && meta_engines_audience(analysis->snapshot, run->schema, &result->audience, NULL) &&
        may_skip)
        commits =
            !sketch_draft_is_published(draft, result->audience, analysis, result->listed, &result->previous);
    gboolean stores =
        commits || !may_skip || !sketch_draft_is_stored(draft, analysis, result->listed, &result->previous);
    return (!stores || store_draft(run, draft, error)) &&
           (!commits || meta_commit_statistics(draft, &result->committed_id, error));
}

static gboolean write_out(Run *run, GError **error)
{
    const SketchRequest *request = run->request;
    if (request->dry_run)
        return TRUE;
    if (request->kind == SKETCH_RUN_SHARD) {
        run->result.part = sketch_part_write(&run->store, run->result.analysis, request->shard, error);
        return run->result.part != NULL;
    }
    if (!store_and_commit(run, error))
        return FALSE;
    if (request->kind == SKETCH_RUN_MERGE)
        sketch_parts_delete(&run->parts);
    return TRUE;
}

gboolean sketch_analyze(const SketchRequest *request, GString *result, GError **error)
{
    g_auto(Run) run = {.request = request,
                       .result = {.listed = g_ptr_array_new(), .committed_id = META_ABSENT}};
    if (!prepare(&run, error))
        return FALSE;
    if (run.result.analysis != NULL) {
        if (!reuse_previous(&run, error) || !read_rows(&run, error))
            return FALSE;
        list_columns(&run.result);
        if (!write_out(&run, error))
            return FALSE;
    }
    sketch_out_result(result, request, &run.result);
    return TRUE;
}
