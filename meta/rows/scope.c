#include "meta/rows/scope.h"

#include "meta/rows/reader-schema.h"
#include "meta/rows/rules.h"
#include "meta/rows/time-travel.h"
#include "meta/table/rejections.h"
#include "meta/table/rules/review.h"

#define FILE_CREATION_TIME "scan.file-creation-time-millis"
#define CREATION_TIME "scan.creation-time-millis"

static gboolean are_stored_alike(gconstpointer a, gconstpointer b)
{
    return meta_hash_equal(((const MetaSchema *)a)->stored->hash, ((const MetaSchema *)b)->stored->hash);
}

/* Both take the reference, which may be NULL. */
static MetaSnapshot *hold_snapshot(MetaScope *scope, MetaSnapshot *snapshot)
{
    if (snapshot != NULL) {
        g_ptr_array_add(scope->snapshots, snapshot);
        scope->version = meta_hash_extend(scope->version, meta_slice_of_bytes(snapshot->stored->bytes));
    }
    return snapshot;
}

static MetaSchema *hold_schema(MetaScope *scope, MetaSchema *schema)
{
    if (schema == NULL)
        return NULL;
    /* Each counts once, so that a snapshot mostly keeps its version when it is no longer the latest. */
    if (!g_ptr_array_find_with_equal_func(scope->schemas, schema, are_stored_alike, NULL))
        scope->version = meta_hash_extend(scope->version, meta_slice_of_bytes(schema->stored->bytes));
    g_ptr_array_add(scope->schemas, schema);
    return schema;
}

static gboolean has_option(const MetaSchema *schema, const char *key)
{
    return meta_schema_option(schema, key, NULL) != NULL;
}

static const char *mode_key_of(const MetaSchema *schema)
{
    return has_option(schema, "scan.mode") ? "scan.mode" : "log.scan";
}

static void note_redirection(MetaScope *scope, const MetaSchema *schema, const char *key)
{
    if (scope->redirection == NULL)
        scope->redirection = g_strconcat(key, "=", meta_schema_option(schema, key, ""), NULL);
}

static gboolean refuse_option(const MetaSchema *schema, const char *key, const char *effect, GError **error)
{
    return meta_fail(error, ENOTSUP, "with the table option %s=%s, a batch read %s", key,
                     meta_schema_option(schema, key, ""), effect);
}

static gboolean limit_creation_time(MetaScope *scope, MetaScan *scan, const char *key, GError **error)
{
    note_redirection(scope, scan->schema, key);
    scan->has_creation_time = TRUE;
    return meta_travel_number(scan->schema, key, &scan->created_since, error);
}

static gboolean start_at_creation_time(MetaScope *scope, MetaScan *scan, GError **error)
{
    MetaSnapshot *first = NULL;
    if (!limit_creation_time(scope, scan, CREATION_TIME, error) ||
        !meta_travel_past_time(scan->snapshot->branch, scan->created_since, &first, error))
        return FALSE;
    scan->has_creation_time = first == NULL;
    scan->snapshot = first != NULL ? hold_snapshot(scope, first) : scan->snapshot;
    return TRUE;
}

static gboolean start_at_compaction(MetaScope *scope, MetaScan *scan, GError **error)
{
    MetaSnapshot *compaction = NULL;
    note_redirection(scope, scan->schema, mode_key_of(scan->schema));
    if (!meta_travel_to_compaction(scan->snapshot, scan->schema, &compaction, error))
        return FALSE;
    scan->snapshot = compaction != NULL ? hold_snapshot(scope, compaction) : scan->snapshot;
    return TRUE;
}

/* As in Java's startupMode(), a creation time stands for its mode unless an option names a snapshot. */
static char *mode_of(const MetaSchema *schema)
{
    g_autofree char *mode =
        g_strstrip(g_ascii_strdown(meta_schema_option(schema, mode_key_of(schema), "default"), -1));
    gboolean is_open = g_str_equal(mode, "default") && meta_travel_option(schema) == NULL;
    if (is_open && has_option(schema, FILE_CREATION_TIME))
        return g_strdup("from-file-creation-time");
    if (is_open && has_option(schema, CREATION_TIME))
        return g_strdup("from-creation-timestamp");
    return g_steal_pointer(&mode);
}

/* An option that asks for something else than a plain read: a mode, or changes. NULL if there is none. */
static const char *special_option(const MetaSchema *schema, const char *mode)
{
    static const char *const plain[] = {"default", "latest", "latest-full", "full", NULL};
    static const char *const incremental[] = {"incremental-between", "incremental-between-timestamp",
                                              "incremental-to-auto-tag"};
    const char *key = g_strv_contains(plain, mode) ? NULL : mode_key_of(schema);
    for (gsize i = 0; i < G_N_ELEMENTS(incremental); i++)
        key = has_option(schema, incremental[i]) ? incremental[i] : key;
    return key;
}

/* Follows scan.mode. `named` is the snapshot that time travel found, or NULL. */
static gboolean apply_mode(MetaScope *scope, MetaScan *scan, const MetaSnapshot *named, GError **error)
{
    static const char *const travelling[] = {"default", "from-snapshot", "from-snapshot-full",
                                             "from-timestamp", NULL};
    const MetaSchema *schema = scan->schema;
    g_autofree char *mode = mode_of(schema);
    if (meta_schema_option_is(schema, "stream-scan-mode", "file-monitor"))
        return TRUE;
    if (named != NULL && g_strv_contains(travelling, mode)) {
        scan->snapshot = named;
        return TRUE;
    }
    if (g_str_equal(mode, "from-file-creation-time"))
        return limit_creation_time(scope, scan, FILE_CREATION_TIME, error);
    if (g_str_equal(mode, "from-creation-timestamp"))
        return start_at_creation_time(scope, scan, error);
    if (g_str_equal(mode, "compacted-full"))
        return start_at_compaction(scope, scan, error);
    const char *culprit = special_option(schema, mode);
    return culprit == NULL ||
           refuse_option(schema, culprit, "returns changes and not rows; give that option to the job", error);
}

static gboolean apply_bucket(MetaScope *scope, MetaScan *scan, GError **error)
{
    scan->has_bucket = has_option(scan->schema, "scan.bucket") && !meta_schema_merges_postponed(scan->schema);
    if (scan->has_bucket)
        note_redirection(scope, scan->schema, "scan.bucket");
    return !scan->has_bucket || meta_travel_number(scan->schema, "scan.bucket", &scan->bucket, error);
}

/* The scope holds `newest` already. */
static gboolean scan_latest(MetaScope *scope, MetaScan *scan, const MetaSnapshot *tip, MetaSchema *newest,
                            GError **error)
{
    *scan = (MetaScan){.snapshot = tip, .schema = newest};
    const char *key = meta_travel_option(newest);
    MetaSnapshot *named = NULL;
    if (key != NULL) {
        note_redirection(scope, newest, key);
        named = hold_snapshot(scope, meta_travel(tip->branch, newest, error));
        scan->schema = named != NULL ? hold_schema(scope, meta_reader_schema_at(named, newest, error)) : NULL;
        if (scan->schema == NULL)
            return FALSE;
    }
    /* The newest options choose the snapshot and the bucket, even if they do not fit the older columns. */
    MetaSchema *columns = g_steal_pointer(&scan->schema);
    scan->schema = newest;
    gboolean applied = apply_mode(scope, scan, named, error) && apply_bucket(scope, scan, error);
    scan->schema = columns;
    return applied;
}

static gboolean scan_at(MetaScope *scope, MetaScan *scan, const MetaSnapshot *snapshot, GError **error)
{
    /* A snapshot stays readable when the newest schema is damaged. */
    g_autoptr(GError) failure = NULL;
    MetaSchema *newest = hold_schema(scope, meta_reader_schema_latest(snapshot->branch, &failure));
    if (!meta_forgive_loss(failure, error))
        return FALSE;
    *scan = (MetaScan){.snapshot = snapshot,
                       .schema = hold_schema(scope, meta_reader_schema_at(snapshot, newest, error))};
    return scan->schema != NULL && apply_bucket(scope, scan, error);
}

/* Sets `*other` to the branch that shares in a read under `schema`, if any, and `*key` to its option. */
static gboolean open_other_branch(MetaBranch *branch, const MetaSchema *schema, const char **key,
                                  MetaBranch **other, GError **error)
{
    if (meta_schema_flag(schema, "chain-table.enabled", FALSE)) {
        const char *snapshots = meta_schema_option(schema, "scan.fallback-snapshot-branch", NULL);
        const char *deltas = meta_schema_option(schema, "scan.fallback-delta-branch", NULL);
        return snapshots == NULL || deltas == NULL || g_ascii_strcasecmp(snapshots, branch->name) == 0 ||
               g_ascii_strcasecmp(deltas, branch->name) == 0 ||
               refuse_option(schema, "chain-table.enabled",
                             "merges partitions of two other branches; read those under branches/", error);
    }
    *key = meta_schema_branch_option(schema, "scan.fallback-branch") != NULL ? "scan.fallback-branch"
                                                                             : "scan.primary-branch";
    const char *name = meta_schema_branch_option(schema, *key);
    /* Spark and Flink merge postponed files through a scan of their own, which knows one branch. */
    if (name == NULL || g_str_equal(name, branch->name) || meta_schema_merges_postponed(schema))
        return TRUE;
    g_autoptr(GError) failure = NULL;
    *other = meta_branch_open(branch->table, name, &failure);
    return meta_forgive_missing(failure, error);
}

/* Java takes the tag of the same name; for a snapshot, the last of that time, or else number 1. */
static gboolean find_counterpart(const MetaSnapshot *snapshot, MetaBranch *other, MetaSnapshot **found,
                                 GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (snapshot->series == META_TAGS) {
        g_autofree char *prefix = meta_branch_path(snapshot->branch, META_TAGS, "");
        *found = meta_snapshot_load_named(other, META_TAGS, snapshot->path + strlen(prefix), &failure);
    }
    if (!meta_forgive_missing(failure, error) ||
        (*found == NULL && !meta_travel_to_time(other, snapshot->time_millis, found, error)))
        return FALSE;
    g_clear_error(&failure);
    if (*found == NULL)
        *found = meta_snapshot_load(other, 1, &failure);
    return meta_forgive_missing(failure, error);
}

static gboolean scan_other(MetaScope *scope, MetaBranch *other, const MetaSnapshot *named, GError **error)
{
    MetaSnapshot *snapshot = NULL;
    if (!(named != NULL ? find_counterpart(named, other, &snapshot, error)
                        : meta_snapshot_load_latest(other, &snapshot, error)))
        return FALSE;
    if (hold_snapshot(scope, snapshot) == NULL)
        return TRUE;
    MetaScan *scan = &scope->scans[scope->scan_count++];
    if (named != NULL)
        return scan_at(scope, scan, snapshot, error);
    MetaSchema *newest = hold_schema(scope, meta_reader_schema_latest(other, error));
    return newest != NULL && meta_rejections_check(other, newest, error) &&
           scan_latest(scope, scan, snapshot, newest, error);
}

/* `options` has the newest options that count. `named` is NULL unless the read names a snapshot. */
static gboolean add_other(MetaScope *scope, const MetaSchema *options, const MetaSnapshot *named,
                          GError **error)
{
    MetaScan *own = &scope->scans[0];
    MetaScan *scan = &scope->scans[1];
    const char *key = NULL;
    g_autoptr(MetaBranch) other = NULL;
    if (!open_other_branch(own->snapshot->branch, options, &key, &other, error))
        return FALSE;
    if (other == NULL)
        return TRUE;
    note_redirection(scope, options, key);
    if (!scan_other(scope, other, named, error)) {
        g_prefix_error(error, "%s=%s: ", key, other->name);
        return FALSE;
    }
    if (scope->scan_count == 1)
        return TRUE;
    const MetaField *retyped = meta_find_retyped(own->schema, scan->schema);
    if (retyped != NULL)
        return meta_fail(error, ENOTSUP,
                         "%s names the branch %s, whose row type differs at the column \"%s\"", key,
                         other->name, retyped->name);
    scan->on_behalf_of = own->schema;
    if (g_str_equal(key, "scan.fallback-branch"))
        scan->preferred = own;
    else
        own->preferred = scan;
    return TRUE;
}

static MetaScope *scope_new(MetaSnapshot *snapshot)
{
    MetaScope *scope = g_new(MetaScope, 1);
    *scope = (MetaScope){.scan_count = 1,
                         .snapshots = g_ptr_array_new_with_free_func((GDestroyNotify)meta_snapshot_unref),
                         .schemas = g_ptr_array_new_with_free_func((GDestroyNotify)meta_schema_unref)};
    hold_snapshot(scope, g_atomic_rc_box_acquire(snapshot));
    return scope;
}

gboolean meta_scope_may_leave_tip(MetaBranch *branch, gboolean *leaves, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(MetaSchema) newest = meta_reader_schema_latest(branch, &failure);
    *leaves = FALSE;
    if (newest == NULL)
        return meta_forgive_loss(failure, error);
    g_autofree char *mode = mode_of(newest);
    *leaves = meta_travel_option(newest) != NULL || special_option(newest, mode) != NULL;
    return TRUE;
}

MetaScope *meta_scope_latest(MetaSnapshot *tip, GError **error)
{
    g_autoptr(MetaScope) scope = scope_new(tip);
    MetaSchema *own = scope->stored_schema = hold_schema(scope, meta_schema_load_latest(tip->branch, error));
    MetaSchema *newest =
        own != NULL ? hold_schema(scope, meta_reader_schema_latest(tip->branch, error)) : NULL;
    if (newest == NULL || !meta_rejections_check(tip->branch, newest, error) ||
        !scan_latest(scope, &scope->scans[0], tip, newest, error) || !add_other(scope, newest, NULL, error))
        return NULL;
    scope->schema = scope->scans[0].schema;
    if (scope->scans[0].has_creation_time && meta_schema_merges_postponed(newest)) {
        refuse_option(newest, "postpone.merge-on-read", "cannot go by creation times", error);
        return NULL;
    }
    if (!meta_hash_equal(own->stored->hash, newest->stored->hash)) {
        note_redirection(scope, newest, "branch");
        scope->statistics_obstacle = g_strdup_printf("with the table option branch=%s, the rows were read "
                                                     "under main's schema, which that branch lacks",
                                                     tip->branch->name);
    } else if (meta_travel_option(newest) != NULL) {
        scope->statistics_obstacle = g_strdup_printf(
            "with the table option %s, engines take the statistics of the snapshot that it names",
            scope->redirection);
    }
    return g_steal_pointer(&scope);
}

MetaScope *meta_scope_at(MetaSnapshot *snapshot, GError **error)
{
    g_autoptr(MetaScope) scope = scope_new(snapshot);
    if (!scan_at(scope, &scope->scans[0], snapshot, error))
        return NULL;
    scope->schema = scope->scans[0].schema;
    return add_other(scope, scope->schema, snapshot, error) ? g_steal_pointer(&scope) : NULL;
}

void meta_scope_free(MetaScope *scope)
{
    g_ptr_array_unref(scope->snapshots);
    g_ptr_array_unref(scope->schemas);
    g_free(scope->redirection);
    g_free(scope->statistics_obstacle);
    g_free(scope);
}

gboolean meta_scope_check_empty(MetaBranch *branch, GError **error)
{
    g_autoptr(MetaSchema) schema = meta_reader_schema_latest(branch, error);
    const char *key = NULL;
    g_autoptr(MetaBranch) other = NULL;
    gint64 id = META_ABSENT;
    if (schema == NULL || !open_other_branch(branch, schema, &key, &other, error) ||
        (other != NULL && !meta_branch_latest_id(other, META_SNAPSHOTS, &id, error)))
        return FALSE;
    return id == META_ABSENT ||
           refuse_option(schema, key,
                         "returns that branch's rows, and this one has no snapshot; use --branch", error);
}

void meta_condition_rebind(MetaCondition *condition, const MetaSchema *schema)
{
    if (condition != NULL && condition->field != NULL)
        condition->field = schema->fields->pdata[condition->field->position];
    for (guint i = 0; condition != NULL && i < condition->operands->len; i++)
        meta_condition_rebind(condition->operands->pdata[i], schema);
}
