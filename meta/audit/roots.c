#include "meta/audit/roots.h"

#include "meta/base/name.h"

MetaRoot *meta_root_new(MetaBranch *branch, MetaSeries series, const char *name)
{
    MetaRoot *root = g_new(MetaRoot, 1);
    *root = (MetaRoot){.branch = g_atomic_rc_box_acquire(branch),
                       .series = series,
                       .name = g_strdup(name),
                       .path = name != NULL ? meta_branch_path(branch, series, name)
                                            : meta_branch_directory(branch, series),
                       .id = META_ABSENT};
    return root;
}

void meta_root_free(MetaRoot *root)
{
    meta_branch_unref(root->branch);
    g_free(root->name);
    g_free(root->path);
    g_clear_error(&root->failure);
    g_free(root->commit_kind);
    g_free(root->commit_user);
    g_free(root->statistics);
    g_free(root);
}

static void add_unlisted(MetaBranch *branch, MetaSeries series, const GError *failure, GPtrArray *roots)
{
    MetaRoot *unlisted = meta_root_new(branch, series, NULL);
    unlisted->failure = g_error_copy(failure);
    g_ptr_array_add(roots, unlisted);
}

static void add_tags(MetaBranch *branch, const GPtrArray *entries, GPtrArray *roots)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(GPtrArray) names = meta_branch_find_names(branch, META_TAGS, entries, &failure);
    if (names == NULL)
        add_unlisted(branch, META_TAGS, failure, roots);
    for (guint i = 0; names != NULL && i < names->len; i++)
        g_ptr_array_add(roots, meta_root_new(branch, META_TAGS, names->pdata[i]));
}

static void add_numbered(MetaBranch *branch, MetaSeries series, const GPtrArray *entries, GPtrArray *roots)
{
    g_autofree char *prefix = g_strconcat(meta_series_name(series), "-", NULL);
    MetaRoot *newest = NULL;
    for (guint i = 0; i < entries->len; i++) {
        const MetaDirEntry *entry = entries->pdata[i];
        gint64 id = META_ABSENT;
        if (!meta_name_parse_id(entry->name, prefix, &id))
            continue;
        MetaRoot *root = meta_root_new(branch, series, entry->name + strlen(prefix));
        root->id = id;
        g_ptr_array_add(roots, root);
        newest = newest == NULL || id > newest->id ? root : newest;
    }
    if (newest != NULL && series == META_SNAPSHOTS)
        newest->newest = TRUE;
}

static void add_series(MetaBranch *branch, MetaSeries series, const GPtrArray *entries, const GError *failure,
                       GPtrArray *roots)
{
    if (failure != NULL)
        add_unlisted(branch, series, failure, roots);
    else if (series == META_TAGS)
        add_tags(branch, entries, roots);
    else
        add_numbered(branch, series, entries, roots);
}

GPtrArray *meta_roots_list(MetaTable *table, GError **error)
{
    g_autoptr(GPtrArray) roots = g_ptr_array_new_with_free_func((GDestroyNotify)meta_root_free);
    g_autoptr(MetaBranch) trunk = meta_branch_new(table, META_MAIN_BRANCH);
    static const MetaSeries order[] = {META_SNAPSHOTS, META_CHANGELOGS, META_TAGS};
    for (gsize i = 0; i < G_N_ELEMENTS(order); i++) {
        g_autoptr(GError) failure = NULL;
        g_autoptr(GPtrArray) entries = meta_branch_list_series(trunk, order[i], &failure);
        add_series(trunk, order[i], entries, failure, roots);
    }
    g_autoptr(GPtrArray) branches = meta_branches_search(table, error);
    for (guint index = 0; branches != NULL && index < branches->len; index++) {
        const MetaFoundBranch *found = branches->pdata[index];
        for (gsize i = 0; i < G_N_ELEMENTS(order); i++)
            add_series(found->branch, order[i], found->entries[order[i]], found->failures[order[i]], roots);
    }
    return branches != NULL && meta_keep_going(error) ? g_steal_pointer(&roots) : NULL;
}

void meta_root_fill(MetaRoot *root, const MetaSnapshot *snapshot)
{
    root->id = root->id != META_ABSENT ? root->id : snapshot->id;
    root->stated_id = snapshot->id;
    root->schema_id = snapshot->schema_id;
    root->time_millis = snapshot->time_millis;
    root->total_record_count = snapshot->total_record_count;
    root->version = snapshot->stored->hash;
    root->commit_kind = g_strdup(snapshot->commit_kind);
    root->commit_user = g_strdup(snapshot->commit_user);
    root->statistics = g_strdup(snapshot->statistics);
}

MetaSnapshot *meta_root_read(MetaRoot *root)
{
    MetaSnapshot *snapshot = root->failure == NULL ? meta_snapshot_load_named(root->branch, root->series,
                                                                              root->name, &root->failure)
                                                   : NULL;
    if (snapshot != NULL)
        meta_root_fill(root, snapshot);
    return snapshot;
}
