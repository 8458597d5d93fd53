#include "meta/audit/roots.h"

#include "meta/base/name.h"

#define BRANCH_PREFIX "branch-"
/* The one thing in tag/ that has a tag's prefix and is none. */
#define TAG_SUCCESS_DIRECTORY "tag-success-file"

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

static void add_unlisted(MetaBranch *branch, MetaSeries series, GError *failure, GPtrArray *roots)
{
    MetaRoot *unlisted = meta_root_new(branch, series, NULL);
    unlisted->failure = failure;
    g_ptr_array_add(roots, unlisted);
}

static void list_series(MetaBranch *branch, MetaSeries series, GPtrArray *roots)
{
    g_autofree char *directory = meta_branch_directory(branch, series);
    g_autofree char *prefix = g_strconcat(meta_series_name(series), "-", NULL);
    GError *failure = NULL;
    g_autoptr(GPtrArray) entries =
        meta_storage_list(branch->table->storage, directory, META_LIST_NAMES, &failure);
    if (entries == NULL) {
        add_unlisted(branch, series, failure, roots);
        return;
    }
    MetaRoot *newest = NULL;
    for (guint i = 0; i < entries->len; i++) {
        const MetaDirEntry *entry = entries->pdata[i];
        gint64 id = META_ABSENT;
        if (series == META_TAGS
                ? !g_str_has_prefix(entry->name, prefix) ||
                      (entry->stat.is_directory && g_str_equal(entry->name, TAG_SUCCESS_DIRECTORY))
                : !meta_name_parse_id(entry->name, prefix, &id))
            continue;
        MetaRoot *root = meta_root_new(branch, series, entry->name + strlen(prefix));
        root->id = id;
        g_ptr_array_add(roots, root);
        newest = newest == NULL || id > newest->id ? root : newest;
    }
    if (newest != NULL && series == META_SNAPSHOTS)
        newest->newest = TRUE;
}

static void list_branch(MetaBranch *branch, GPtrArray *roots)
{
    list_series(branch, META_SNAPSHOTS, roots);
    list_series(branch, META_CHANGELOGS, roots);
    list_series(branch, META_TAGS, roots);
}

static gboolean is_series_name(const char *name)
{
    for (MetaSeries series = 0; series <= META_CONSUMERS; series++)
        if (g_str_equal(name, meta_series_name(series)))
            return TRUE;
    return FALSE;
}

/*
 * Java allows a slash in a name, and then puts the branch "fix/keys" in the directory of "fix", whether or
 * not that is a branch too; even "fix/schema" is a name. `unlisted` gets a root for each directory that may
 * hide some.
 */
static void find_branches(MetaTable *table, const char *name, GPtrArray *branches, GPtrArray *unlisted)
{
    g_autoptr(MetaBranch) branch = meta_branch_new(table, name);
    /* A branch "main/x" has a directory that main itself does not. */
    g_autofree char *directory = g_strconcat("branch/" BRANCH_PREFIX, name, NULL);
    g_autoptr(GError) failure = NULL;
    g_autoptr(GPtrArray) entries = meta_storage_list(table->storage, directory, META_LIST_NAMES, &failure);
    guint place = branches->len;
    gboolean has_series = FALSE;
    for (guint i = 0; entries != NULL && i < entries->len; i++) {
        const MetaDirEntry *entry = entries->pdata[i];
        g_autofree char *longer = meta_path_join(name, entry->name);
        has_series |= is_series_name(entry->name);
        if (entry->stat.is_directory)
            find_branches(table, longer, branches, unlisted);
    }
    gboolean is_bare = branches->len == place && strchr(name, '/') == NULL;
    if (!g_str_equal(name, META_MAIN_BRANCH) && (has_series || is_bare || failure != NULL))
        g_ptr_array_insert(branches, (int)place, g_atomic_rc_box_acquire(branch));
    if (failure != NULL && unlisted != NULL)
        add_unlisted(branch, META_SNAPSHOTS, g_steal_pointer(&failure), unlisted);
}

static GPtrArray *list_branches(MetaTable *table, GPtrArray *unlisted, GError **error)
{
    /* Straight from the storage: the cached meta_branch_list() could miss a new branch. */
    g_autoptr(GPtrArray) entries = meta_storage_list(table->storage, "branch", META_LIST_NAMES, error);
    if (entries == NULL)
        return NULL;
    GPtrArray *branches = g_ptr_array_new_with_free_func((GDestroyNotify)meta_branch_unref);
    g_ptr_array_add(branches, meta_branch_new(table, META_MAIN_BRANCH));
    for (guint i = 0; i < entries->len; i++) {
        const char *name = ((const MetaDirEntry *)entries->pdata[i])->name;
        if (g_str_has_prefix(name, BRANCH_PREFIX))
            find_branches(table, name + strlen(BRANCH_PREFIX), branches, unlisted);
    }
    return branches;
}

GPtrArray *meta_branches_list(MetaTable *table, GError **error)
{
    return list_branches(table, NULL, error);
}

GPtrArray *meta_roots_list(MetaTable *table, GError **error)
{
    g_autoptr(GPtrArray) roots = g_ptr_array_new_with_free_func((GDestroyNotify)meta_root_free);
    g_autoptr(MetaBranch) trunk = meta_branch_new(table, META_MAIN_BRANCH);
    list_branch(trunk, roots);
    g_autoptr(GPtrArray) branches = list_branches(table, roots, error);
    if (branches == NULL)
        return NULL;
    for (guint i = 1; i < branches->len; i++)
        list_branch(branches->pdata[i], roots);
    return meta_keep_going(error) ? g_steal_pointer(&roots) : NULL;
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
