/*
 * Snapshot ids, hints, consumers and the latest schema of each branch. A finding's key leaves out what a
 * running writer changes, so that two looks at the table can be compared.
 */
#include "meta/base/name.h"
#include "meta/check/rules.h"
#include "meta/table/rejections.h"
#include "meta/table/retention.h"

#define HOLDS_BACK "consumer-holds-back"
#define REJECTED "rejected-schema"
#define ID "%" G_GINT64_FORMAT

typedef struct {
    MetaFindings *findings;
    MetaBranch *branch;
    const MetaIds *snapshots;
    const MetaIds *changelogs;
    const MetaSchema *schema; /* the latest, or NULL */
    gint64 earliest;          /* both META_ABSENT without snapshots */
    gint64 latest;
    const char *range; /* in words */
} Look;

gboolean meta_finding_may_be_transient(const MetaFinding *finding)
{
    return !g_str_equal(finding->kind, HOLDS_BACK) && !g_str_equal(finding->kind, REJECTED);
}

static void check_gaps(const Look *look)
{
    for (gsize i = 1; i < look->snapshots->count; i++) {
        gint64 first = look->snapshots->ids[i - 1] + 1;
        gint64 last = look->snapshots->ids[i] - 1;
        if (first > last)
            continue;
        g_autofree char *path = meta_branch_id_path(look->branch, META_SNAPSHOTS, first);
        g_autofree char *lost = first == last
                                    ? g_strdup_printf("snapshot " ID " is", first)
                                    : g_strdup_printf("snapshots " ID " to " ID " are", first, last);
        meta_findings_add(look->findings, &(MetaSubject){META_PROBLEM, "gap", path, META_NO_ROOTS, path},
                          "%s missing; %s", lost, look->range);
    }
}

/* Up to 0.7, Paimon wrote where expiry would end as EARLIEST, which in a young table is 0 or less. */
static gboolean is_old_earliest(const Look *look, const char *path)
{
    g_autoptr(MetaStored) stored = meta_table_read(look->branch->table, path, NULL);
    g_autofree char *text = stored != NULL ? meta_slice_dup(meta_slice_of_bytes(stored->bytes)) : NULL;
    return text != NULL && g_ascii_string_to_signed(text, 10, G_MININT64, 0, NULL, NULL);
}

static gboolean check_hint(const Look *look, const char *hint, gint64 truth, GError **error)
{
    gint64 id = META_ABSENT;
    gint64 mtime = META_ABSENT;
    if (!meta_branch_hint(look->branch, META_SNAPSHOTS, hint, &id, &mtime, error))
        return FALSE;
    /* A new branch has no hints, and Java does without. */
    if (mtime == META_ABSENT || (id == truth && id != META_ABSENT))
        return TRUE;
    g_autofree char *directory = meta_branch_directory(look->branch, META_SNAPSHOTS);
    g_autofree char *path = meta_path_join(directory, hint);
    gboolean is_latest = g_str_equal(hint, "LATEST");
    /* A LATEST beyond the last snapshot is reported as a loss. */
    if (is_latest ? id > MAX(truth, 0) : is_old_earliest(look, path))
        return TRUE;
    g_autofree char *key = g_strdup_printf("%s\n" ID, path, id);
    g_autofree char *state =
        id == META_ABSENT ? g_strdup("is empty or not a number") : g_strdup_printf("says " ID, id);
    meta_findings_add(look->findings, &(MetaSubject){META_WARNING, "stale-hint", path, META_NO_ROOTS, key},
                      "the hint %s, but %s", state, look->range);
    return TRUE;
}

static void check_consumer(const Look *look, const char *name)
{
    g_autofree char *path = meta_branch_path(look->branch, META_CONSUMERS, name);
    g_autoptr(GError) failure = NULL;
    gint64 next = 0;
    if (!meta_consumer_load(look->branch, name, &next, &(gint64){0}, &failure)) {
        if (!meta_error_is_missing(failure))
            meta_findings_add_failure(look->findings, path, "consumer", failure, META_NO_ROOTS, NULL);
        return;
    }
    g_autofree char *key = g_strdup_printf("%s\n" ID, path, next);
    gboolean in_changelogs = look->changelogs->count > 0 && next >= look->changelogs->ids[0];
    if ((next < look->earliest && !in_changelogs) || meta_add(next, -1) > MAX(look->latest, 0)) {
        gboolean expired = next < look->earliest;
        meta_findings_add(look->findings,
                          &(MetaSubject){META_PROBLEM, expired ? "consumer-expired" : "consumer-ahead", path,
                                         META_NO_ROOTS, key},
                          "consumer %s reads snapshot " ID " next, which %s; %s", name, next,
                          expired ? "has expired" : "is beyond the next commit, as after a rollback",
                          look->range);
        return;
    }
    if (look->schema == NULL || look->latest == META_ABSENT ||
        meta_schema_flag(look->schema, "consumer.changelog-only", FALSE))
        return;
    gint64 first = MAX(next, look->earliest);
    gint64 due = meta_retention_count_due(look->branch, look->schema, first, look->latest,
                                          g_get_real_time() / G_TIME_SPAN_MILLISECOND);
    if (due > 0)
        meta_findings_add(look->findings, &(MetaSubject){META_WARNING, HOLDS_BACK, path, META_NO_ROOTS, key},
                          "consumer %s holds back expiry: it pins " ID " snapshots, " ID " to " ID
                          ", of which " ID " would otherwise expire",
                          name, look->latest - first + 1, first, look->latest, due);
}

/* Java cannot open a branch without it, whether or not a snapshot names it. */
static MetaSchema *check_latest_schema(MetaFindings *findings, MetaBranch *branch, const MetaIds *schemas)
{
    gint64 id = schemas->count > 0 ? schemas->ids[schemas->count - 1] : 0;
    g_autofree char *path = meta_branch_id_path(branch, META_SCHEMAS, id);
    g_autoptr(GError) failure = NULL;
    MetaSchema *schema = meta_schema_load(branch, id, &failure);
    if (schema == NULL)
        meta_findings_add_failure(findings, path, "latest schema", failure, META_NO_ROOTS,
                                  "Java cannot open the branch");
    return schema;
}

static gboolean check_rejections(const Look *look, GError **error)
{
    g_autoptr(GPtrArray) rejections = meta_rejections_find(look->branch, look->schema, error);
    g_autofree char *path = meta_branch_id_path(look->branch, META_SCHEMAS, look->schema->id);
    for (guint i = 0; rejections != NULL && i < rejections->len; i++) {
        const MetaRejection *rejection = rejections->pdata[i];
        meta_findings_add(look->findings,
                          &(MetaSubject){rejection->certain ? META_PROBLEM : META_WARNING, REJECTED, path,
                                         META_NO_ROOTS, NULL},
                          "%s", rejection->message);
    }
    return rejections != NULL;
}

static gboolean check_branch(MetaFindings *findings, MetaBranch *branch, GError **error)
{
    g_autoptr(MetaIds) snapshots = meta_branch_ids(branch, META_SNAPSHOTS, error);
    g_autoptr(MetaIds) changelogs =
        snapshots != NULL ? meta_branch_ids(branch, META_CHANGELOGS, error) : NULL;
    g_autoptr(MetaIds) schemas = changelogs != NULL ? meta_branch_ids(branch, META_SCHEMAS, error) : NULL;
    g_autoptr(MetaNames) consumers =
        schemas != NULL ? meta_branch_names(branch, META_CONSUMERS, error) : NULL;
    if (consumers == NULL)
        return FALSE;
    g_autoptr(MetaSchema) schema = check_latest_schema(findings, branch, schemas);
    gint64 earliest = snapshots->count > 0 ? snapshots->ids[0] : META_ABSENT;
    gint64 latest = snapshots->count > 0 ? snapshots->ids[snapshots->count - 1] : META_ABSENT;
    g_autofree char *range = snapshots->count > 0
                                 ? g_strdup_printf("the snapshots run from " ID " to " ID, earliest, latest)
                                 : g_strdup("there is no snapshot");
    const Look look = {findings, branch, snapshots, changelogs, schema, earliest, latest, range};
    check_gaps(&look);
    for (guint i = 0; i < consumers->names->len; i++)
        check_consumer(&look, consumers->names->pdata[i]);
    return check_hint(&look, "EARLIEST", earliest, error) && check_hint(&look, "LATEST", latest, error) &&
           (schema == NULL || check_rejections(&look, error));
}

gboolean meta_check_branches(MetaFindings *findings, GError **error)
{
    meta_cache_expire(findings->walk->config.cache);
    g_autoptr(GPtrArray) branches = meta_branches_list(findings->walk->table, error);
    for (guint i = 0; branches != NULL && i < branches->len; i++) {
        MetaBranch *branch = branches->pdata[i];
        g_autoptr(GError) failure = NULL;
        if (!check_branch(findings, branch, &failure)) {
            const char *path = meta_error_file(failure);
            meta_findings_add_failure(findings, path != NULL ? path : branch->directory, "path", failure,
                                      META_NO_ROOTS, NULL);
        }
    }
    return branches != NULL && meta_keep_going(error);
}
