#include "meta/table/branch.h"

#include "meta/base/json.h"
#include "meta/base/name.h"
#include "meta/table/served.h"

/* The one thing in tag/ that has a tag's prefix and is none. */
#define TAG_SUCCESS_DIRECTORY "tag-success-file"

MetaBranch *meta_branch_new(MetaTable *table, const char *name)
{
    MetaBranch *branch = g_atomic_rc_box_new(MetaBranch);
    *branch = (MetaBranch){.table = g_atomic_rc_box_acquire(table),
                           .name = g_strdup(name),
                           .directory =
                               g_str_equal(name, META_MAIN_BRANCH)
                                   ? g_strdup("")
                                   : g_strconcat(META_BRANCH_DIRECTORY "/" META_BRANCH_PREFIX, name, NULL)};
    return branch;
}

static void branch_clear(gpointer data)
{
    MetaBranch *branch = data;
    meta_table_unref(branch->table);
    g_free(branch->name);
    g_free(branch->directory);
}

void meta_branch_unref(MetaBranch *branch)
{
    g_atomic_rc_box_release_full(branch, branch_clear);
}

const char *meta_series_name(MetaSeries series)
{
    static const char *const names[] = {[META_SNAPSHOTS] = "snapshot",
                                        [META_TAGS] = "tag",
                                        [META_CHANGELOGS] = "changelog",
                                        [META_SCHEMAS] = "schema",
                                        [META_CONSUMERS] = "consumer"};
    return names[series];
}

char *meta_branch_directory(const MetaBranch *branch, MetaSeries series)
{
    return meta_path_join(branch->directory, meta_series_name(series));
}

char *meta_branch_path(const MetaBranch *branch, MetaSeries series, const char *name)
{
    g_autofree char *directory = meta_branch_directory(branch, series);
    return g_strconcat(directory, "/", meta_series_name(series), "-", name, NULL);
}

char *meta_branch_id_path(const MetaBranch *branch, MetaSeries series, gint64 id)
{
    g_autofree char *name = g_strdup_printf("%" G_GINT64_FORMAT, id);
    return meta_branch_path(branch, series, name);
}

MetaStored *meta_branch_read(MetaBranch *branch, MetaSeries series, const char *name, GError **error)
{
    gint64 id = 0;
    if (series == META_SNAPSHOTS && meta_table_is_served(branch->table) && meta_name_parse_id(name, "", &id))
        return meta_served_read(branch, id, error);
    g_autofree char *path = meta_branch_path(branch, series, name);
    return meta_table_read(branch->table, path, error);
}

GPtrArray *meta_branch_list_series(MetaBranch *branch, MetaSeries series, GError **error)
{
    if (series == META_SNAPSHOTS && meta_table_is_served(branch->table))
        return meta_served_list(branch, error);
    g_autofree char *directory = meta_branch_directory(branch, series);
    return meta_storage_list(branch->table->storage, directory, META_LIST_NAMES, error);
}

static gboolean add_names(MetaBranch *branch, MetaSeries series, const char *name, const MetaStat *stat,
                          GPtrArray *names, GError **error)
{
    if (!stat->is_directory) {
        g_ptr_array_add(names, g_strdup(name));
        return TRUE;
    }
    g_autofree char *path = meta_branch_path(branch, series, name);
    if (g_str_equal(meta_path_name(path), TAG_SUCCESS_DIRECTORY))
        return TRUE;
    g_autoptr(GPtrArray) entries = meta_storage_list(branch->table->storage, path, META_LIST_NAMES, error);
    for (guint i = 0; entries != NULL && i < entries->len; i++) {
        const MetaDirEntry *entry = entries->pdata[i];
        g_autofree char *longer = g_strconcat(name, "/", entry->name, NULL);
        /* Above, the prefix keeps out hidden files, such as Hadoop's checksums. */
        if (entry->name[0] != '.' && !add_names(branch, series, longer, &entry->stat, names, error))
            return FALSE;
    }
    return entries != NULL;
}

GPtrArray *meta_branch_find_names(MetaBranch *branch, MetaSeries series, const GPtrArray *entries,
                                  GError **error)
{
    g_autofree char *prefix = g_strconcat(meta_series_name(series), "-", NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < entries->len; i++) {
        const MetaDirEntry *entry = entries->pdata[i];
        if (g_str_has_prefix(entry->name, prefix) &&
            !add_names(branch, series, entry->name + strlen(prefix), &entry->stat, names, error))
            return NULL;
    }
    return g_steal_pointer(&names);
}

typedef struct {
    MetaBranch *branch;
    MetaSeries series;
} Request;

static gpointer load_names(gpointer user, gsize *cost, GError **error)
{
    const Request *request = user;
    g_autoptr(GPtrArray) entries = meta_branch_list_series(request->branch, request->series, error);
    GPtrArray *names =
        entries != NULL ? meta_branch_find_names(request->branch, request->series, entries, error) : NULL;
    if (names == NULL)
        return NULL;
    for (guint left = names->len; left > 0; left--) {
        const char *name = names->pdata[left - 1];
        g_autofree char *target = meta_name_temporary_target(name);
        if (*name == '\0' || target != NULL)
            g_ptr_array_remove_index_fast(names, left - 1);
    }
    return meta_names_new(names, cost);
}

static gpointer load_ids(gpointer user, gsize *cost, GError **error)
{
    const Request *request = user;
    g_autofree char *prefix = g_strconcat(meta_series_name(request->series), "-", NULL);
    g_autoptr(GPtrArray) entries = meta_branch_list_series(request->branch, request->series, error);
    if (entries == NULL)
        return NULL;
    *cost = sizeof(MetaIds) + entries->len * sizeof(gint64);
    MetaIds *ids = g_atomic_rc_box_alloc0(*cost);
    for (guint i = 0; i < entries->len; i++)
        ids->count +=
            meta_name_parse_id(((MetaDirEntry *)entries->pdata[i])->name, prefix, &ids->ids[ids->count]);
    qsort(ids->ids, ids->count, sizeof(gint64), meta_compare_ids);
    return ids;
}

static gpointer get_cached(const MetaCacheKind *kind, MetaBranch *branch, MetaSeries series, GError **error)
{
    g_autofree char *directory = meta_branch_directory(branch, series);
    return meta_table_cached(branch->table, kind, directory, branch->table->config->refresh,
                             &(Request){branch, series}, error);
}

MetaNames *meta_branch_names(MetaBranch *branch, MetaSeries series, GError **error)
{
    static const MetaCacheKind kind = {load_names, (GDestroyNotify)meta_names_unref};
    return get_cached(&kind, branch, series, error);
}

MetaIds *meta_branch_ids(MetaBranch *branch, MetaSeries series, GError **error)
{
    static const MetaCacheKind kind = {load_ids, meta_ids_unref};
    return get_cached(&kind, branch, series, error);
}

gboolean meta_branch_has_snapshot(MetaBranch *branch, gint64 id, gboolean *exists, GError **error)
{
    g_autofree char *path = meta_branch_id_path(branch, META_SNAPSHOTS, id);
    return meta_storage_exists(branch->table->storage, path, exists, error);
}

/* By reading it into the cache, since that takes the same one request and it is wanted next. */
static gboolean snapshot_reads(MetaBranch *branch, gint64 id, gboolean *exists, GError **error)
{
    g_autofree char *path = meta_branch_id_path(branch, META_SNAPSHOTS, id);
    g_autoptr(MetaStored) stored = meta_table_read(branch->table, path, NULL);
    *exists = stored != NULL;
    /* If it is missing or unreadable, the listing decides. */
    return *exists || meta_keep_going(error);
}

/* The hinted id if that snapshot exists and the next does not, else META_ABSENT. */
static gpointer load_hinted_latest(gpointer user, gsize *cost, GError **error)
{
    MetaBranch *branch = ((const Request *)user)->branch;
    gint64 id = META_ABSENT;
    gboolean exists = FALSE;
    gboolean next_exists = FALSE;
    if (!meta_branch_hint(branch, META_SNAPSHOTS, "LATEST", &id, NULL, error) ||
        (id != META_ABSENT && (!meta_branch_has_snapshot(branch, meta_add(id, 1), &next_exists, error) ||
                               !snapshot_reads(branch, id, &exists, error))))
        return NULL;
    id = exists && !next_exists ? id : META_ABSENT;
    *cost = sizeof id;
    return g_atomic_rc_box_dup(sizeof id, &id);
}

gboolean meta_branch_latest_id(MetaBranch *branch, MetaSeries series, gint64 *id, GError **error)
{
    static const MetaCacheKind hinted_kind = {load_hinted_latest, g_atomic_rc_box_release};
    if (series == META_SNAPSHOTS && meta_table_is_served(branch->table)) {
        g_autoptr(MetaServedTip) tip = meta_served_tip(branch, FALSE, error);
        *id = tip != NULL ? tip->id : META_ABSENT;
        if (tip == NULL || tip->is_known)
            return tip != NULL;
    }
    if (branch->table->storage->remote && series == META_SNAPSHOTS) {
        gint64 *hinted = get_cached(&hinted_kind, branch, series, error);
        if (hinted == NULL)
            return FALSE;
        *id = *hinted;
        g_atomic_rc_box_release(hinted);
        if (*id != META_ABSENT)
            return TRUE;
    }
    g_autoptr(MetaIds) ids = meta_branch_ids(branch, series, error);
    *id = ids != NULL && ids->count > 0 ? ids->ids[ids->count - 1] : META_ABSENT;
    return ids != NULL;
}

gboolean meta_branch_hint(MetaBranch *branch, MetaSeries series, const char *hint, gint64 *id, gint64 *mtime,
                          GError **error)
{
    g_autofree char *directory = meta_branch_directory(branch, series);
    g_autofree char *path = meta_path_join(directory, hint);
    g_autoptr(GError) failure = NULL;
    g_autoptr(MetaStored) stored = meta_table_read(branch->table, path, &failure);
    *id = META_ABSENT;
    /* A hint is advice: only a failure of the storage itself is worth stopping for. */
    if (stored == NULL)
        return meta_forgive_loss(failure, error);
    g_autofree char *text = meta_slice_dup(meta_slice_of_bytes(stored->bytes));
    if (!g_ascii_string_to_signed(g_strstrip(text), 10, 0, G_MAXINT64, id, NULL))
        *id = META_ABSENT;
    if (mtime != NULL)
        *mtime = stored->stat.mtime;
    return TRUE;
}

gboolean meta_consumer_load(MetaBranch *branch, const char *name, gint64 *next_snapshot, gint64 *mtime,
                            GError **error)
{
    g_autofree char *path = meta_branch_path(branch, META_CONSUMERS, name);
    g_autoptr(MetaStored) stored = meta_table_read(branch->table, path, error);
    if (stored == NULL)
        return FALSE;
    *mtime = stored->stat.mtime;
    g_autoptr(MetaJson) json = meta_json_parse(meta_slice_of_bytes(stored->bytes), error);
    return (json != NULL && meta_json_get_int(json, "nextSnapshot", META_REQUIRED, next_snapshot, error)) ||
           meta_blame(error, path);
}
