/* The indexes of the commit that mends a latest snapshot. Java keeps one file of each kind for a bucket. */
#include "meta/base/name.h"
#include "meta/repair/latest.h"

#define FOREACH_INDEX(entry, latest)                                                                         \
    for (const MetaIndexEntry *entry = (latest)->index != NULL ? (void *)(latest)->index->rows->data : NULL, \
                              *entries_end = entry != NULL ? entry + (latest)->index->rows->len : NULL;      \
         entry != entries_end; entry++)

static gboolean is_vector_file_of(const MetaIndexEntry *entry, const MetaLatestBucket *bucket)
{
    return meta_index_is(entry, META_DELETION_VECTORS) &&
           meta_bucket_equal(meta_bucket_of(entry), bucket->id);
}

/* Recomputes the vectors that `entry` has lost, and adds a step that says how many deleted rows come back. */
static void recompute_lost(MetaLatest *latest, MetaLatestBucket *bucket, const MetaIndexEntry *entry,
                           MetaFinding *finding)
{
    gboolean is_complete = FALSE;
    g_autoptr(GHashTable) known = meta_vectors_recompute(latest->mender, latest->snapshot, latest->schema,
                                                         bucket->id, bucket->live, &is_complete);
    gint64 revived = 0;
    gboolean is_counted = TRUE;
    MetaVectorRange range;
    for (MetaArrayIter iter = meta_array_iter(&entry->vectors); meta_array_next(&iter, &range);) {
        g_autofree char *name = meta_slice_dup(range.data_file);
        if (meta_entries_find(bucket->live, range.data_file) == NULL ||
            g_hash_table_contains(bucket->vectors, name))
            continue;
        gint64 count = meta_vectors_count(known, range.data_file);
        is_counted &= range.cardinality == META_ABSENT ? is_complete : count <= range.cardinality;
        revived += range.cardinality != META_ABSENT ? range.cardinality - count : 0;
        if (count > 0)
            g_hash_table_insert(bucket->vectors, g_strdup(name),
                                roaring_bitmap_copy(g_hash_table_lookup(known, name)));
    }
    gboolean is_exact = is_counted && revived == 0;
    MetaStep *step =
        meta_plan_step(latest->plan, "recompute-index", finding->path, "%s; %s", finding->message,
                       is_exact ? "the bucket's other files show every deleted row"
                                : "the deleted rows that the bucket's other files do not show come back");
    if (!is_exact)
        meta_loss_add_partition(meta_step_lose(step, is_counted ? revived : META_ABSENT), latest->schema,
                                bucket->id.partition);
}

gboolean meta_latest_open_vectors(MetaLatest *latest, MetaLatestBucket *bucket, GError **error)
{
    if (bucket->vectors != NULL)
        return TRUE;
    bucket->vectors = meta_vectors_new();
    FOREACH_INDEX (entry, latest) {
        if (!is_vector_file_of(entry, bucket))
            continue;
        MetaFinding *finding = meta_latest_loss(latest, entry->stored_name);
        if (!meta_vectors_read(latest->branch, latest->schema, entry, bucket->vectors,
                               finding == NULL ? error : NULL) &&
            finding == NULL)
            return FALSE;
        if (finding != NULL)
            recompute_lost(latest, bucket, entry, finding);
    }
    return TRUE;
}

/* Adds the fingerprint of each vector in an index file. FALSE if it is not a whole file of vectors. */
static gboolean add_records(MetaHashSet *records, MetaSlice file)
{
    const gsize frame = 2 * sizeof(guint32);
    gsize at = 1;
    while (file.size > frame && at <= file.size - frame &&
           meta_load_be32(file.data + at) <= file.size - frame - at) {
        gsize size = meta_load_be32(file.data + at) + frame;
        meta_hash_set_add(records, meta_hash((MetaSlice){file.data + at, size}));
        at += size;
    }
    return at == file.size && file.data[0] == META_VECTOR_FILE_VERSION;
}

/* Checks the recomputed vectors against the index files that only the lost index manifest named. */
static gboolean match_unheld(MetaLatest *latest, const GString *recomputed, gboolean is_complete,
                             gboolean *matches, GError **error)
{
    const GPtrArray *unheld = meta_mender_unheld(latest->mender, error);
    g_auto(MetaHashSet) records = {0};
    g_auto(MetaHashSet) stored = {0};
    add_records(&records, meta_slice_of_text(recomputed));
    gsize own_count = records.count;
    for (guint i = 0; unheld != NULL && i < unheld->len; i++) {
        const MetaDirEntry *file = unheld->pdata[i];
        if (!meta_path_is_index_file(file->name))
            continue;
        g_autoptr(GBytes) bytes =
            meta_storage_read(latest->branch->table->storage, file->name, G_MAXINT32, NULL, error);
        g_auto(MetaHashSet) trial = {0};
        if (bytes == NULL)
            return FALSE;
        if (add_records(&trial, meta_slice_of_bytes(bytes))) {
            add_records(&records, meta_slice_of_bytes(bytes));
            add_records(&stored, meta_slice_of_bytes(bytes));
        }
    }
    *matches = records.count == own_count && (is_complete || (own_count > 0 && stored.count == own_count));
    return unheld != NULL;
}

static gboolean recompute_all(MetaLatest *latest, const MetaFinding *finding, GError **error)
{
    const MetaSchema *schema = latest->schema;
    gboolean is_dynamic =
        schema->primary_keys->len > 0 && g_str_equal(meta_schema_option(schema, "bucket", "-1"), "-1") &&
        schema->primary_keys->len == schema->trimmed_keys->len + schema->partition_keys->len;
    g_autoptr(GString) recomputed = g_string_new(NULL);
    gboolean all_complete = TRUE;
    gboolean is_exact = TRUE;
    for (guint i = 0; i < latest->buckets->len; i++) {
        MetaLatestBucket *bucket = latest->buckets->pdata[i];
        gboolean is_complete = FALSE;
        bucket->needs_hash_index = is_dynamic;
        if (!latest->rules.deletion_vectors)
            continue;
        bucket->vectors = meta_vectors_recompute(latest->mender, latest->snapshot, latest->schema, bucket->id,
                                                 bucket->live, &is_complete);
        all_complete &= is_complete;
        g_autoptr(GList) vectors = g_hash_table_get_values(bucket->vectors);
        for (const GList *each = vectors; each != NULL; each = each->next)
            meta_vectors_append(recomputed, (MetaSlice){0}, each->data, schema);
    }
    if (latest->rules.deletion_vectors && !match_unheld(latest, recomputed, all_complete, &is_exact, error))
        return FALSE;
    /* Without a primary key, equal bytes do not show that a vector is for the same file. */
    is_exact &= !latest->rules.deletion_vectors || schema->primary_keys->len > 0;
    MetaStep *step =
        meta_plan_step(latest->plan, "recompute-index", finding->path,
                       "%s; deletion vectors and hash indexes are computed from the other files, and other "
                       "indexes must be built again%s",
                       finding->message, is_exact ? "" : ". Deleted rows may come back");
    if (!is_exact)
        meta_step_lose(step, META_ABSENT);
    latest->changes_index = TRUE;
    return TRUE;
}

gboolean meta_latest_mend_indexes(MetaLatest *latest, const MetaFinding *lost_manifest, GError **error)
{
    if (lost_manifest != NULL)
        return recompute_all(latest, lost_manifest, error);
    FOREACH_INDEX (entry, latest) {
        MetaFinding *finding = meta_latest_loss(latest, entry->stored_name);
        MetaLatestBucket *bucket = meta_latest_bucket(latest, meta_bucket_of(entry));
        if (finding == NULL)
            continue;
        if (meta_index_is(entry, META_DELETION_VECTORS)) {
            if (!meta_latest_open_vectors(latest, bucket, error))
                return FALSE;
        } else if (meta_index_is(entry, META_HASH_INDEX)) {
            bucket->needs_hash_index = TRUE;
            meta_plan_step(latest->plan, "recompute-index", finding->path,
                           "%s; the bucket's files have its keys", finding->message);
        } else {
            latest->changes_index = TRUE;
            meta_plan_step(latest->plan, "drop-index", finding->path, "%s; build the index again",
                           finding->message);
        }
    }
    /* A damaged file has a finding for each of its vectors. */
    for (guint i = 0; latest->index != NULL && i < latest->mender->findings->len; i++) {
        MetaFinding *finding = latest->mender->findings->pdata[i];
        const MetaWalkFile *named = g_hash_table_lookup(latest->mender->named, finding->path);
        if (named != NULL && named->file.kind == META_FILE_INDEX && meta_finding_is_loss(finding) &&
            meta_latest_loss(latest, meta_slice_of_string(meta_path_name(finding->path))) != NULL)
            g_ptr_array_add(latest->bypassed, finding);
    }
    return TRUE;
}

static gboolean put_index(MetaLatest *latest, const MetaLatestBucket *bucket, const char *type, GBytes *bytes,
                          const GArray *vectors, MetaAvroWriter *writer, GError **error)
{
    gint64 size = (gint64)g_bytes_get_size(bytes);
    if (size == 0)
        return TRUE;
    g_autofree char *name = meta_plan_new_name(latest->plan, "index-", "");
    const MetaIndexEntry entry = {META_ADD,
                                  bucket->id.partition,
                                  bucket->id.number,
                                  meta_slice_of_string(type),
                                  name,
                                  size,
                                  vectors != NULL ? vectors->len : size / (gint64)sizeof(guint32),
                                  .global.first_row_id = META_ABSENT,
                                  .stored_name = meta_slice_of_string(name)};
    g_autoptr(MetaResolver) resolver =
        meta_resolver_new(latest->branch, latest->schema, META_RESOLVE_STREAMING);
    g_autoptr(GString) path = g_string_new(NULL);
    if (!meta_index_path(resolver, latest->schema, &entry, path, error))
        return FALSE;
    meta_overlay_put(latest->plan->overlay, path->str, bytes);
    meta_write_index_entry(writer, &entry, vectors);
    return TRUE;
}

static gboolean write_bucket(MetaLatest *latest, const MetaLatestBucket *bucket, MetaAvroWriter *writer,
                             GError **error)
{
    GString *file = g_string_new(NULL);
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(MetaVectorRange));
    for (guint i = 0; bucket->vectors != NULL && i < bucket->live->len; i++) {
        const MetaEntry *entry = bucket->live->pdata[i];
        g_autofree char *name = meta_slice_dup(entry->file_name);
        if (meta_vectors_count(bucket->vectors, entry->file_name) == 0)
            continue;
        MetaVectorRange range = meta_vectors_append(
            file, entry->file_name, g_hash_table_lookup(bucket->vectors, name), latest->schema);
        g_array_append_val(ranges, range);
    }
    g_autoptr(GBytes) vectors = g_string_free_to_bytes(file);
    if (!put_index(latest, bucket, META_DELETION_VECTORS, vectors, ranges, writer, error))
        return FALSE;
    g_autoptr(GBytes) hashes =
        bucket->needs_hash_index ? meta_hash_index_compute(latest->branch, bucket->live, error) : NULL;
    return !bucket->needs_hash_index ||
           (hashes != NULL && put_index(latest, bucket, META_HASH_INDEX, hashes, NULL, writer, error));
}

static gboolean has_dangling_vector(const MetaIndexEntry *entry, const MetaLatestBucket *bucket)
{
    MetaVectorRange range;
    for (MetaArrayIter iter = meta_array_iter(&entry->vectors); meta_array_next(&iter, &range);)
        if (meta_entries_find(bucket->live, range.data_file) == NULL)
            return TRUE;
    return FALSE;
}

/* An index of a column would still have the values of files that are gone. */
static gboolean is_outdated(const MetaLatest *latest, const MetaIndexEntry *entry,
                            const MetaLatestBucket *bucket)
{
    const MetaAmendment *amendment = latest->amendment;
    const MetaEntry range = {.first_row_id = entry->global.first_row_id,
                             .row_count =
                                 meta_add(entry->global.last_row_id, 1 - MAX(entry->global.first_row_id, 0))};
    if (latest->schema->primary_keys->len > 0)
        return bucket != NULL && bucket->has_other_files;
    for (guint i = 0; i < amendment->removed->len; i++)
        if (meta_entries_share_rows(amendment->removed->pdata[i], &range))
            return TRUE;
    return amendment->has_holes;
}

gboolean meta_latest_write_indexes(MetaLatest *latest, GError **error)
{
    g_autoptr(MetaAvroWriter) writer = meta_avro_writer_new(meta_index_schema);
    FOREACH_INDEX (entry, latest) {
        MetaLatestBucket *bucket = meta_latest_bucket(latest, meta_bucket_of(entry));
        if (bucket != NULL && has_dangling_vector(entry, bucket) &&
            !meta_latest_open_vectors(latest, bucket, error))
            return FALSE;
    }
    FOREACH_INDEX (entry, latest) {
        const MetaLatestBucket *bucket = meta_latest_bucket(latest, meta_bucket_of(entry));
        gboolean goes = meta_latest_loss(latest, entry->stored_name) != NULL;
        if (meta_index_is(entry, META_DELETION_VECTORS)) {
            goes = bucket != NULL && bucket->vectors != NULL;
        } else if (!goes && entry->global.first_row_id != META_ABSENT &&
                   (goes = is_outdated(latest, entry, bucket))) {
            meta_plan_step(latest->plan, "drop-index", entry->name,
                           "the files that it covers change; build the index again");
        }
        latest->changes_index |= goes;
        if (!goes)
            meta_write_index_entry(writer, entry, NULL);
    }
    gint64 kept = writer->count;
    for (guint i = 0; i < latest->buckets->len; i++)
        if (!write_bucket(latest, latest->buckets->pdata[i], writer, error))
            return FALSE;
    if (latest->changes_index || writer->count > kept)
        latest->amendment->index = g_steal_pointer(&writer);
    return latest->amendment->index == NULL || latest->index == NULL ||
           meta_manifest_check_fields(latest->branch->table, latest->snapshot->index_manifest,
                                      meta_index_schema, error);
}
