/* Telling a fault from a commit, a rollback or an expiry that has not finished. */
#include "meta/audit/survey.h"
#include "meta/base/name.h"
#include "meta/check/rules.h"

static gboolean is_absent_from(gpointer key, gpointer value G_GNUC_UNUSED, gpointer table)
{
    return !g_hash_table_contains(table, key);
}

static gboolean may_be_transient(gpointer key G_GNUC_UNUSED, gpointer finding, gpointer user G_GNUC_UNUSED)
{
    return meta_finding_may_be_transient(finding);
}

/* Keeps of `standing` only what every further look at the branches finds again. */
static gboolean wait_for_branches(MetaFindings *standing, gint64 deadline, GError **error)
{
    while (g_hash_table_find(standing->by_key, may_be_transient, NULL) != NULL) {
        gboolean last = g_get_monotonic_time() >= deadline;
        g_auto(MetaFindings) again;
        meta_findings_init(&again);
        again.walk = standing->walk;
        if (!meta_walk_pause(standing->walk, error) || !meta_check_branches(&again, error))
            return FALSE;
        g_hash_table_foreach_remove(standing->by_key, is_absent_from, again.by_key);
        if (last)
            break;
    }
    return TRUE;
}

static gboolean is_expirable(const MetaFinding *finding)
{
    return g_str_equal(finding->kind, META_FOUND_MISSING) &&
           !g_str_has_prefix(meta_path_name(finding->path), "schema-");
}

/* Expiry deletes these, unlike the sidecars of statistics. */
static gboolean is_manifest_sidecar_gone(const MetaFinding *finding)
{
    return g_str_equal(finding->kind, META_FOUND_NO_SIDECAR) &&
           g_str_has_prefix(finding->path, META_MANIFEST_DIRECTORY "/");
}

gboolean meta_check_rule_out_rollback(MetaFindings *findings, GError **error)
{
    MetaWalk *walk = findings->walk;
    MetaRootSet before = META_NO_ROOTS;
    GHashTableIter iter;
    gpointer value = NULL;
    for (g_hash_table_iter_init(&iter, findings->by_key); g_hash_table_iter_next(&iter, NULL, &value);) {
        const MetaFinding *finding = value;
        guint32 previous = g_str_equal(finding->kind, META_FOUND_RETURN)
                               ? meta_walk_previous(walk, meta_set_next(finding->roots, 0))
                               : META_NO_ROOT;
        if (previous != META_NO_ROOT)
            meta_walk_add(walk, before, meta_set_of(previous));
    }
    return meta_walk_excuse_expired(walk, &(GArray){(char *)&before, 1}, 0, error) &&
           (!meta_set_meets(walk->gone, before) ||
            meta_fail(error, EAGAIN, "the table was rolled back while it was checked"));
}

gboolean meta_check_wait_for_writers(MetaFindings *findings, gboolean with_branches, GError **error)
{
    MetaWalk *walk = findings->walk;
    gint64 deadline = g_get_monotonic_time() + meta_walk_patience(walk);
    g_autoptr(GArray) broken = g_array_new(FALSE, FALSE, sizeof(MetaRootSet));
    GHashTableIter iter;
    gpointer key = NULL;
    gpointer value = NULL;
    for (g_hash_table_iter_init(&iter, findings->by_key); g_hash_table_iter_next(&iter, NULL, &value);) {
        const MetaFinding *finding = value;
        /* Expiry only ever makes files go missing; a root that is not yet written looks empty or damaged. */
        if (is_expirable(finding) || is_manifest_sidecar_gone(finding) ||
            meta_set_meets(finding->roots, walk->unread))
            g_array_append_val(broken, finding->roots);
    }
    g_auto(MetaFindings) standing;
    meta_findings_init(&standing);
    standing.walk = walk;
    if ((with_branches && !meta_check_branches(&standing, error)) ||
        !meta_walk_excuse_expired(walk, broken, deadline, error) ||
        !wait_for_branches(&standing, deadline, error))
        return FALSE;
    for (g_hash_table_iter_init(&iter, standing.by_key); g_hash_table_iter_next(&iter, &key, &value);) {
        const MetaFinding *finding = value;
        meta_findings_add(findings,
                          &(MetaSubject){finding->severity, finding->kind, finding->path, META_NO_ROOTS, key},
                          "%s", finding->message);
    }
    return TRUE;
}

void meta_check_diagnose_expiry(MetaFindings *findings, const MetaWalkBranch *branch)
{
    const MetaWalk *walk = findings->walk;
    MetaRootSet snapshots = meta_set_minus(walk->pool, branch->snapshots, walk->gone);
    MetaRootSet lacking = META_NO_ROOTS;
    GHashTableIter iter;
    gpointer value = NULL;
    for (g_hash_table_iter_init(&iter, findings->by_key); g_hash_table_iter_next(&iter, NULL, &value);) {
        const MetaFinding *finding = value;
        if (is_expirable(finding) &&
            meta_set_covers(snapshots, meta_set_minus(walk->pool, finding->roots, walk->gone)) &&
            !meta_set_has(finding->roots, meta_set_last(branch->snapshots)))
            meta_walk_add(walk, lacking, finding->roots);
    }
    guint32 first = meta_set_next(snapshots, 0);
    guint32 end = meta_set_next(meta_set_minus(walk->pool, snapshots, lacking), 0);
    if (first >= end)
        return;
    meta_findings_add(findings,
                      &(MetaSubject){META_WARNING, "half-expired", meta_walk_root(walk, first)->path,
                                     meta_set_and(walk->pool, snapshots, meta_set_of_run(first, end)), NULL},
                      "every snapshot before %" G_GINT64_FORMAT
                      " is incomplete, as when an expiry is cut short or "
                      "still running; expiring them ends that",
                      meta_walk_root(walk, end)->id);
}
