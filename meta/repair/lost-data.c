/* Doing without lost data files and file indexes. */
#include "meta/repair/latest.h"
#include "meta/repair/stored-rows.h"

static gboolean is_dedicated(const MetaEntry *entry)
{
    g_autofree char *name = meta_slice_dup(entry->file_name);
    return meta_file_name_is_dedicated(name);
}

static gboolean drop(MetaLatest *latest, MetaLatestBucket *bucket, MetaEntry *entry, const char *cause,
                     GError **error)
{
    g_autofree char *path = meta_entry_path(latest->branch, latest->schema, entry, error);
    if (path == NULL)
        return FALSE;
    const char *effect = latest->schema->primary_keys->len > 0
                             ? "its records are lost, and older versions of its keys may come back"
                         : latest->rules.data_evolution
                             ? "its values are lost, and older ones or nulls may take their place"
                             : "its rows are lost";
    MetaStep *step = meta_plan_step(latest->plan, "drop-file", path, "%s; %s", cause, effect);
    MetaLoss *loss = meta_step_lose(step, entry->row_count);
    meta_loss_add_partition(loss, latest->schema, entry->partition);
    if (!meta_table_hides_values(latest->plan->table) &&
        !meta_schema_flag(latest->schema, "query-auth.enabled", FALSE))
        meta_loss_set_keys(loss, latest->schema, entry);
    /* Some of its rows may yet be saved, so it goes to the journal before an expiry deletes it. */
    const MetaFinding *finding = meta_latest_loss(latest, entry->file_name);
    if (finding != NULL && meta_finding_is(finding, "damaged") && entry->external_path.data == NULL &&
        meta_overlay_find(latest->plan->overlay, path) == NULL)
        meta_overlay_remove(latest->plan->overlay, path);
    meta_latest_remove(latest, bucket, entry);
    return TRUE;
}

/*
 * Under data evolution the oldest file of a range of rows carries the rows themselves, so the others go with
 * it. The blob files of a column must cover the whole range or none of it.
 */
static gboolean drop_dependents(MetaLatest *latest, MetaLatestBucket *bucket, const MetaEntry *lost,
                                GError **error)
{
    const MetaEntry *oldest = is_dedicated(lost) ? NULL : lost;
    for (guint i = 0; i < bucket->live->len; i++) {
        const MetaEntry *entry = bucket->live->pdata[i];
        if (!is_dedicated(entry) && meta_entries_share_rows(entry, lost) &&
            (oldest == NULL || entry->max_sequence < oldest->max_sequence))
            oldest = entry;
    }
    if (oldest == NULL || (oldest != lost && !is_dedicated(lost)))
        return TRUE;
    g_autofree char *cause =
        g_strdup_printf("it cannot be read without %.*s", META_SLICE_FORMAT(lost->file_name));
    for (guint left = bucket->live->len; left > 0; left--) {
        MetaEntry *entry = bucket->live->pdata[left - 1];
        if (meta_entries_share_rows(entry, oldest) && meta_latest_loss(latest, entry->file_name) == NULL &&
            (oldest == lost || (is_dedicated(entry) &&
                                meta_slice_equal(entry->write_cols.encoded, lost->write_cols.encoded))) &&
            !drop(latest, bucket, entry, cause, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean drop_file_index(MetaLatest *latest, MetaLatestBucket *bucket, MetaEntry *entry,
                                GError **error)
{
    MetaSlice extra = {0};
    MetaArrayIter iter = meta_array_iter(&entry->extra_files);
    gboolean has_file = meta_array_next(&iter, &extra) && meta_is_file_index(extra);
    MetaFinding *finding = has_file ? meta_latest_loss(latest, extra) : NULL;
    if (finding == NULL && (finding = g_hash_table_lookup(latest->misindexed, &entry->file_name)) == NULL)
        return TRUE;
    if (entry->extra_files.count > (has_file ? 1 : 0))
        return meta_unproved(error, "its data file has other extra files");
    g_autofree MetaEntry *bare = meta_entry_copy(entry);
    bare->extra_files.count = 0;
    bare->embedded_index = (MetaSlice){0};
    meta_plan_step(latest->plan, "drop-file-index", finding->path, "%s; queries read the data file instead",
                   finding->message);
    g_ptr_array_add(latest->bypassed, finding);
    meta_latest_remove(latest, bucket, entry);
    meta_latest_add(latest, bucket, bare);
    return TRUE;
}

/* `check` does not judge the files of a snapshot that has lost a manifest. */
static gboolean is_surely_gone(const MetaLatest *latest, const MetaEntry *entry)
{
    g_autofree char *path = meta_entry_path(latest->branch, latest->schema, entry, NULL);
    const MetaHeld *held = path != NULL && entry->external_path.data == NULL
                               ? meta_walk_find(latest->mender->walk, &(MetaNamedFile){.path = path})
                               : NULL;
    if (held == NULL || held->sound)
        return FALSE;
    g_autoptr(GError) failure = NULL;
    MetaStat stat;
    return meta_storage_stat(latest->branch->table->storage, path, &stat, &failure)
               ? stat.size != entry->file_size
               : meta_error_is_missing(failure);
}

gboolean meta_latest_drop_lost(MetaLatest *latest, gboolean has_holes, GError **error)
{
    for (guint i = 0; i < latest->buckets->len; i++) {
        MetaLatestBucket *bucket = latest->buckets->pdata[i];
        g_autoptr(GPtrArray) lost = g_ptr_array_new();
        for (guint at = 0; at < bucket->live->len; at++) {
            MetaEntry *entry = bucket->live->pdata[at];
            if (meta_latest_loss(latest, entry->file_name) != NULL ||
                (has_holes && is_surely_gone(latest, entry)))
                g_ptr_array_add(lost, entry);
        }
        for (guint at = 0; at < lost->len; at++) {
            MetaEntry *entry = lost->pdata[at];
            MetaFinding *finding = meta_latest_loss(latest, entry->file_name);
            g_autofree char *cause = finding != NULL
                                         ? meta_mender_explain(latest->mender, finding)
                                         : g_strdup("the data file is missing or has the wrong size");
            if (finding != NULL)
                g_ptr_array_add(latest->bypassed, finding);
            if (g_ptr_array_find(bucket->live, entry, NULL) &&
                (!drop(latest, bucket, entry, cause, error) ||
                 (latest->rules.data_evolution && !drop_dependents(latest, bucket, entry, error))))
                return FALSE;
        }
        for (guint left = bucket->live->len; left > 0; left--)
            if (!drop_file_index(latest, bucket, bucket->live->pdata[left - 1], error))
                return FALSE;
    }
    /* The file index of a file that is gone needs no step. */
    for (guint i = 0; i < latest->amendment->removed->len; i++) {
        MetaSlice extra;
        for (MetaArrayIter iter =
                 meta_array_iter(&((MetaEntry *)latest->amendment->removed->pdata[i])->extra_files);
             meta_array_next(&iter, &extra);)
            if (meta_is_file_index(extra) && meta_latest_loss(latest, extra) != NULL)
                g_ptr_array_add(latest->bypassed, meta_latest_loss(latest, extra));
    }
    return TRUE;
}
