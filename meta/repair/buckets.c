/* Changing the files of a bucket. */
#include "meta/base/name.h"
#include "meta/repair/latest.h"
#include "meta/repair/stored-rows.h"

MetaLatestBucket *meta_latest_bucket(const MetaLatest *latest, MetaBucketId id)
{
    return g_hash_table_lookup(latest->by_id, &id);
}

MetaFinding *meta_latest_loss(const MetaLatest *latest, MetaSlice name)
{
    return g_hash_table_lookup(latest->lost, &name);
}

MetaEntry *meta_entries_find(const GPtrArray *entries, MetaSlice name)
{
    for (guint i = 0; i < entries->len; i++)
        if (meta_slice_equal(((MetaEntry *)entries->pdata[i])->file_name, name))
            return entries->pdata[i];
    return NULL;
}

void meta_latest_remove(MetaLatest *latest, MetaLatestBucket *bucket, MetaEntry *entry)
{
    guint place = 0;
    MetaHash identity = meta_entry_identity(entry);
    GPtrArray *added = latest->amendment->added;
    g_ptr_array_find(bucket->live, entry, &place);
    g_ptr_array_steal_index(bucket->live, place);
    bucket->has_other_files = TRUE;
    for (guint i = 0; i < added->len; i++)
        if (meta_hash_equal(meta_entry_identity(added->pdata[i]), identity)) {
            g_ptr_array_remove_index(added, i);
            g_free(entry);
            return;
        }
    g_ptr_array_add(latest->amendment->removed, entry);
}

MetaEntry *meta_latest_add(MetaLatest *latest, MetaLatestBucket *bucket, const MetaEntry *entry)
{
    MetaEntry *copy = meta_entry_copy(entry);
    g_ptr_array_add(bucket->live, copy);
    g_ptr_array_add(latest->amendment->added, meta_entry_copy(entry));
    bucket->has_other_files = TRUE;
    return copy;
}

void meta_latest_move(MetaLatest *latest, MetaLatestBucket *bucket, MetaEntry *entry, gint64 level)
{
    if (entry->level == level)
        return;
    g_autofree MetaEntry *moved = meta_entry_copy(entry);
    moved->level = level;
    meta_latest_remove(latest, bucket, entry);
    meta_latest_add(latest, bucket, moved);
}

static gboolean copy_file(MetaLatest *latest, const MetaEntry *entry, const char *from, const char *to,
                          GError **error)
{
    MetaOverlay *overlay = latest->plan->overlay;
    const MetaEdit *restored = meta_overlay_find(overlay, from);
    g_autofree char *external = meta_slice_dup(entry->external_path);
    g_autofree char *inner = NULL;
    g_autoptr(MetaStorage) storage = meta_table_locate(latest->plan->table, from, external, &inner, error);
    if (storage != NULL && restored != NULL && restored->source != NULL)
        meta_overlay_copy(overlay, to, restored->source, restored->source_path, entry->file_size);
    else if (storage != NULL && restored != NULL && restored->bytes != NULL)
        meta_overlay_put(overlay, to, restored->bytes);
    else if (storage != NULL)
        meta_overlay_copy(overlay, to, storage, inner, entry->file_size);
    return storage != NULL;
}

gboolean meta_latest_add_copy(MetaLatest *latest, MetaLatestBucket *bucket, const MetaEntry *entry,
                              GHashTable *vectors, GError **error)
{
    MetaSlice extra;
    for (MetaArrayIter iter = meta_array_iter(&entry->extra_files); meta_array_next(&iter, &extra);)
        if (!meta_is_file_index(extra))
            return meta_unproved(error, "%.*s cannot be copied", META_SLICE_FORMAT(extra));
    g_autofree char *old_name = meta_slice_dup(entry->file_name);
    const char *ending = strchr(MAX(strrchr(old_name, '-'), old_name), '.');
    g_autofree char *name =
        meta_plan_new_name(latest->plan, meta_schema_option(latest->schema, "data-file.prefix", "data-"),
                           ending != NULL ? ending : "");
    g_autofree char *from = meta_entry_path(latest->branch, latest->schema, entry, error);
    MetaEntry copy = *entry;
    copy.file_name = meta_slice_of_string(name);
    copy.external_path = (MetaSlice){0};
    copy.extra_files.count = 0;
    g_autofree char *to = from != NULL ? meta_path_beside(from, copy.file_name) : NULL;
    const MetaPositions *deleted = vectors != NULL ? g_hash_table_lookup(vectors, old_name) : NULL;
    if (to == NULL || !meta_name_check("data-file.prefix", copy.file_name, error) ||
        (deleted != NULL && !meta_latest_open_vectors(latest, bucket, error)) ||
        !copy_file(latest, entry, from, to, error))
        return FALSE;
    if (deleted != NULL)
        g_hash_table_insert(bucket->vectors, g_strdup(name), roaring_bitmap_copy(deleted));
    meta_latest_add(latest, bucket, &copy);
    return TRUE;
}
