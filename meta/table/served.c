#include "meta/table/served.h"

#include "meta/base/name.h"
#include "meta/catalog/server.h"

#include <sys/stat.h>

#define PREFIX "snapshot-"
/* A server writes the file a moment before it counts the commit. */
#define SETTLING_STEPS 10
#define SETTLING_STEP (200 * G_TIME_SPAN_MILLISECOND)

/* Takes `text`. */
static gboolean take_snapshot(MetaServedTip *tip, const MetaTable *table, GString *text, GError **error)
{
    GBytes *bytes = g_string_free_to_bytes(text);
    tip->stored = g_atomic_rc_box_new(MetaStored);
    *tip->stored = (MetaStored){bytes, table->root, meta_hash(meta_slice_of_bytes(bytes))};
    tip->stored->stat.is_directory = FALSE;
    tip->stored->stat.size = (gint64)g_bytes_get_size(bytes);
    tip->stored->stat.mode &= DEFFILEMODE;
    g_autoptr(MetaJson) json = meta_json_parse(meta_slice_of_bytes(bytes), NULL);
    return (meta_json_as_int(meta_json_get(json, "id"), &tip->id) && tip->id >= 0) ||
           meta_fail(error, EIO, "the catalog's latest snapshot has no id");
}

static gpointer load_tip(gpointer user, gsize *cost, GError **error)
{
    const MetaBranch *branch = user;
    const MetaRegistration *registration = branch->table->registration;
    g_autoptr(MetaServedTip) tip = g_atomic_rc_box_new(MetaServedTip);
    g_autoptr(GError) failure = NULL;
    GString *text =
        registration->catalog->ops->server->latest(registration, meta_branch_catalog_name(branch), &failure);
    /* A directory below branch/ that the server has not made is no more than its files. */
    *tip = (MetaServedTip){.is_known = !meta_error_is_missing(failure) || meta_branch_is_main(branch),
                           .id = META_ABSENT};
    *cost = 2 * sizeof(MetaStored) + (text != NULL ? text->len : 0);
    if (text != NULL)
        return take_snapshot(tip, branch->table, text, error) ? g_steal_pointer(&tip) : NULL;
    if (!tip->is_known || g_error_matches(failure, META_ERROR, ENODATA))
        return g_steal_pointer(&tip);
    if (meta_forgive_missing(failure, error))
        meta_fail(error, EIO, "the catalog no longer has the table %s.%s", registration->database,
                  registration->table);
    return NULL;
}

MetaServedTip *meta_served_tip(MetaBranch *branch, gboolean is_fresh, GError **error)
{
    static const MetaCacheKind kind = {load_tip, (GDestroyNotify)meta_served_tip_unref};
    if (!meta_table_is_served(branch->table))
        return g_atomic_rc_box_new0(MetaServedTip);
    return meta_table_cached(branch->table, &kind, branch->name,
                             is_fresh ? 0 : branch->table->config->refresh, branch, error);
}

static void tip_clear(gpointer tip)
{
    g_clear_pointer(&((MetaServedTip *)tip)->stored, meta_stored_unref);
}

void meta_served_tip_unref(MetaServedTip *tip)
{
    g_atomic_rc_box_release_full(tip, tip_clear);
}

static GPtrArray *list_files(MetaBranch *branch, GError **error)
{
    g_autofree char *directory = meta_branch_directory(branch, META_SNAPSHOTS);
    return meta_storage_list(branch->table->storage, directory, META_LIST_NAMES, error);
}

static gint64 id_of(const MetaDirEntry *entry)
{
    gint64 id = 0;
    return meta_name_parse_id(entry->name, PREFIX, &id) ? id : META_ABSENT;
}

GPtrArray *meta_served_list(MetaBranch *branch, GError **error)
{
    /* In this order, so that the listing has every file up to the tip. */
    g_autoptr(MetaServedTip) tip = meta_served_tip(branch, TRUE, error);
    g_autoptr(GPtrArray) entries = tip != NULL ? list_files(branch, error) : NULL;
    if (entries == NULL || !tip->is_known)
        return g_steal_pointer(&entries);
    for (guint left = entries->len; left > 0; left--)
        if (id_of(entries->pdata[left - 1]) >= MAX(tip->id, 0))
            g_ptr_array_remove_index(entries, left - 1);
    if (tip->stored != NULL) {
        g_autofree char *name = g_strdup_printf(PREFIX "%" G_GINT64_FORMAT, tip->id);
        g_ptr_array_add(entries, meta_dir_entry_new(name, &tip->stored->stat));
    }
    return g_steal_pointer(&entries);
}

gboolean meta_served_is_same_commit(MetaSlice a, MetaSlice b)
{
    static const char *const keys[] = {
        "id",         "schemaId",   "baseManifestList", "deltaManifestList", "indexManifest",
        "commitUser", "commitKind", "timeMillis",       "statistics"};
    g_autoptr(MetaJson) left = meta_json_parse(a, NULL);
    g_autoptr(MetaJson) right = meta_json_parse(b, NULL);
    gboolean same = left != NULL && right != NULL;
    for (gsize i = 0; same && i < G_N_ELEMENTS(keys); i++)
        same = meta_json_same_member(left, right, keys[i]);
    return same;
}

MetaStored *meta_served_read(MetaBranch *branch, gint64 id, GError **error)
{
    g_autofree char *path = meta_branch_id_path(branch, META_SNAPSHOTS, id);
    g_autoptr(MetaServedTip) tip = meta_served_tip(branch, FALSE, error);
    if (tip == NULL)
        return NULL;
    if (!tip->is_known || id < tip->id)
        return meta_table_read(branch->table, path, error);
    if (id > tip->id) {
        meta_fail_errno(error, ENOENT, path);
        return NULL;
    }
    /* The file is preferred, since its bytes are what the snapshot has once it is no longer the latest. */
    g_autoptr(GError) failure = NULL;
    g_autoptr(MetaStored) file = meta_table_read(branch->table, path, &failure);
    if (file != NULL &&
        meta_served_is_same_commit(meta_slice_of_bytes(file->bytes), meta_slice_of_bytes(tip->stored->bytes)))
        return g_steal_pointer(&file);
    return meta_forgive_loss(failure, error) ? g_atomic_rc_box_acquire(tip->stored) : NULL;
}

gboolean meta_served_check_no_stray(MetaBranch *branch, GError **error)
{
    g_autoptr(GPtrArray) entries = list_files(branch, error);
    if (entries == NULL)
        return FALSE;
    gint64 highest = META_ABSENT;
    for (guint i = 0; i < entries->len; i++)
        highest = MAX(highest, id_of(entries->pdata[i]));
    g_autofree char *path = meta_branch_id_path(branch, META_SNAPSHOTS, highest);
    for (int step = 0; step < SETTLING_STEPS; step++) {
        gboolean exists = FALSE;
        g_autoptr(MetaServedTip) tip = meta_served_tip(branch, TRUE, error);
        if (tip == NULL || !tip->is_known || tip->id >= highest)
            return tip != NULL;
        if (!meta_storage_exists(branch->table->storage, path, &exists, error))
            return FALSE;
        if (!exists)
            return TRUE;
        if (!meta_pause(SETTLING_STEP, error))
            return FALSE;
    }
    meta_fail(
        error, EEXIST,
        "the catalog does not know this snapshot, so readers miss its rows, and it can stop every commit");
    return meta_blame(error, path);
}
