/* Giving up a newest snapshot or schema that is lost, and damaged files that are worse than none. */
#include "meta/base/name.h"
#include "meta/repair/unlisted.h"

/* Without any trace of a commit there are no rows to give up. */
static gboolean weigh_loss(MetaMender *mender, MetaBranch *branch, MetaStep *step, GError **error)
{
    g_autoptr(MetaSchema) schema = meta_schema_load_any(branch);
    g_autoptr(GPtrArray) traces = meta_unlisted_files(mender, "", error);
    if (traces == NULL)
        return FALSE;
    gboolean has_traces =
        traces->len > 0 || schema == NULL || meta_unheld_has_data_file(mender->unheld, schema);
    MetaLoss *loss = has_traces ? meta_step_lose(step, META_ABSENT) : NULL;
    return loss == NULL || schema == NULL || meta_mender_name_unreferenced(mender, schema, loss, error);
}

/* Goes back to the last snapshot that can be read. With none, the branch is left as it is. */
static gboolean give_up_newest(MetaMender *mender, const MetaFinding *finding, MetaBranch *branch,
                               GError **error)
{
    const MetaWalk *walk = mender->walk;
    const MetaWalkBranch *walked = meta_walk_find_branch(walk, branch->name);
    guint32 kept = walked != NULL ? meta_set_last(meta_set_minus(walk->pool, walked->snapshots, walk->unread))
                                  : META_NO_ROOT;
    g_autofree char *hint = meta_path_beside(finding->path, meta_slice_of_string("LATEST"));
    if (kept == META_NO_ROOT || meta_overlay_find(mender->plan->overlay, hint) != NULL)
        return TRUE;
    MetaRootSet later =
        meta_set_and(walk->pool, walked->snapshots, meta_set_of_run(kept + 1, walk->roots->len + 1));
    META_SET_FOREACH (index, later)
        if (!meta_forgive_loss(meta_walk_root(walk, index)->failure, NULL))
            return TRUE;
    gint64 id = meta_walk_root(walk, kept)->id;
    g_autofree char *cause = meta_mender_explain(mender, finding);
    meta_plan_put_hint(mender->plan, branch, hint, id);
    MetaStep *step = meta_plan_step(mender->plan, meta_set_is_empty(later) ? "rewrite-hint" : "set-aside",
                                    meta_set_is_empty(later) ? hint : finding->path,
                                    "%s; snapshot " ID " becomes the latest", cause, id);
    META_SET_FOREACH (index, later) {
        const char *path = meta_walk_root(walk, index)->path;
        meta_plan_expect(mender->plan, branch, path);
        meta_overlay_remove(mender->plan->overlay, path);
    }
    return weigh_loss(mender, branch, step, error);
}

static MetaStep *set_aside(MetaMender *mender, const MetaFinding *finding, const char *effect)
{
    meta_overlay_remove(mender->plan->overlay, finding->path);
    return meta_plan_step(mender->plan, "set-aside", finding->path, "%s; %s", finding->message, effect);
}

static gboolean mend_end(MetaMender *mender, const MetaFinding *finding, GError **error)
{
    gint64 id = 0;
    guint32 last = meta_set_last(finding->roots);
    const MetaWalkFile *named = g_hash_table_lookup(mender->named, finding->path);
    g_autoptr(MetaBranch) branch = meta_snapshot_path_parse(mender->walk->table, finding->path, &id);
    gboolean is_spoilt = meta_finding_is_loss(finding) && !meta_finding_is(finding, "missing") &&
                         !meta_finding_is(finding, "sidecar-gone");
    if (branch != NULL && meta_finding_is(finding, "uncommitted-snapshot")) {
        meta_plan_expect(mender->plan, branch, finding->path);
        meta_step_lose(
            set_aside(mender, finding, "whoever wrote it must commit its rows again, through the catalog"),
            META_ABSENT);
    } else if (branch != NULL && !meta_table_is_served(branch->table) &&
               (meta_finding_is(finding, "lost-snapshot") ||
                (is_spoilt && last != META_NO_ROOT && meta_walk_root(mender->walk, last)->newest))) {
        return give_up_newest(mender, finding, branch, error);
    } else if (is_spoilt && last == META_NO_ROOT &&
               meta_name_parse_id(meta_path_name(finding->path), "schema-", &id) && id > 0) {
        const char *effect = "no snapshot has used it, but its change to the table must be made again";
        meta_step_lose(set_aside(mender, finding, effect), 0);
    } else if (is_spoilt && named != NULL && named->file.kind == META_FILE_INDEX_MANIFEST) {
        set_aside(mender, finding, "Java's expiry passes over a missing one, and fails on this");
    } else if (is_spoilt && named != NULL &&
               (named->file.kind == META_FILE_SIDECAR || named->file.kind == META_FILE_MANIFEST_EXTRA)) {
        set_aside(mender, finding, "Java does without it");
    }
    return TRUE;
}

gboolean meta_mend_lost_ends(MetaMender *mender, GError **error)
{
    for (guint i = 0; i < mender->findings->len; i++) {
        const MetaFinding *finding = mender->findings->pdata[i];
        if (meta_overlay_find(mender->plan->overlay, finding->path) == NULL &&
            !mend_end(mender, finding, error))
            return FALSE;
    }
    return meta_walk_keep_going(mender->walk, error);
}
