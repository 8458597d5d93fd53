/* Planning the one commit that makes a branch's latest snapshot sound. Only the buckets at fault are held. */
#include "meta/repair/latest.h"

#include "meta/base/name.h"

/* What the findings of the snapshot ask for. */
typedef struct {
    MetaLatest *latest;
    GHashTable *concerned; /* the names of files whose buckets are needed */
    GPtrArray *conflicts;  /* findings of entries or counts that do not add up */
    GPtrArray *holes;      /* findings of a lost manifest or delta list */
    const MetaFinding *index_manifest;
    const MetaFinding *statistics;
} Needs;

static guint bucket_id_hash(gconstpointer key)
{
    const MetaBucketId *id = key;
    return meta_slice_key_hash(&id->partition) + (guint)id->number;
}

static gboolean bucket_id_equal(gconstpointer a, gconstpointer b)
{
    return meta_bucket_equal(*(const MetaBucketId *)a, *(const MetaBucketId *)b);
}

static void bucket_free(gpointer data)
{
    MetaLatestBucket *bucket = data;
    g_free((gpointer)bucket->id.partition.data);
    g_ptr_array_unref(bucket->live);
    g_clear_pointer(&bucket->vectors, g_hash_table_unref);
    g_free(bucket);
}

static MetaLatestBucket *want_bucket(MetaLatest *latest, MetaBucketId id)
{
    MetaLatestBucket *bucket = meta_latest_bucket(latest, id);
    if (bucket != NULL)
        return bucket;
    bucket = g_new(MetaLatestBucket, 1);
    *bucket =
        (MetaLatestBucket){{{g_memdup2(id.partition.data, id.partition.size), id.partition.size}, id.number},
                           .live = g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(latest->buckets, bucket);
    g_hash_table_insert(latest->by_id, &bucket->id, bucket);
    return bucket;
}

static void index_by_name(GHashTable *table, const MetaFinding *finding)
{
    const MetaSlice name = meta_slice_of_string(meta_path_name(finding->path));
    g_hash_table_insert(table, g_memdup2(&name, sizeof name), (gpointer)finding);
}

static gboolean is_changelog(const MetaLatest *latest, const MetaWalkFile *named, const char *name,
                             guint32 root)
{
    if (named != NULL)
        return (named->file.kind == META_FILE_LIST || named->file.kind == META_FILE_MANIFEST) &&
               !meta_set_has(named->scanners, root);
    const char *prefix = meta_schema_option(latest->schema, "changelog-file.prefix", "changelog-");
    return meta_file_name_is_packed(meta_slice_of_string(name)) ||
           (g_str_has_prefix(name, prefix) &&
            !g_str_has_prefix(meta_schema_option(latest->schema, "data-file.prefix", "data-"), prefix));
}

/* FALSE if the snapshot's files are unknown because of it, so that no commit can be made. */
static gboolean sort_finding(Needs *needs, MetaFinding *finding, guint32 root)
{
    static const char *const conflicts[] = {"added-twice", "deleted-not-added", "added-after-deletion",
                                            "row-count",   "dangling-vector",   "key-overlap",
                                            NULL};
    static const char *const blockers[] = {"unreadable", "partition-directory", "wrong-id", NULL};
    MetaLatest *latest = needs->latest;
    const MetaWalkFile *named = g_hash_table_lookup(latest->mender->named, finding->path);
    const char *name = meta_path_name(finding->path);
    MetaFileKind kind = named != NULL ? named->file.kind : META_FILE_DATA;
    if (g_strv_contains(conflicts, finding->kind)) {
        g_ptr_array_add(needs->conflicts, finding);
        index_by_name(needs->concerned, finding);
    } else if (meta_finding_is(finding, "wrong-index")) {
        index_by_name(latest->misindexed, finding);
        index_by_name(needs->concerned, finding);
    } else if (!meta_finding_is_loss(finding) || kind == META_FILE_BLOB_PACK || kind == META_FILE_EXTRA) {
        return !g_strv_contains(blockers, finding->kind);
    } else if (kind == META_FILE_SCHEMA || g_str_equal(name, latest->snapshot->lists[META_BASE_LIST].name)) {
        return FALSE;
    } else if (is_changelog(latest, named, name, root)) {
        /* It is lost only to streams, and no commit brings it back. */
        g_hash_table_add(latest->mender->bypassed, finding);
        return TRUE;
    } else if (kind == META_FILE_LIST || kind == META_FILE_MANIFEST) {
        g_ptr_array_add(needs->holes, finding);
    } else if (kind == META_FILE_INDEX_MANIFEST || kind == META_FILE_STATISTICS) {
        *(kind == META_FILE_STATISTICS ? &needs->statistics : &needs->index_manifest) = finding;
    } else {
        index_by_name(latest->lost, finding);
        index_by_name(needs->concerned, finding);
        return TRUE;
    }
    g_ptr_array_add(latest->bypassed, finding);
    return TRUE;
}

static gboolean note_concerned(gpointer user, const MetaEntry *entry, GError **error G_GNUC_UNUSED)
{
    const Needs *needs = user;
    gboolean is_concerned = g_hash_table_contains(needs->concerned, &entry->file_name);
    MetaSlice extra;
    for (MetaArrayIter iter = meta_array_iter(&entry->extra_files); meta_array_next(&iter, &extra);)
        is_concerned |= g_hash_table_contains(needs->concerned, &extra);
    if (is_concerned)
        want_bucket(needs->latest, meta_bucket_of(entry));
    return TRUE;
}

static gboolean keep_if_wanted(gpointer user, const MetaEntry *entry, GError **error G_GNUC_UNUSED)
{
    const Needs *needs = user;
    MetaLatest *latest = needs->latest;
    MetaLatestBucket *bucket = needs->holes->len > 0 || needs->index_manifest != NULL
                                   ? want_bucket(latest, meta_bucket_of(entry))
                                   : meta_latest_bucket(latest, meta_bucket_of(entry));
    latest->amendment->base_record_count = meta_add(latest->amendment->base_record_count, entry->row_count);
    if (bucket != NULL)
        g_ptr_array_add(bucket->live, meta_entry_copy(entry));
    return TRUE;
}

static gboolean load_buckets(Needs *needs, GError **error)
{
    MetaLatest *latest = needs->latest;
    MetaTable *table = latest->branch->table;
    const GPtrArray *refs = latest->amendment->manifests.refs;
    if (latest->snapshot->index_manifest != NULL && needs->index_manifest == NULL &&
        (latest->index = meta_index_manifest_load(table, latest->snapshot->index_manifest, error)) == NULL)
        return FALSE;
    for (guint i = 0; latest->index != NULL && i < latest->index->rows->len; i++) {
        const MetaIndexEntry *entry = &g_array_index(latest->index->rows, MetaIndexEntry, i);
        if (needs->holes->len > 0 || g_hash_table_contains(needs->concerned, &entry->stored_name))
            want_bucket(latest, meta_bucket_of(entry));
    }
    return (g_hash_table_size(needs->concerned) == 0 ||
            meta_manifests_scan(table, refs, &(MetaVisitor){.visit = note_concerned}, needs, error)) &&
           meta_visit_live(table, refs, keep_if_wanted, needs, error);
}

static gboolean plan_commit(Needs *needs, GError **error)
{
    MetaLatest *latest = needs->latest;
    latest->amendment = meta_amendment_new(latest->snapshot, latest->mender->walk, error);
    if (latest->amendment == NULL || !meta_amendment_check(latest->amendment, latest->schema, error))
        return FALSE;
    latest->amendment->drops_statistics = needs->statistics != NULL;
    if (needs->statistics != NULL)
        meta_plan_step(latest->plan, "drop-statistics", needs->statistics->path,
                       "the statistics file is %s, which stops every writer; `analyze` makes a new one",
                       needs->statistics->kind);
    return load_buckets(needs, error) && meta_latest_drop_holes(latest, needs->holes, error) &&
           meta_latest_mend_indexes(latest, needs->index_manifest, error) &&
           meta_latest_settle_conflicts(latest, needs->conflicts, error) &&
           (needs->holes->len > 0 || meta_latest_bring_back_inputs(latest, error)) &&
           meta_latest_drop_lost(latest, needs->holes->len > 0, error) &&
           meta_latest_separate_levels(latest, error) && meta_latest_write_indexes(latest, error);
}

/* A commit is planned whole or not at all. */
static gboolean try_commit(Needs *needs, const GPtrArray *findings, GError **error)
{
    MetaLatest *latest = needs->latest;
    MetaPlan *plan = latest->plan;
    guint step_count = plan->steps->len;
    guint edit_count = plan->overlay->edits->len;
    g_autoptr(GError) obstacle = NULL;
    if (plan_commit(needs, &obstacle) && plan->steps->len > step_count) {
        g_ptr_array_add(plan->commits, g_steal_pointer(&latest->amendment));
        for (guint i = 0; i < latest->bypassed->len; i++)
            g_hash_table_add(latest->mender->bypassed, latest->bypassed->pdata[i]);
        return meta_walk_keep_going(latest->mender->walk, error);
    }
    g_ptr_array_set_size(plan->steps, (int)step_count);
    while (plan->overlay->edits->len > edit_count)
        meta_overlay_withdraw(plan->overlay,
                              ((const MetaEdit *)plan->overlay->edits->pdata[edit_count])->path);
    for (guint i = 0; i < findings->len; i++)
        if (!meta_mender_note_obstacle(latest->mender, ((const MetaFinding *)findings->pdata[i])->path,
                                       obstacle, error))
            return FALSE;
    return TRUE;
}

gboolean meta_mend_latest(MetaMender *mender, const MetaWalkBranch *walked, GError **error)
{
    guint32 root = meta_set_last(walked->snapshots);
    g_autoptr(MetaSnapshot) snapshot = meta_mender_load(mender, root);
    g_autoptr(MetaSchema) schema = snapshot != NULL ? meta_schema_load_latest(walked->branch, NULL) : NULL;
    if (schema == NULL)
        return meta_walk_keep_going(mender->walk, error);
    g_autoptr(GPtrArray) buckets = g_ptr_array_new_with_free_func(bucket_free);
    g_autoptr(GHashTable) by_id = g_hash_table_new(bucket_id_hash, bucket_id_equal);
    g_autoptr(GHashTable) lost =
        g_hash_table_new_full(meta_slice_key_hash, meta_slice_key_equal, g_free, NULL);
    g_autoptr(GHashTable) misindexed = g_hash_table_new_similar(lost);
    g_autoptr(GHashTable) concerned = g_hash_table_new_similar(lost);
    g_autoptr(GPtrArray) bypassed = g_ptr_array_new();
    g_autoptr(GPtrArray) conflicts = g_ptr_array_new();
    g_autoptr(GPtrArray) holes = g_ptr_array_new();
    g_autoptr(GPtrArray) findings = g_ptr_array_new();
    MetaLatest latest = {mender,
                         mender->plan,
                         snapshot,
                         walked->branch,
                         schema,
                         .buckets = buckets,
                         .by_id = by_id,
                         .lost = lost,
                         .misindexed = misindexed,
                         .bypassed = bypassed};
    Needs needs = {&latest, concerned, conflicts, holes, NULL, NULL};
    gboolean is_known = TRUE;
    for (guint i = 0; i < mender->findings->len; i++) {
        MetaFinding *finding = mender->findings->pdata[i];
        if (finding->severity != META_PROBLEM || !meta_set_has(finding->roots, root))
            continue;
        g_ptr_array_add(findings, finding);
        is_known &= sort_finding(&needs, finding, root);
    }
    if (!is_known || bypassed->len + g_hash_table_size(lost) == 0)
        return TRUE;
    meta_read_rules_init(&latest.rules, schema);
    gboolean ok = try_commit(&needs, findings, error);
    meta_read_rules_clear(&latest.rules);
    g_clear_pointer(&latest.amendment, meta_amendment_free);
    g_clear_pointer(&latest.index, meta_records_unref);
    return ok;
}
