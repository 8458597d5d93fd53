/*
 * Java's rollback lowers LATEST, and then deletes the later snapshots, changelogs and tags. A fast-forward
 * replaces the hints and deletes the later tags. Both leave consumers ahead of the snapshots, a fast-forward
 * leaves changelogs too, and a rollback that is cut short leaves tags. So these show a loss only where the
 * hint, or every snapshot, is gone as well.
 */
#include "meta/audit/losses.h"

#include "meta/audit/survey.h"
#include "meta/table/served.h"

#define ID "%" G_GINT64_FORMAT

/* The highest snapshot id that something says has existed. */
typedef struct {
    gint64 id;
    char *witness;
} Evidence;

static void evidence_clear(Evidence *evidence)
{
    g_free(evidence->witness);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Evidence, evidence_clear)

static void add_evidence(Evidence *evidence, gint64 id, const char *witness, const char *name)
{
    if (id <= evidence->id)
        return;
    g_free(evidence->witness);
    *evidence = (Evidence){id, g_strconcat(witness, name, NULL)};
}

static void consult_hint(Evidence *evidence, MetaBranch *branch, const char *hint)
{
    gint64 id = META_ABSENT;
    if (meta_branch_hint(branch, META_SNAPSHOTS, hint, &id, NULL, NULL))
        add_evidence(evidence, id, "the hint ", hint);
}

/* Tags beyond the snapshots that the walk saw are read again, since a rollback may have deleted them. */
static void consult_tags(Evidence *evidence, const MetaWalk *walk, MetaBranch *branch)
{
    const MetaWalkBranch *walked = meta_walk_find_branch(walk, branch->name);
    guint32 last = walked != NULL ? meta_set_last(walked->snapshots) : META_NO_ROOT;
    META_SET_FOREACH (index, walked != NULL ? walked->roots : META_NO_ROOTS) {
        const MetaRoot *root = meta_walk_root(walk, index);
        if (root->series != META_TAGS || root->failure != NULL ||
            (last != META_NO_ROOT && root->id <= meta_walk_root(walk, last)->id))
            continue;
        g_autoptr(MetaSnapshot) tag = meta_snapshot_load_named(branch, META_TAGS, root->name, NULL);
        if (tag != NULL)
            add_evidence(evidence, tag->id, "the tag ", root->name);
    }
}

static void consult_consumers(Evidence *evidence, MetaBranch *branch)
{
    g_autoptr(MetaNames) consumers = meta_branch_names(branch, META_CONSUMERS, NULL);
    for (guint i = 0; consumers != NULL && i < consumers->names->len; i++) {
        gint64 next = 0;
        if (meta_consumer_load(branch, consumers->names->pdata[i], &next, &(gint64){0}, NULL))
            add_evidence(evidence, meta_add(next, -1), "the consumer ", consumers->names->pdata[i]);
    }
}

typedef struct {
    MetaDirSink sink;
    gboolean found;
} ListSearch;

static void note_list(MetaDirSink *sink, const char *name, const MetaStat *stat G_GNUC_UNUSED)
{
    ((ListSearch *)sink)->found |= g_str_has_prefix(name, "manifest-list-");
}

/* Expiry always leaves a snapshot, so a branch without any must show no trace of a commit. */
static void consult_traces(Evidence *evidence, const MetaWalk *walk, MetaBranch *branch)
{
    consult_hint(evidence, branch, "EARLIEST");
    g_autoptr(MetaIds) changelogs = meta_branch_ids(branch, META_CHANGELOGS, NULL);
    if (changelogs != NULL && changelogs->count > 0)
        add_evidence(evidence, meta_add(changelogs->ids[changelogs->count - 1], 1), "the last changelog", "");
    ListSearch lists = {{note_list}, FALSE};
    if (walk->roots->len == 0 && meta_branch_is_main(branch) &&
        meta_storage_list_each(walk->table->storage, META_MANIFEST_DIRECTORY, META_LIST_NAMES, &lists.sink,
                               NULL) &&
        lists.found)
        add_evidence(evidence, 1,
                     "a manifest list, unless a failed first commit or a dropped branch left it,", "");
}

/* What cannot be read is no evidence, and is reported elsewhere. */
static GError *look_at_branch(const MetaWalk *walk, MetaBranch *branch)
{
    if (meta_table_is_served(branch->table)) {
        g_autoptr(GError) failure = NULL;
        return !meta_served_check_no_stray(branch, &failure) && failure->code == EEXIST
                   ? g_steal_pointer(&failure)
                   : NULL;
    }
    /* The snapshots are listed last, so that a commit in between is among them. */
    g_auto(Evidence) evidence = {0};
    consult_hint(&evidence, branch, "LATEST");
    if (evidence.witness == NULL) {
        consult_consumers(&evidence, branch);
        consult_tags(&evidence, walk, branch);
    }
    g_autoptr(MetaIds) ids = meta_branch_ids(branch, META_SNAPSHOTS, NULL);
    if (ids != NULL && ids->count == 0)
        consult_traces(&evidence, walk, branch);
    if (ids == NULL || evidence.id <= (ids->count > 0 ? ids->ids[ids->count - 1] : 0))
        return NULL;
    GError *loss = NULL;
    meta_damaged(&loss, "%s lost: %s shows that snapshot " ID " was committed",
                 ids->count > 0 ? "the newest snapshot is" : "every snapshot is", evidence.witness,
                 evidence.id);
    g_autofree char *path = meta_branch_id_path(branch, META_SNAPSHOTS, evidence.id);
    meta_blame(&loss, path);
    return loss;
}

static GPtrArray *look(MetaWalk *walk, GError **error)
{
    meta_cache_expire(walk->config.cache);
    g_autoptr(GPtrArray) branches = meta_branches_list(walk->table, error);
    g_autoptr(GPtrArray) losses = g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free);
    for (guint i = 0; branches != NULL && i < branches->len; i++) {
        GError *loss = look_at_branch(walk, branches->pdata[i]);
        if (loss != NULL)
            g_ptr_array_add(losses, loss);
    }
    return branches != NULL && meta_walk_keep_going(walk, error) ? g_steal_pointer(&losses) : NULL;
}

static gboolean is_same_loss(gconstpointer a, gconstpointer b)
{
    return g_str_equal(((const GError *)a)->message, ((const GError *)b)->message);
}

GPtrArray *meta_walk_find_losses(MetaWalk *walk, GError **error)
{
    gint64 deadline = g_get_monotonic_time() + meta_walk_patience(walk);
    g_autoptr(GPtrArray) losses = look(walk, error);
    for (gboolean last = FALSE; losses != NULL && losses->len > 0 && !last;) {
        last = g_get_monotonic_time() >= deadline;
        g_autoptr(GPtrArray) again = meta_walk_pause(walk, error) ? look(walk, error) : NULL;
        if (again == NULL)
            return NULL;
        for (guint i = 0; i < losses->len; i++)
            if (!g_ptr_array_find_with_equal_func(again, losses->pdata[i], is_same_loss, NULL)) {
                meta_fail(error, EAGAIN, "snapshots were replaced while they were read");
                return NULL;
            }
    }
    return g_steal_pointer(&losses);
}

gboolean meta_walk_require_no_gap(const MetaWalk *walk, GError **error)
{
    for (guint i = 0; i < walk->branches->len; i++) {
        MetaBranch *branch = meta_walk_branch(walk, i)->branch;
        g_autoptr(MetaIds) ids = meta_branch_ids(branch, META_SNAPSHOTS, error);
        if (ids == NULL)
            return FALSE;
        for (gsize at = 1; at < ids->count; at++) {
            /* A listing can show a gap during expiry, which by now has taken the snapshot before it too. */
            gint64 before = ids->ids[at - 1];
            gboolean is_filled = ids->ids[at] == before + 1;
            gboolean is_real = FALSE;
            if (!is_filled && (!meta_branch_has_snapshot(branch, before + 1, &is_filled, error) ||
                               (!is_filled && !meta_branch_has_snapshot(branch, before, &is_real, error))))
                return FALSE;
            if (!is_real)
                continue;
            g_autofree char *path = meta_branch_id_path(branch, META_SNAPSHOTS, before + 1);
            meta_damaged(error, "the snapshot is lost, and the ones before and after it are not");
            return meta_blame(error, path);
        }
    }
    return TRUE;
}
