#include "meta/table/branch-search.h"

static void found_free(MetaFoundBranch *found)
{
    for (MetaSeries series = 0; series < META_SERIES_COUNT; series++) {
        g_clear_pointer(&found->entries[series], g_ptr_array_unref);
        g_clear_error(&found->failures[series]);
    }
    meta_branch_unref(found->branch);
    g_free(found);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaFoundBranch, found_free)

/* META_SERIES_COUNT if there is none. */
static MetaSeries series_named(const char *name)
{
    MetaSeries series = 0;
    while (series < META_SERIES_COUNT && !g_str_equal(name, meta_series_name(series)))
        series++;
    return series;
}

static gboolean has_series(const GPtrArray *entries)
{
    for (guint i = 0; i < entries->len; i++)
        if (series_named(((const MetaDirEntry *)entries->pdata[i])->name) < META_SERIES_COUNT)
            return TRUE;
    return FALSE;
}

/* Whether they hold a file, or may. Directories do not count: "fix/schema" is a name too. */
static gboolean list_all_series(MetaFoundBranch *found)
{
    gboolean has_file = FALSE;
    for (MetaSeries series = 0; series < META_SERIES_COUNT; series++) {
        const GPtrArray *entries = found->entries[series] =
            meta_branch_list_series(found->branch, series, &found->failures[series]);
        has_file |= entries == NULL;
        for (guint i = 0; !has_file && i < entries->len; i++)
            has_file = !((const MetaDirEntry *)entries->pdata[i])->stat.is_directory;
    }
    return has_file;
}

static GPtrArray *list_directory(MetaTable *table, const char *name, GError **error)
{
    /* Not the MetaBranch's: a branch "main/x" has a directory that main itself does not. */
    g_autofree char *directory = g_strconcat(META_BRANCH_DIRECTORY "/" META_BRANCH_PREFIX, name, NULL);
    return meta_storage_list(table->storage, directory, META_LIST_NAMES, error);
}

/*
 * Adds the branch `name` if it is one, and those below it. `listed` is its directory's listing, or NULL. One
 * link on a path is followed, and no second, as links can loop.
 */
static gboolean search(MetaTable *table, const char *name, GPtrArray *listed, gboolean is_linked,
                       GPtrArray *branches, GError **error)
{
    if (!meta_keep_going(error))
        return FALSE;
    g_autoptr(MetaFoundBranch) found = g_new0(MetaFoundBranch, 1);
    found->branch = meta_branch_new(table, name);
    gboolean is_main = meta_branch_is_main(found->branch);
    g_autoptr(GError) failure = NULL;
    g_autoptr(GPtrArray) entries =
        listed != NULL ? g_ptr_array_ref(listed) : list_directory(table, name, is_main ? error : &failure);
    if (entries == NULL && is_main)
        return FALSE;
    /* Dropping the branch "feature/x" leaves the directory "branch-feature" behind. */
    gboolean may_be_one = !is_main && (entries == NULL || has_series(entries));
    gboolean has_file = may_be_one && list_all_series(found);
    if (failure != NULL && found->failures[0] == NULL)
        found->failures[0] = g_steal_pointer(&failure);

    guint place = branches->len;
    for (guint i = 0; entries != NULL && i < entries->len; i++) {
        const MetaDirEntry *entry = entries->pdata[i];
        MetaSeries series = may_be_one ? series_named(entry->name) : META_SERIES_COUNT;
        gboolean is_series = series < META_SERIES_COUNT;
        gboolean follows = entry->stat.is_link && !is_linked && listed == NULL && !is_series;
        if (!(entry->stat.is_directory || follows) || (is_series && found->entries[series] == NULL))
            continue;
        g_autofree char *longer = g_strconcat(name, "/", entry->name, NULL);
        if (!search(table, longer, is_series ? found->entries[series] : NULL, is_linked || follows, branches,
                    error))
            return FALSE;
    }
    /* One with no files is half made or half dropped, unless it is there for the branches below it. */
    if (has_file || (may_be_one && branches->len == place))
        g_ptr_array_insert(branches, (int)place, g_steal_pointer(&found));
    return TRUE;
}

GPtrArray *meta_branches_search(MetaTable *table, GError **error)
{
    g_autoptr(GPtrArray) entries =
        meta_storage_list(table->storage, META_BRANCH_DIRECTORY, META_LIST_NAMES, error);
    if (entries == NULL)
        return NULL;
    g_autoptr(GPtrArray) branches = g_ptr_array_new_with_free_func((GDestroyNotify)found_free);
    for (guint i = 0; i < entries->len; i++) {
        const MetaDirEntry *entry = entries->pdata[i];
        if (g_str_has_prefix(entry->name, META_BRANCH_PREFIX) &&
            (entry->stat.is_directory || entry->stat.is_link) &&
            !search(table, entry->name + strlen(META_BRANCH_PREFIX), NULL, entry->stat.is_link, branches,
                    error))
            return NULL;
    }
    return g_steal_pointer(&branches);
}

GPtrArray *meta_branches_list(MetaTable *table, GError **error)
{
    g_autoptr(GPtrArray) found = meta_branches_search(table, error);
    if (found == NULL)
        return NULL;
    GPtrArray *branches = g_ptr_array_new_with_free_func((GDestroyNotify)meta_branch_unref);
    g_ptr_array_add(branches, meta_branch_new(table, META_MAIN_BRANCH));
    for (guint i = 0; i < found->len; i++)
        g_ptr_array_add(branches, g_atomic_rc_box_acquire(((MetaFoundBranch *)found->pdata[i])->branch));
    return branches;
}

static gpointer load_names(gpointer table, gsize *cost, GError **error)
{
    g_autoptr(GPtrArray) branches = meta_branches_list(table, error);
    if (branches == NULL)
        return NULL;
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 1; i < branches->len; i++)
        g_ptr_array_add(names, g_strdup(((const MetaBranch *)branches->pdata[i])->name));
    return meta_names_new(names, cost);
}

MetaNames *meta_branches_names(MetaTable *table, GError **error)
{
    static const MetaCacheKind kind = {load_names, (GDestroyNotify)meta_names_unref};
    return meta_table_cached(table, &kind, META_BRANCH_DIRECTORY, table->config->refresh, table, error);
}
