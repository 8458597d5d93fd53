/* Doing without lost manifests, and settling entries that do not add up. */
#include "meta/base/name.h"
#include "meta/repair/latest.h"
#include "meta/repair/ledger.h"

/* A file that a lost manifest moved up seems live at its old level, though a later entry has the new. */
static gboolean omit_stale_levels(MetaLatest *latest, GError **error)
{
    MetaAmendment *amendment = latest->amendment;
    g_autoptr(MetaLedger) ledger = meta_ledger_new(TRUE);
    g_autoptr(GHashTable) highest = g_hash_table_new(meta_slice_key_hash, meta_slice_key_equal);
    if (!meta_ledger_enter(ledger, latest->branch->table, amendment->manifests.refs, 1, error))
        return FALSE;
    for (guint i = 0; i < meta_ledger_size(ledger); i++) {
        MetaEntry *entry = meta_ledger_line(ledger, i)->entry;
        const MetaEntry *other = g_hash_table_lookup(highest, &entry->file_name);
        if (meta_ledger_line(ledger, i)->count != 0 && (other == NULL || other->level < entry->level))
            g_hash_table_insert(highest, &entry->file_name, entry);
    }
    for (guint i = 0; i < latest->buckets->len; i++) {
        GPtrArray *live = ((MetaLatestBucket *)latest->buckets->pdata[i])->live;
        for (guint left = live->len; left > 0; left--) {
            const MetaEntry *entry = live->pdata[left - 1];
            const MetaEntry *top = g_hash_table_lookup(highest, &entry->file_name);
            if (top == NULL || top->level <= entry->level)
                continue;
            meta_hash_set_add(&amendment->omitted, meta_entry_identity(entry));
            amendment->base_record_count -= entry->row_count;
            g_ptr_array_remove_index(live, left - 1);
        }
    }
    return TRUE;
}

gboolean meta_latest_drop_holes(MetaLatest *latest, const GPtrArray *holes, GError **error)
{
    if (holes->len > 0 && !omit_stale_levels(latest, error))
        return FALSE;
    gint64 lacking = meta_add(latest->snapshot->total_record_count, -latest->amendment->base_record_count);
    for (guint i = 0; i < holes->len; i++) {
        const MetaFinding *finding = holes->pdata[i];
        g_autofree char *cause = meta_mender_explain(latest->mender, finding);
        MetaStep *step = meta_plan_step(
            latest->plan, "drop-manifest", finding->path,
            "%s; the rows that it added are lost, and those that it deleted may come back", cause);
        MetaLoss *loss = meta_step_lose(step, holes->len == 1 && lacking > 0 ? lacking : META_ABSENT);
        if (!meta_mender_name_unreferenced(latest->mender, latest->schema, loss, error))
            return FALSE;
    }
    return TRUE;
}

/* The commit that deleted such a file will delete it from the storage when it expires. */
static gboolean rename_if_live(MetaLatest *latest, const MetaFinding *finding, GError **error)
{
    for (guint i = 0; i < latest->buckets->len; i++) {
        MetaLatestBucket *bucket = latest->buckets->pdata[i];
        MetaEntry *entry =
            meta_entries_find(bucket->live, meta_slice_of_string(meta_path_name(finding->path)));
        if (entry == NULL || meta_latest_loss(latest, entry->file_name) != NULL)
            continue;
        if (!meta_latest_open_vectors(latest, bucket, error) ||
            !meta_latest_add_copy(latest, bucket, entry, bucket->vectors, error))
            return FALSE;
        meta_latest_remove(latest, bucket, entry);
    }
    return TRUE;
}

gboolean meta_latest_settle_conflicts(MetaLatest *latest, const GPtrArray *conflicts, GError **error)
{
    for (guint i = 0; i < conflicts->len; i++) {
        const MetaFinding *finding = conflicts->pdata[i];
        if (meta_finding_is(finding, "key-overlap"))
            continue;
        gboolean is_vector = meta_finding_is(finding, "dangling-vector");
        latest->amendment->rewrites_base |= !is_vector;
        if (meta_finding_is(finding, "added-after-deletion") && !rename_if_live(latest, finding, error))
            return FALSE;
        MetaStep *step = meta_plan_step(
            latest->plan, "commit-consistent", finding->path, "%s; %s", finding->message,
            is_vector ? "the vector is dropped" : "each live file is listed once, and counted");
        /* Entries that have vanished show as a total that is too high, and as files that nothing holds. */
        gint64 lacking =
            meta_add(latest->snapshot->total_record_count, -latest->amendment->base_record_count);
        if (!meta_finding_is(finding, "row-count") || lacking <= 0)
            continue;
        const GPtrArray *unheld = meta_mender_unheld(latest->mender, error);
        if (unheld == NULL || (meta_unheld_has_data_file(unheld, latest->schema) &&
                               !meta_mender_name_unreferenced(latest->mender, latest->schema,
                                                              meta_step_lose(step, lacking), error)))
            return FALSE;
    }
    return TRUE;
}
