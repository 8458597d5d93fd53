#include "sketch/analyze/newest.h"

#include "meta/files/lineage.h"
#include "sketch/analyze/state.h"
#include "sketch/store/entry.h"

static gboolean load_stored(SketchCandidates *candidates, const MetaSnapshot *snapshot, GError **error)
{
    g_auto(SketchStore) store = {0};
    g_autoptr(GArray) entries =
        sketch_store_open(&store, snapshot->branch->table, error) ? sketch_entries_list(&store, error) : NULL;
    const SketchEntry *entry = NULL;
    if (entries == NULL || !sketch_entries_find(entries, snapshot, &entry, &candidates->has_expired, error))
        return FALSE;
    if (entry != NULL)
        candidates->stored = sketch_entry_load(&store, entry, &candidates->stored_failure);
    guint64 key = sketch_store_branch_key(snapshot->branch->name);
    candidates->is_own = entry != NULL && entry->branch_key == key;
    for (guint i = 0; entry == NULL && i < entries->len; i++)
        candidates->has_stranded |= g_array_index(entries, SketchEntry, i).branch_key == key;
    return TRUE;
}

gboolean sketch_candidates_load(SketchCandidates *candidates, const MetaSnapshot *snapshot, GError **error)
{
    if (snapshot->statistics != NULL)
        candidates->published = meta_statistics_load(snapshot->branch->table, snapshot->statistics,
                                                     &candidates->published_failure);
    /* A changelog does not keep its statistics from expiry. */
    if (snapshot->series == META_CHANGELOGS && meta_error_is_missing(candidates->published_failure))
        g_clear_error(&candidates->published_failure);
    return load_stored(candidates, snapshot, error);
}

void sketch_candidates_clear(SketchCandidates *candidates)
{
    g_clear_pointer(&candidates->stored, meta_statistics_unref);
    g_clear_pointer(&candidates->published, meta_statistics_unref);
    g_clear_error(&candidates->stored_failure);
    g_clear_error(&candidates->published_failure);
}

gboolean sketch_published_is_newer(const SketchCandidates *candidates)
{
    const MetaStatistics *published = candidates->published;
    const MetaStatistics *stored = candidates->stored;
    if (published == NULL || stored == NULL)
        return published != NULL;
    if (published->snapshot_id == stored->snapshot_id)
        return published->schema_id > stored->schema_id;
    /* Once the entry's snapshot has expired, only a later analysis of a lower id shows a rollback. */
    return published->snapshot_id > stored->snapshot_id ||
           (candidates->has_expired && published->stored->stat.mtime > stored->stored->stat.mtime);
}

static gboolean has_lost_sidecar(const MetaStatistics *statistics)
{
    const MetaBlob *blob = sketch_state_find_blob(statistics);
    g_autofree char *path = blob != NULL ? meta_statistics_sidecar_path(statistics, blob) : NULL;
    g_autoptr(GError) failure = NULL;
    return path != NULL && !meta_table_stat(statistics->table, path, &(MetaStat){0}, &failure) &&
           meta_error_is_missing(failure);
}

static gboolean takes_published(const SketchCandidates *candidates, SketchNeed need)
{
    const MetaStatistics *published = candidates->published;
    if (need == SKETCH_FIGURES || candidates->stored == NULL || published == NULL)
        return sketch_published_is_newer(candidates);
    return published->blobs->len > 0 &&
           (sketch_published_is_newer(candidates) ? !has_lost_sidecar(published)
                                                  : has_lost_sidecar(candidates->stored));
}

gboolean sketch_newest_load(const MetaSnapshot *snapshot, SketchNeed need, MetaStatistics **newest,
                            GError **error)
{
    g_auto(SketchCandidates) candidates = {0};
    if (!sketch_candidates_load(&candidates, snapshot, error))
        return FALSE;
    /* Damage to the published file is for statistics.json and check to report, where the store can answer. */
    GError **failure = candidates.stored_failure != NULL || candidates.stored != NULL
                           ? &candidates.stored_failure
                           : &candidates.published_failure;
    if (*failure != NULL)
        return meta_pass_on(failure, error);
    *newest = takes_published(&candidates, need) ? g_steal_pointer(&candidates.published)
                                                 : g_steal_pointer(&candidates.stored);
    return TRUE;
}

/* Java hands the name of statistics from each snapshot to the next, so naming them proves descent. */
static gboolean names_statistics(const MetaSnapshot *snapshot, const MetaStatistics *statistics)
{
    g_autoptr(MetaStatistics) named =
        snapshot->statistics != NULL
            ? meta_statistics_load(snapshot->branch->table, snapshot->statistics, NULL)
            : NULL;
    const MetaBlob *theirs = named != NULL ? sketch_state_find_blob(named) : NULL;
    const MetaBlob *ours = sketch_state_find_blob(statistics);
    return theirs != NULL && ours != NULL && g_str_equal(theirs->sidecar, ours->sidecar);
}

gboolean sketch_shares_history(const MetaSnapshot *snapshot, const MetaSchema *schema,
                               const MetaStatistics *statistics, MetaHash analyzed, gboolean *shares,
                               GError **error)
{
    *shares = FALSE;
    if (!meta_schema_flag(schema, "data-evolution.enabled", FALSE) || statistics->snapshot_id > snapshot->id)
        return TRUE;
    *shares = meta_hash_equal(sketch_snapshot_identity(snapshot), analyzed) ||
              names_statistics(snapshot, statistics);
    if (*shares)
        return TRUE;
    g_autoptr(GError) failure = NULL;
    g_autoptr(MetaSnapshot) earlier = meta_snapshot_load(snapshot->branch, statistics->snapshot_id, &failure);
    if (earlier == NULL)
        return meta_forgive_loss(failure, error);
    return !meta_hash_equal(sketch_snapshot_identity(earlier), analyzed) ||
           meta_snapshot_descends(snapshot, earlier, shares, error);
}
