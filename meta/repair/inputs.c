/* Taking back a compaction in one bucket, where an output is lost and the inputs are still there. */
#include "meta/repair/latest.h"
#include "meta/repair/ledger.h"
#include "meta/repair/stored-rows.h"

typedef struct {
    MetaLatest *latest;
    MetaLatestBucket *bucket;
    const MetaSnapshot *snapshot;
    const MetaLedger *state; /* the bucket's files as of that snapshot */
    GPtrArray *inputs;       /* MetaEntry of `state` */
    GPtrArray *outputs;      /* MetaEntry of the bucket's `live` */
    GPtrArray *lost;         /* the MetaFinding of those */
    GHashTable *vectors;     /* the bucket's, before the compaction */
    gboolean keeps_levels;   /* nothing above level 0 has changed since */
    const char *doubt;       /* how the rows can differ from those of the latest snapshot */
} Reversal;

static gboolean was_live(const Reversal *reversal, const MetaEntry *entry)
{
    const MetaLedgerLine *line = meta_packed_map_find(&reversal->state->lines, meta_entry_identity(entry));
    return line != NULL && line->count > 0;
}

static gboolean is_damaged(const MetaMender *mender, const char *path)
{
    for (guint i = 0; i < mender->findings->len; i++) {
        const MetaFinding *finding = mender->findings->pdata[i];
        if (meta_finding_is(finding, "damaged") && g_str_equal(finding->path, path))
            return TRUE;
    }
    return FALSE;
}

static gboolean check_inputs(const Reversal *reversal, GError **error)
{
    const MetaLatest *latest = reversal->latest;
    gint64 surplus = 0;
    for (guint i = 0; i < reversal->inputs->len; i++) {
        const MetaEntry *entry = reversal->inputs->pdata[i];
        g_autofree char *path = meta_entry_path(latest->branch, latest->schema, entry, error);
        if (path == NULL)
            return FALSE;
        if (!meta_entry_file_exists(latest->branch->table, path, entry))
            return meta_unproved(error, "%s, from which it was compacted, is gone", path);
        if (is_damaged(latest->mender, path))
            return meta_unproved(error, "%s, from which it was compacted, is damaged", path);
        MetaSlice extra;
        for (MetaArrayIter iter = meta_array_iter(&entry->extra_files); meta_array_next(&iter, &extra);)
            if (!meta_is_file_index(extra))
                return meta_unproved(error, "%s, from which it was compacted, has extra files", path);
        surplus += entry->row_count - meta_vectors_count(reversal->vectors, entry->file_name);
    }
    for (guint i = 0; i < reversal->outputs->len; i++)
        surplus -= ((const MetaEntry *)reversal->outputs->pdata[i])->row_count;
    gboolean merges = latest->schema->primary_keys->len > 0 || latest->rules.data_evolution;
    return surplus == 0 || (merges && surplus > 0) ||
           meta_unproved(error, "the rows of its compaction's inputs are not those of the outputs");
}

static gboolean differs_in(gpointer name, gpointer positions, gpointer other)
{
    const MetaPositions *twin = g_hash_table_lookup(other, name);
    return twin == NULL || !roaring_bitmap_equals(positions, twin);
}

static gboolean judge_vectors(Reversal *reversal, GError **error)
{
    MetaLatest *latest = reversal->latest;
    MetaLatestBucket *bucket = reversal->bucket;
    if (!latest->rules.deletion_vectors)
        return TRUE;
    if (!meta_latest_open_vectors(latest, bucket, error))
        return FALSE;
    gboolean has_deletions = FALSE;
    for (guint i = 0; i < reversal->outputs->len; i++)
        has_deletions |= meta_vectors_count(bucket->vectors,
                                            ((const MetaEntry *)reversal->outputs->pdata[i])->file_name) > 0;
    if (latest->rules.data_evolution)
        return g_hash_table_size(bucket->vectors) + g_hash_table_size(reversal->vectors) == 0 ||
               meta_unproved(error, "deletion vectors depend on the files of its row range");
    if (latest->schema->primary_keys->len == 0) {
        reversal->doubt =
            has_deletions ? "the rows that were deleted from the outputs since come back" : NULL;
        return TRUE;
    }
    g_autoptr(GHashTable) then = meta_vectors_load(reversal->snapshot, latest->schema, bucket->id, error);
    if (then != NULL)
        reversal->keeps_levels &= g_hash_table_size(then) == g_hash_table_size(bucket->vectors) &&
                                  g_hash_table_find(then, differs_in, bucket->vectors) == NULL;
    return then != NULL;
}

static gboolean judge_later_files(Reversal *reversal, GError **error)
{
    const MetaLatest *latest = reversal->latest;
    gboolean has_keys = latest->schema->primary_keys->len > 0;
    for (guint i = 0; i < reversal->bucket->live->len; i++) {
        const MetaEntry *entry = reversal->bucket->live->pdata[i];
        if (was_live(reversal, entry))
            continue;
        reversal->keeps_levels &= entry->level == 0;
        for (guint at = 0; !g_ptr_array_find(reversal->outputs, entry, NULL) && at < reversal->inputs->len;
             at++) {
            const MetaEntry *input = reversal->inputs->pdata[at];
            if (latest->rules.data_evolution && meta_entries_share_rows(entry, input))
                return meta_unproved(error,
                                     "columns have been written for the compacted range of rows since");
            /* The numbers of records that the compaction dropped can have been given out again. */
            if (has_keys && entry->min_sequence <= input->max_sequence)
                reversal->doubt = "a later record can lose to an older one with a higher sequence number";
        }
    }
    if (!judge_vectors(reversal, error))
        return FALSE;
    for (guint i = 0; has_keys && latest->rules.skips_level_0 && i < reversal->inputs->len; i++)
        if (((const MetaEntry *)reversal->inputs->pdata[i])->level == 0)
            reversal->doubt = "batch reads miss the records at level 0 until the next compaction";
    if (meta_schema_option(latest->schema, "record-level.expire-time", NULL) != NULL)
        reversal->doubt = "records that had expired come back until the next compaction";
    return !has_keys || reversal->keeps_levels || meta_latest_ignores_levels(latest) ||
           meta_unproved(error, "later compactions have built on it");
}

static void describe(const Reversal *reversal)
{
    MetaLatest *latest = reversal->latest;
    for (guint i = 0; i < reversal->lost->len; i++) {
        MetaFinding *finding = reversal->lost->pdata[i];
        MetaStep *step = meta_plan_step(
            latest->plan, "commit-inputs", finding->path,
            "%s; copies of the files that snapshot " ID " compacted into it take its place%s%s",
            finding->message, reversal->snapshot->id, reversal->doubt != NULL ? ", but " : "",
            reversal->doubt != NULL ? reversal->doubt : "");
        if (reversal->doubt != NULL)
            meta_loss_add_partition(meta_step_lose(step, META_ABSENT), latest->schema,
                                    reversal->bucket->id.partition);
        g_ptr_array_add(latest->bypassed, finding);
    }
}

static gboolean reverse(const Reversal *reversal, GError **error)
{
    MetaLatest *latest = reversal->latest;
    MetaLatestBucket *bucket = reversal->bucket;
    gboolean has_keys = latest->schema->primary_keys->len > 0;
    gboolean flattens = has_keys && !reversal->keeps_levels;
    gint64 top = 0;
    describe(reversal);
    for (guint i = 0; i < reversal->outputs->len; i++) {
        MetaEntry *output = reversal->outputs->pdata[i];
        const MetaEntry *moved = meta_entries_find(reversal->inputs, output->file_name);
        top = MAX(top, output->level);
        if (moved != NULL)
            meta_latest_move(latest, bucket, output, flattens ? 0 : moved->level);
        else
            meta_latest_remove(latest, bucket, output);
    }
    for (guint left = bucket->live->len; flattens && left > 0; left--)
        if (((const MetaEntry *)bucket->live->pdata[left - 1])->level <= top)
            meta_latest_move(latest, bucket, bucket->live->pdata[left - 1], 0);
    /* The compaction also marked the records that its inputs supersede, and the next one must find those. */
    if (has_keys && latest->rules.deletion_vectors) {
        g_hash_table_unref(bucket->vectors);
        bucket->vectors = meta_vectors_new();
        GHashTableIter iter;
        gpointer name = NULL;
        gpointer positions = NULL;
        for (g_hash_table_iter_init(&iter, reversal->vectors);
             g_hash_table_iter_next(&iter, &name, &positions);)
            g_hash_table_insert(bucket->vectors, g_strdup(name), roaring_bitmap_copy(positions));
    }
    for (guint i = 0; i < reversal->inputs->len; i++) {
        MetaEntry input = *(const MetaEntry *)reversal->inputs->pdata[i];
        input.level = flattens ? 0 : input.level;
        if (meta_entries_find(bucket->live, input.file_name) == NULL &&
            !meta_latest_add_copy(latest, bucket, &input, reversal->vectors, error))
            return FALSE;
    }
    return TRUE;
}

/* The inputs are taken as they were added, since a DELETE can have other sequence numbers. */
static gboolean gather(Reversal *reversal, const MetaLedger *delta, GError **error)
{
    for (guint i = 0; i < meta_ledger_size(delta); i++) {
        const MetaLedgerLine *line = meta_ledger_line(delta, i);
        if (line->count == 0 || !meta_bucket_admits(&reversal->bucket->id, line->entry))
            continue;
        const MetaLedgerLine *added = meta_packed_map_find(&reversal->state->lines, line->identity);
        MetaEntry *entry = line->count > 0 ? meta_entries_find(reversal->bucket->live, line->entry->file_name)
                                           : added->entry;
        if (entry == NULL)
            return meta_unproved(error, "other outputs of its compaction have been replaced since");
        g_ptr_array_add(line->count > 0 ? reversal->outputs : reversal->inputs, entry);
    }
    return TRUE;
}

static gboolean try_bucket(MetaLatest *latest, MetaLatestBucket *bucket, const MetaSnapshot *snapshot,
                           const MetaLedger *delta, GError **error)
{
    g_autoptr(GPtrArray) lost = g_ptr_array_new();
    for (guint i = 0; i < meta_ledger_size(delta); i++) {
        const MetaLedgerLine *line = meta_ledger_line(delta, i);
        MetaFinding *finding = meta_latest_loss(latest, line->entry->file_name);
        if (line->count > 0 && finding != NULL &&
            meta_entries_find(bucket->live, line->entry->file_name) != NULL)
            g_ptr_array_add(lost, finding);
    }
    if (lost->len == 0)
        return TRUE;
    g_autoptr(MetaLedger) state = meta_ledger_new_filtered(meta_bucket_admits, &bucket->id);
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_autoptr(GPtrArray) outputs = g_ptr_array_new();
    g_autoptr(MetaSnapshot) before = meta_mender_load_id(latest->mender, latest->branch, snapshot->id - 1);
    g_autoptr(GHashTable) vectors = !latest->rules.deletion_vectors ? meta_vectors_new()
                                    : before != NULL
                                        ? meta_vectors_load(before, latest->schema, bucket->id, NULL)
                                        : NULL;
    g_auto(MetaManifests) manifests = {0};
    g_autoptr(GError) obstacle = NULL;
    Reversal reversal = {latest, bucket, snapshot, state, inputs, outputs, lost, vectors, TRUE, NULL};
    if ((vectors != NULL ||
         meta_unproved(&obstacle, "the deletion vectors of its compaction's inputs are gone")) &&
        meta_manifests_load(&manifests, snapshot, &obstacle) &&
        meta_ledger_enter(state, latest->branch->table, manifests.refs, 1, &obstacle) &&
        gather(&reversal, delta, &obstacle) && check_inputs(&reversal, &obstacle) &&
        judge_later_files(&reversal, &obstacle))
        return reverse(&reversal, error);
    for (guint i = 0; i < lost->len; i++)
        if (!meta_mender_note_obstacle(latest->mender, ((const MetaFinding *)lost->pdata[i])->path, obstacle,
                                       error))
            return FALSE;
    return TRUE;
}

static gboolean has_lost_output(const MetaLatest *latest)
{
    for (guint i = 0; i < latest->buckets->len; i++) {
        const GPtrArray *live = ((const MetaLatestBucket *)latest->buckets->pdata[i])->live;
        for (guint at = 0; at < live->len; at++) {
            const MetaEntry *entry = live->pdata[at];
            if (entry->file_source != META_SOURCE_APPEND &&
                meta_latest_loss(latest, entry->file_name) != NULL)
                return TRUE;
        }
    }
    return FALSE;
}

static gboolean is_in_wanted_bucket(gconstpointer latest, const MetaEntry *entry)
{
    return meta_latest_bucket(latest, meta_bucket_of(entry)) != NULL;
}

gboolean meta_latest_bring_back_inputs(MetaLatest *latest, GError **error)
{
    /* Postponed records are compacted into other buckets than their own. */
    if (meta_schema_option_is(latest->schema, "bucket", "-2"))
        return TRUE;
    for (gint64 id = latest->snapshot->id; has_lost_output(latest); id--) {
        g_autoptr(MetaSnapshot) snapshot = meta_mender_load_id(latest->mender, latest->branch, id);
        if (snapshot == NULL)
            break;
        g_autoptr(MetaLedger) delta = meta_ledger_new_filtered(is_in_wanted_bucket, latest);
        if (!g_str_equal(snapshot->commit_kind, "COMPACT") || !meta_ledger_enter_delta(delta, snapshot))
            continue;
        for (guint i = 0; i < latest->buckets->len; i++)
            if (!try_bucket(latest, latest->buckets->pdata[i], snapshot, delta, error))
                return FALSE;
    }
    return TRUE;
}
