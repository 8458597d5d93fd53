/*
 * A repair is planned in rounds. Each checks the draft, and tries the remedies that put files back until one
 * of them has an effect, since a file that is back can reveal more faults. The table then does without what
 * is still lost: each branch's latest snapshot gets a commit, and what is beyond help is set aside.
 */
#include "meta/repair/repair.h"

#include "meta/repair/mender.h"

static gboolean (*const restorers[])(MetaMender *mender, GError **error) = {
    meta_mend_from_copies, meta_mend_snapshots,  meta_mend_lists,    meta_mend_manifests,
    meta_mend_indexes,     meta_mend_statistics, meta_mend_lost_ends};

static void index_lost_files(MetaMender *mender)
{
    g_autoptr(GHashTable) lost = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < mender->findings->len; i++)
        if (meta_finding_is_loss(mender->findings->pdata[i]))
            g_hash_table_add(lost, ((MetaFinding *)mender->findings->pdata[i])->path);
    for (guint i = 0; i < meta_packed_map_count(&mender->walk->files); i++) {
        MetaWalkFile *named = meta_packed_map_at(&mender->walk->files, MetaWalkFile, i);
        const char *path = meta_named_file_location(&named->file);
        if (g_hash_table_contains(lost, path))
            g_hash_table_insert(mender->named, (gpointer)path, named);
    }
}

static gboolean check_draft(MetaMender *mender, const MetaRepairOptions *wanted, GError **error)
{
    MetaPlan *plan = mender->plan;
    g_autoptr(MetaBranch) trunk = meta_branch_new(plan->draft, META_MAIN_BRANCH);
    const MetaCheckOptions options = {.branch = trunk,
                                      .snapshot_id = META_ABSENT,
                                      .reads_data = wanted->reads_data,
                                      .progress = wanted->progress,
                                      .has_waited = mender->walk != NULL};
    g_hash_table_remove_all(mender->named);
    g_clear_pointer(&mender->unheld, g_ptr_array_unref);
    meta_report_clear(&plan->report);
    if (!meta_check_run(&plan->report, &options, error))
        return FALSE;
    mender->walk = plan->report.walk;
    mender->findings = plan->report.findings;
    index_lost_files(mender);
    return TRUE;
}

static gboolean put_files_back(MetaMender *mender, const MetaRepairOptions *options, GError **error)
{
    guint before = 0;
    do {
        do {
            if (!check_draft(mender, options, error))
                return FALSE;
        } while (options->reads_data && meta_mender_reject_copies(mender));
        before = mender->plan->steps->len;
        for (gsize i = 0; i < G_N_ELEMENTS(restorers) && before == mender->plan->steps->len; i++)
            if (!restorers[i](mender, error))
                return FALSE;
    } while (before != mender->plan->steps->len);
    return TRUE;
}

static gboolean do_without(MetaMender *mender, GError **error)
{
    for (guint i = 0; i < mender->walk->branches->len; i++)
        if (!meta_mend_latest(mender, meta_walk_branch(mender->walk, i), error))
            return FALSE;
    g_autoptr(GPtrArray) branches = meta_branches_list(mender->walk->table, error);
    for (guint i = 0; branches != NULL && i < branches->len; i++)
        if (!meta_mend_history(mender, branches->pdata[i], error))
            return FALSE;
    return branches != NULL && meta_walk_keep_going(mender->walk, error);
}

static void sort_remaining(MetaMender *mender)
{
    MetaPlan *plan = mender->plan;
    for (guint i = 0; i < mender->findings->len; i++) {
        MetaFinding *finding = mender->findings->pdata[i];
        gboolean is_current = meta_set_is_empty(finding->roots);
        gboolean stays = is_current;
        if (finding->severity != META_PROBLEM || g_hash_table_contains(mender->settled, finding))
            continue;
        META_SET_FOREACH (index, finding->roots) {
            const MetaRoot *root = meta_walk_root(mender->walk, index);
            const MetaEdit *edit = meta_overlay_find(plan->overlay, root->path);
            stays |= edit == NULL || !meta_edit_removes(edit);
            is_current |= root->newest && !g_hash_table_contains(mender->bypassed, finding);
        }
        char *message = meta_mender_explain(mender, finding);
        g_free(finding->message);
        finding->message = message;
        if (stays)
            g_ptr_array_add(is_current ? plan->unmended : plan->history, finding);
    }
}

static GPtrArray *open_sources(const MetaTable *table, const char *const *locations, GError **error)
{
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func((GDestroyNotify)meta_table_unref);
    for (; locations != NULL && *locations != NULL; locations++) {
        MetaTable *source = meta_table_new(table->config, *locations, error);
        if (source != NULL)
            g_ptr_array_add(sources, source);
        if (source == NULL || !meta_table_recognize(source, error)) {
            g_prefix_error(error, "--from: ");
            return NULL;
        }
    }
    return g_steal_pointer(&sources);
}

MetaPlan *meta_plan_repair(MetaTable *table, const MetaRepairOptions *options, GError **error)
{
    g_autoptr(GPtrArray) sources = open_sources(table, options->sources, error);
    g_autoptr(MetaPlan) plan = meta_plan_new(table);
    g_autoptr(GHashTable) obstacles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) settled = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) bypassed = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) accepted = g_hash_table_new_similar(obstacles);
    MetaMender mender = {plan, sources, obstacles, settled, bypassed, accepted, .named = named};
    gboolean ok = sources != NULL && put_files_back(&mender, options, error) && do_without(&mender, error) &&
                  meta_plan_seal(plan, error);
    g_clear_pointer(&mender.unheld, g_ptr_array_unref);
    if (!ok)
        return NULL;
    sort_remaining(&mender);
    return g_steal_pointer(&plan);
}
