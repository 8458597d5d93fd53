#include "meta/base/name.h"
#include "meta/base/nearest.h"
#include "meta/repair/ledger.h"
#include "meta/repair/mender.h"
#include "meta/repair/repair.h"

/* `changes` has, by file name, the ADDs less the DELETEs of one commit. Takes `name`. */
static void count_change(GHashTable *changes, char *name, int change)
{
    int count = GPOINTER_TO_INT(g_hash_table_lookup(changes, name)) + change;
    g_hash_table_insert(changes, name, GINT_TO_POINTER(count));
}

static gboolean note_change(gpointer changes, const MetaEntry *entry, GError **error G_GNUC_UNUSED)
{
    count_change(changes, meta_slice_dup(entry->file_name), entry->kind == META_ADD ? 1 : -1);
    return TRUE;
}

static void note_indexes(const MetaSnapshot *snapshot, int sign, GHashTable *changes)
{
    g_autoptr(MetaRecords) index =
        snapshot->index_manifest != NULL
            ? meta_index_manifest_load(snapshot->branch->table, snapshot->index_manifest, NULL)
            : NULL;
    for (guint i = 0; index != NULL && i < index->rows->len; i++)
        count_change(changes, g_strdup(g_array_index(index->rows, MetaIndexEntry, i).name), sign);
}

/* Expiry spares the files of the nearest tag before the commit that deleted them. */
static gboolean is_spared_by_other(MetaBranch *branch, const char *name, gint64 own_id, gint64 deleter)
{
    g_autoptr(MetaNames) tags = own_id != META_ABSENT ? meta_branch_names(branch, META_TAGS, NULL) : NULL;
    for (guint i = 0; tags != NULL && i < tags->names->len; i++) {
        g_autoptr(MetaSnapshot) other =
            meta_snapshot_load_named(branch, META_TAGS, tags->names->pdata[i], NULL);
        if (other != NULL && !g_str_equal(tags->names->pdata[i], name) && other->id >= own_id &&
            other->id < deleter)
            return TRUE;
    }
    return FALSE;
}

/* The id of the last snapshot that can have brought files back; 0 if there is none. */
static gint64 find_last_overwrite(MetaBranch *branch, const MetaIds *ids, gint64 after)
{
    for (gsize left = ids->count; left > 2 && ids->ids[left - 1] > after; left--) {
        g_autoptr(MetaSnapshot) snapshot = meta_snapshot_load(branch, ids->ids[left - 1], NULL);
        if (snapshot != NULL && g_str_equal(snapshot->commit_kind, "OVERWRITE"))
            return snapshot->id;
    }
    return 0;
}

gboolean meta_tag_check_dispensable(MetaBranch *branch, const char *name, GError **error)
{
    g_autoptr(MetaSnapshot) tag = meta_snapshot_load_named(branch, META_TAGS, name, NULL);
    g_autoptr(MetaIds) ids = meta_branch_ids(branch, META_SNAPSHOTS, error);
    if (ids == NULL)
        return FALSE;
    gint64 own_id = tag != NULL ? tag->id : META_ABSENT;
    gint64 last = find_last_overwrite(branch, ids, own_id);
    /* By file name, the id of the commit whose expiry removes it. */
    g_autoptr(GHashTable) deleted_by = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) cleared = g_hash_table_new(NULL, NULL);
    for (gsize i = 1; i < ids->count && ids->ids[i] <= last; i++) {
        g_autoptr(MetaSnapshot) before =
            ids->ids[i] > own_id ? meta_snapshot_load(branch, ids->ids[i - 1], NULL) : NULL;
        g_autoptr(MetaSnapshot) snapshot =
            ids->ids[i] > own_id ? meta_snapshot_load(branch, ids->ids[i], NULL) : NULL;
        g_autoptr(MetaRecords) list =
            snapshot != NULL ? meta_snapshot_list(snapshot, META_DELTA_LIST, NULL) : NULL;
        g_autoptr(GHashTable) changes = g_hash_table_new_similar(deleted_by);
        g_autoptr(GPtrArray) refs = list != NULL ? meta_refs_of(list) : g_ptr_array_new();
        g_autoptr(GError) failure = NULL;
        meta_manifests_scan(branch->table, refs, &(MetaVisitor){.visit = note_change}, changes, &failure);
        if (!meta_forgive_loss(failure, error))
            return FALSE;
        if (before != NULL && snapshot != NULL &&
            g_strcmp0(before->index_manifest, snapshot->index_manifest) != 0) {
            note_indexes(before, -1, changes);
            note_indexes(snapshot, 1, changes);
        }
        GHashTableIter iter;
        gpointer file = NULL;
        gpointer count = NULL;
        for (g_hash_table_iter_init(&iter, changes); g_hash_table_iter_next(&iter, &file, &count);) {
            const gint64 *deleter = GPOINTER_TO_INT(count) > 0 ? g_hash_table_lookup(deleted_by, file) : NULL;
            if (GPOINTER_TO_INT(count) < 0)
                g_hash_table_insert(deleted_by, g_strdup(file), &ids->ids[i]);
            if (deleter != NULL && g_hash_table_add(cleared, (gpointer)deleter) &&
                !is_spared_by_other(branch, name, own_id, *deleter))
                return meta_fail(error, ENOTEMPTY,
                                 "snapshot " ID
                                 " has brought back %s, which only a tag keeps from expiry until snapshot " ID
                                 " is the earliest",
                                 ids->ids[i], (const char *)file, *deleter);
        }
    }
    return TRUE;
}

gboolean meta_fail_unknown_tag(MetaBranch *branch, const char *what, const char *name, GError **error)
{
    g_autoptr(MetaNames) tags = meta_branch_names(branch, META_TAGS, NULL);
    g_auto(MetaNearest) nearest = {.typed = name};
    if (tags != NULL)
        meta_nearest_offer_all(&nearest, tags->names);
    return meta_fail(error, ENOENT, "branch %s has no %s \"%s\"%s", branch->name, what, name,
                     meta_nearest_hint(&nearest, "\"", "\""));
}

static char *tag_path(const MetaBranch *branch, const char *name, gboolean *exists, GError **error)
{
    g_autofree char *path = meta_branch_path(branch, META_TAGS, name);
    return meta_path_check_plain(path, error) &&
                   meta_storage_exists(branch->table->storage, path, exists, error)
               ? g_steal_pointer(&path)
               : NULL;
}

gboolean meta_plan_add_tag(MetaPlan *plan, const MetaSnapshot *snapshot, const char *name,
                           const char *purpose, GError **error)
{
    g_autofree char *file_name = g_strconcat("tag-", name, NULL);
    g_autofree char *bare = g_strstrip(g_strdup(name));
    if (*bare == '\0' || meta_name_is_hidden(file_name))
        return meta_fail(error, EINVAL, "a tag's name must be fit for a file's, and not be blank");
    gboolean exists = FALSE;
    g_autofree char *path = tag_path(snapshot->branch, name, &exists, error);
    if (path == NULL || exists)
        return path != NULL && meta_fail(error, EEXIST, "there is a tag %s already", name);
    g_hash_table_insert(plan->seen, g_strdup(path), g_strdup(""));
    meta_overlay_put(plan->overlay, path, snapshot->stored->bytes);
    meta_plan_step(plan, "tag", path, "it keeps the files of snapshot " ID " %s", snapshot->id, purpose);
    return TRUE;
}

MetaPlan *meta_plan_tag(MetaBranch *branch, const char *name, gint64 snapshot_id, GError **error)
{
    g_autoptr(MetaPlan) plan = meta_plan_new(branch->table);
    g_autoptr(MetaSnapshot) snapshot =
        snapshot_id != META_ABSENT ? meta_snapshot_load(branch, snapshot_id, error) : NULL;
    if (snapshot_id == META_ABSENT && meta_snapshot_load_latest(branch, &snapshot, error) && snapshot == NULL)
        meta_fail(error, ENODATA, "there is no snapshot to tag yet");
    if (snapshot == NULL)
        return NULL;
    g_ptr_array_add(plan->pinned, g_atomic_rc_box_acquire(snapshot));
    return meta_plan_add_tag(plan, snapshot, name, "from expiry", error) && meta_plan_seal(plan, error)
               ? g_steal_pointer(&plan)
               : NULL;
}

MetaPlan *meta_plan_untag(MetaBranch *branch, const char *name, GError **error)
{
    g_autoptr(MetaPlan) plan = meta_plan_new(branch->table);
    gboolean exists = FALSE;
    g_autofree char *path = tag_path(branch, name, &exists, error);
    if (path == NULL || (!exists && !meta_fail_unknown_tag(branch, "tag", name, error)) ||
        !meta_tag_check_dispensable(branch, name, error))
        return NULL;
    meta_overlay_remove(plan->overlay, path);
    meta_plan_step(plan, "untag", path, "the files that only it holds become orphans");
    return meta_plan_seal(plan, error) ? g_steal_pointer(&plan) : NULL;
}
