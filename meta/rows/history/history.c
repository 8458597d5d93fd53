#include "meta/rows/history/history.h"

#include "meta/rows/engines/fold.h"
#include "meta/rows/history/comparison.h"
#include "meta/rows/reader-schema.h"

/* The snapshots and files of so many commits are in memory at once. */
#define MAX_STEPS 10000
/* How often a log starts again because its oldest snapshot expired while it was read. */
#define MAX_RESTARTS 5

typedef struct {
    const MetaCondition *condition;
    MetaRowChangeFunc visit;
    gpointer user;
    const MetaComparison *comparison;
    gboolean must_tell_expiry;
    gboolean has_visited;
} Listener;

static gboolean pass_on(gpointer user, guint step, const MetaValue *before, const MetaValue *after,
                        GError **error)
{
    const Listener *listener = user;
    const MetaComparison *comparison = listener->comparison;
    return listener->visit(
        listener->user,
        &(MetaRowChange){comparison->snapshots->pdata[step], comparison->schema, before, after}, error);
}

static void split_condition(MetaComparison *comparison, MetaRowFilter *filter, const MetaReadRules *rules)
{
    const MetaSchema *schema = comparison->schema;
    if (schema->primary_keys->len == 0) {
        /* A row that has nothing but its values to be known by never changes. */
        *(meta_changes_go_by_row_id(comparison->changes) ? &comparison->wanted : &comparison->required) =
            meta_row_filter_part(filter, schema->fields);
        return;
    }
    comparison->required = meta_row_filter_part(filter, schema->primary_keys);
    comparison->wanted = meta_row_filter_part(
        filter, meta_fold_picks_records(rules) ? schema->fields : schema->partition_keys);
}

static gboolean find_changes(MetaComparison *comparison, MetaRowFilter *filter, GError **error)
{
    MetaReadRules rules;
    meta_read_rules_init(&rules, comparison->schema);
    split_condition(comparison, filter, &rules);
    gboolean needs_plans = rules.data_evolution || rules.merges_postponed || rules.merge_obstacle != NULL;
    meta_read_rules_clear(&rules);
    if (needs_plans) {
        comparison->wanted = meta_row_filter_part(filter, comparison->schema->fields);
        return meta_compare_plans(comparison, error);
    }
    g_autoptr(MetaTimeline) timeline =
        meta_timeline_load(comparison->branch, comparison->snapshots, comparison->schema,
                           comparison->required, comparison->wanted, error);
    return timeline != NULL && meta_compare_timeline(comparison, timeline, error);
}

/* The step's snapshot with the later schema. A rollback that is a commit goes back to an earlier one. */
static const MetaSnapshot *later_side(const GPtrArray *snapshots, guint step)
{
    const MetaSnapshot *before = snapshots->pdata[step - 1];
    const MetaSnapshot *after = snapshots->pdata[step];
    return before != NULL && before->schema_id > after->schema_id ? before : after;
}

static gboolean compare(const GPtrArray *snapshots, MetaSchema *schema, Listener *listener, GError **error)
{
    g_autoptr(MetaRowFilter) filter = meta_row_filter_new(listener->condition, schema, error);
    if (filter == NULL)
        return FALSE;
    MetaBranch *branch = later_side(snapshots, 1)->branch;
    g_autoptr(MetaChanges) changes =
        meta_changes_new(branch->table->config->cache, schema, filter, snapshots->len);
    MetaComparison comparison = {.branch = branch,
                                 .snapshots = snapshots,
                                 .schema = schema,
                                 .has_condition = listener->condition != NULL,
                                 .changes = changes};
    if (!find_changes(&comparison, filter, error))
        return FALSE;
    listener->comparison = &comparison;
    gboolean tells_expiry = listener->must_tell_expiry && !listener->has_visited;
    listener->has_visited = TRUE;
    gboolean ok = (!tells_expiry || pass_on(listener, 0, NULL, NULL, error)) &&
                  meta_changes_visit(changes, pass_on, listener, error);
    listener->comparison = NULL;
    return ok;
}

gboolean meta_row_diff(MetaSnapshot *from, MetaSnapshot *to, MetaRowChangeFunc visit, gpointer user,
                       GError **error)
{
    GPtrArray snapshots = {(gpointer[]){from, to}, 2};
    g_autoptr(MetaSchema) newest = meta_schema_load_latest(to->branch, error);
    g_autoptr(MetaSchema) schema =
        newest != NULL ? meta_reader_schema_at(later_side(&snapshots, 1), newest, error) : NULL;
    return schema != NULL && compare(&snapshots, schema, &(Listener){.visit = visit, .user = user}, error);
}

static void unref_if_any(gpointer snapshot)
{
    if (snapshot != NULL)
        meta_snapshot_unref(snapshot);
}

static gboolean add_snapshot(GPtrArray *snapshots, MetaBranch *branch, gint64 id, GError **error)
{
    MetaSnapshot *snapshot = meta_keep_going(error) ? meta_snapshot_load(branch, id, error) : NULL;
    if (snapshot != NULL)
        g_ptr_array_add(snapshots, snapshot);
    return snapshot != NULL;
}

/* As after an ALTER that only sets an option. */
static gboolean read_alike(const MetaSchema *a, const MetaSchema *b)
{
    if (a == b)
        return TRUE;
    g_autoptr(MetaJson) left = meta_json_parse(meta_slice_of_bytes(a->stored->bytes), NULL);
    g_autoptr(MetaJson) right = meta_json_parse(meta_slice_of_bytes(b->stored->bytes), NULL);
    gboolean alike = left != NULL && right != NULL && meta_json_equal(a->options, b->options);
    static const char *const keys[] = {"fields", "partitionKeys", "primaryKeys"};
    for (gsize i = 0; alike && i < G_N_ELEMENTS(keys); i++)
        alike = meta_json_equal(meta_json_get(left, keys[i]), meta_json_get(right, keys[i]));
    return alike;
}

/* Compares at once as many snapshots as are read alike. */
static gboolean log_from(MetaBranch *branch, gint64 earliest, gint64 latest, Listener *listener,
                         GError **error)
{
    g_autoptr(MetaSchema) newest = meta_schema_load_latest(branch, error);
    g_autoptr(MetaSchema) schema = NULL;
    g_autoptr(GPtrArray) snapshots = g_ptr_array_new_with_free_func(unref_if_any);
    listener->must_tell_expiry = earliest != 1;
    if (earliest == 1)
        g_ptr_array_add(snapshots, NULL);
    for (gint64 count = 0; count <= latest - earliest; count++) {
        if (newest == NULL || !add_snapshot(snapshots, branch, earliest + count, error))
            return FALSE;
        guint step = snapshots->len - 1;
        if (step == 0 ||
            (schema != NULL && step <= MAX_STEPS && later_side(snapshots, step)->schema_id == schema->id))
            continue;
        g_autoptr(MetaSchema) next = meta_reader_schema_at(later_side(snapshots, step), newest, error);
        if (next == NULL)
            return FALSE;
        if (schema != NULL && (step > MAX_STEPS || !read_alike(schema, next))) {
            if (!compare(&(GPtrArray){snapshots->pdata, step}, schema, listener, error))
                return FALSE;
            g_ptr_array_remove_range(snapshots, 0, step - 1);
        }
        g_clear_pointer(&schema, meta_schema_unref);
        schema = g_steal_pointer(&next);
    }
    return schema != NULL
               ? compare(snapshots, schema, listener, error)
               : listener->visit(listener->user, &(MetaRowChange){.snapshot = snapshots->pdata[0]}, error);
}

static gboolean check_no_gap(MetaBranch *branch, gint64 before, gint64 after, GError **error)
{
    if (before + 1 == after)
        return TRUE;
    g_autofree char *path = meta_branch_id_path(branch, META_SNAPSHOTS, before + 1);
    meta_damaged(error,
                 "it is missing, so the log would have a gap; diff/rows/%" G_GINT64_FORMAT
                 "..%" G_GINT64_FORMAT ".jsonl has the net change across it",
                 before, after);
    return meta_blame(error, path);
}

/* Moves `*first` past the snapshots that have gone since `ids` were listed. The latest never expires. */
static gboolean pass_expired(MetaBranch *branch, const MetaIds *ids, gsize *first, GError **error)
{
    for (gboolean exists = FALSE; *first + 1 < ids->count; ++*first) {
        if (!meta_branch_has_snapshot(branch, ids->ids[*first], &exists, error))
            return FALSE;
        if (exists)
            break;
    }
    return TRUE;
}

gboolean meta_row_log(MetaBranch *branch, const MetaCondition *condition, MetaRowChangeFunc visit,
                      gpointer user, GError **error)
{
    g_autoptr(MetaIds) ids = meta_branch_ids(branch, META_SNAPSHOTS, error);
    gsize first = 0;
    if (ids == NULL || ids->count == 0 || !pass_expired(branch, ids, &first, error))
        return ids != NULL && ids->count == 0;
    for (gsize i = first + 1; i < ids->count; i++)
        if (!check_no_gap(branch, ids->ids[i - 1], ids->ids[i], error))
            return FALSE;
    Listener listener = {.condition = condition, .visit = visit, .user = user};
    for (int restarts = 0;; restarts++) {
        g_autoptr(GError) failure = NULL;
        gsize tried = first;
        if (log_from(branch, ids->ids[first], ids->ids[ids->count - 1], &listener, &failure))
            return TRUE;
        if (!meta_error_is_missing(failure) || listener.has_visited || restarts == MAX_RESTARTS ||
            !pass_expired(branch, ids, &first, NULL) || first == tried)
            return meta_pass_on(&failure, error);
    }
}
