#include "sketch/analyze/staleness.h"

#include "meta/rows/scope.h"
#include "sketch/analyze/previous.h"

typedef struct {
    const MetaSnapshot *snapshot;
    MetaSchema *schema;
    const MetaStatistics *statistics;
    const MetaScope *scope; /* NULL unless options send a read of the latest snapshot elsewhere */
} Question;

/* The ids of the fields that are not stale, in a g_atomic_rc_box. */
typedef struct {
    gsize count;
    gint64 ids[];
} Unchanged;

/* What the columns were when analyzed. */
typedef struct {
    SketchFingerprint *columns; /* by field position; NULL if nothing can say */
    gboolean shares_history;
} Past;

static gboolean recall_from_state(const Question *question, Past *past, GError **error)
{
    g_autoptr(SketchState) state = sketch_statistics_state(question->statistics, SKETCH_STATE_HEAD, error);
    if (state == NULL)
        return FALSE;
    const GPtrArray *fields = question->schema->fields;
    past->columns = g_new0(SketchFingerprint, fields->len);
    for (guint i = 0; i < fields->len; i++) {
        const SketchStoredColumn *column =
            sketch_state_find_column(state, ((const MetaField *)fields->pdata[i])->id);
        if (column != NULL)
            past->columns[i] = column->fingerprint;
    }
    return sketch_shares_history(question->snapshot, question->schema, question->statistics, state->snapshot,
                                 &past->shares_history, error);
}

static SketchFingerprint *fingerprint(const Question *question, const MetaSnapshot *snapshot, GError **error)
{
    const MetaScope *scope = question->scope;
    return scope != NULL
               ? sketch_fingerprint_scans(scope->scans, scope->scan_count, TRUE, error)
               : sketch_fingerprint_scans(&(MetaScan){.snapshot = snapshot, .schema = question->schema}, 1,
                                          FALSE, error);
}

/* For another writer's statistics, while the analyzed snapshot lasts. */
static gboolean recall_from_snapshot(const Question *question, Past *past, GError **error)
{
    MetaBranch *branch = question->snapshot->branch;
    /* After a rollback, only a snapshot that is still in the branch is sure to share its history. */
    g_autoptr(MetaSnapshot) twin = meta_snapshot_load(branch, question->snapshot->id, error);
    g_autoptr(MetaSnapshot) analyzed =
        twin != NULL ? meta_snapshot_load(branch, question->statistics->snapshot_id, error) : NULL;
    if (analyzed == NULL)
        return FALSE;
    MetaHash identity = sketch_snapshot_identity(analyzed);
    if (question->scope != NULL || question->statistics->schema_id != question->schema->id ||
        !meta_hash_equal(sketch_snapshot_identity(twin), sketch_snapshot_identity(question->snapshot)))
        return TRUE;
    past->columns = fingerprint(question, analyzed, error);
    return past->columns != NULL &&
           sketch_shares_history(question->snapshot, question->schema, question->statistics, identity,
                                 &past->shares_history, error);
}

static gpointer load_unchanged(gpointer user, gsize *cost, GError **error)
{
    const Question *question = user;
    const GPtrArray *fields = question->schema->fields;
    Past past = {0};
    gboolean recalled =
        (sketch_state_find_blob(question->statistics) != NULL ? recall_from_state
                                                              : recall_from_snapshot)(question, &past, error);
    g_autofree SketchFingerprint *then = past.columns;
    g_autofree SketchFingerprint *now = NULL;
    if (!recalled || (then != NULL && (now = fingerprint(question, question->snapshot, error)) == NULL))
        return NULL;

    *cost = sizeof(Unchanged) + fields->len * sizeof(gint64);
    Unchanged *unchanged = g_atomic_rc_box_alloc0(*cost);
    for (guint i = 0; then != NULL && i < fields->len; i++) {
        const MetaField *field = fields->pdata[i];
        if (!field->dedicated && sketch_fingerprints_match(now[i], then[i], past.shares_history))
            unchanged->ids[unchanged->count++] = field->id;
    }
    return unchanged;
}

/* The latest snapshot's figures are of what a read returns now, which another branch's commit can change. */
static gboolean load_redirection(MetaSnapshot *snapshot, MetaScope **redirected, GError **error)
{
    gint64 latest = META_ABSENT;
    if (!meta_branch_latest_id(snapshot->branch, META_SNAPSHOTS, &latest, error))
        return FALSE;
    if (snapshot->series != META_SNAPSHOTS || snapshot->id != latest)
        return TRUE;
    g_autoptr(GError) failure = NULL;
    g_autoptr(MetaScope) scope = meta_scope_latest(snapshot, &failure);
    if (scope != NULL && scope->redirection != NULL)
        *redirected = g_steal_pointer(&scope);
    return g_error_matches(failure, META_ERROR, ENOTSUP) || meta_forgive_loss(failure, error);
}

gboolean sketch_column_is_stale(MetaSnapshot *snapshot, MetaSchema *schema, const MetaStatistics *statistics,
                                gint64 field_id, gboolean *stale, GError **error)
{
    static const MetaCacheKind kind = {load_unchanged, g_atomic_rc_box_release};
    g_autoptr(MetaScope) scope = NULL;
    if (!load_redirection(snapshot, &scope, error))
        return FALSE;
    const MetaHash versions[] = {snapshot->stored->hash,
                                 scope != NULL ? scope->version : schema->stored->hash,
                                 statistics->stored->hash};
    g_autofree char *key =
        meta_hash_key(snapshot->path, meta_hash((MetaSlice){(const guint8 *)versions, sizeof versions}));
    g_autoptr(GError) failure = NULL;
    Unchanged *unchanged = meta_table_cached(
        snapshot->branch->table, &kind, key, META_FOREVER,
        &(Question){snapshot, scope != NULL ? scope->schema : schema, statistics, scope}, &failure);
    *stale = TRUE;
    if (unchanged == NULL)
        return meta_forgive_loss(failure, error);
    for (gsize i = 0; i < unchanged->count; i++)
        *stale &= unchanged->ids[i] != field_id;
    g_atomic_rc_box_release(unchanged);
    return TRUE;
}
