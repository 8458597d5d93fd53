#include "meta/files/sorted-ranges.h"

#include "meta/avro/encoder.h"
#include "meta/base/parallel.h"
#include "meta/base/sorter.h"
#include "meta/base/turns.h"
#include "meta/manifest/scan.h"

/* A batch ends with the range that takes it past this cost. A set of files past it is started anew. */
#define BATCH_COST ((gsize)1 << 20)
#define RESERVATION_STEP (BATCH_COST / 2)
/* About what is rendered for each column of a range. */
#define COLUMN_TEXT_COST 150
/* What a file takes in a batch, besides its record and sequences: itself, a range, and room to sort it. */
#define FILE_COST (sizeof(MetaDataFile) + sizeof(MetaRowRange) + 2 * sizeof(gpointer))
/* What each column of a schema takes, once a file in the batch was written with it. */
#define COLUMN_COST 400

/* A file's record in the sorter is a Head, and then what else a range needs of its entry, in Avro. */
typedef struct {
    const MetaPartition *partition;
    gint64 first_row_id;
    gint64 last_row_id;
    const MetaManifestRef *manifest;
} Head;

static const char body_schema[] =
    "{\"type\":\"record\",\"name\":\"body\",\"fields\":["
    "{\"name\":\"name\",\"type\":\"bytes\"},"
    "{\"name\":\"bucket\",\"type\":\"long\"},"
    "{\"name\":\"rows\",\"type\":\"long\"},"
    "{\"name\":\"sequence\",\"type\":\"long\"},"
    "{\"name\":\"schema\",\"type\":\"long\"},"
    "{\"name\":\"columns\",\"type\":[\"null\",{\"type\":\"array\",\"items\":\"bytes\"}]},"
    "{\"name\":\"sequences\",\"type\":{\"type\":\"array\",\"items\":\"long\"}}]}";

static const MetaBinding body_members[] = {
    {"name", META_BIND_BYTES, offsetof(MetaEntry, file_name), TRUE, NULL},
    {"bucket", META_BIND_INT, offsetof(MetaEntry, bucket), TRUE, NULL},
    {"rows", META_BIND_INT, offsetof(MetaEntry, row_count), TRUE, NULL},
    {"sequence", META_BIND_INT, offsetof(MetaEntry, max_sequence), TRUE, NULL},
    {"schema", META_BIND_INT, offsetof(MetaEntry, schema_id), TRUE, NULL},
    {"columns", META_BIND_ARRAY, offsetof(MetaEntry, write_cols), FALSE, &meta_string_item},
    {"sequences", META_BIND_ARRAY, offsetof(MetaEntry, write_cols_sequences), TRUE, &meta_int_item},
    {0},
};

static void put_array(GString *out, const MetaArray *array, MetaBindTarget item_type)
{
    union {
        MetaSlice bytes;
        gint64 number;
    } item;
    if (array->count > 0)
        meta_avro_put_long(out, (gint64)array->count);
    for (MetaArrayIter iter = meta_array_iter(array); meta_array_next(&iter, &item);) {
        if (item_type == META_BIND_INT)
            meta_avro_put_long(out, item.number);
        else
            meta_avro_put_bytes(out, item.bytes.data != NULL ? item.bytes : meta_slice_of_string(""));
    }
    meta_avro_put_long(out, 0);
}

static void put_body(GString *out, const MetaEntry *entry)
{
    meta_avro_put_bytes(out, entry->file_name);
    meta_avro_put_long(out, entry->bucket);
    meta_avro_put_long(out, entry->row_count);
    meta_avro_put_long(out, entry->max_sequence);
    meta_avro_put_long(out, entry->schema_id);
    gboolean names_columns = entry->write_cols.encoded.data != NULL;
    meta_avro_put_long(out, names_columns);
    if (names_columns)
        put_array(out, &entry->write_cols, META_BIND_BYTES);
    put_array(out, &entry->write_cols_sequences, META_BIND_INT);
}

static Head head_of(MetaSlice record)
{
    Head head;
    memcpy(&head, record.data, sizeof head);
    return head;
}

static int compare_records(MetaSlice left, MetaSlice right, gpointer schema)
{
    Head a = head_of(left);
    Head b = head_of(right);
    int order = meta_partition_compare(schema, a.partition, b.partition);
    return order != 0 ? order : META_ORDER(a.first_row_id, b.first_row_id);
}

typedef struct {
    MetaResolver *resolver; /* owns the partitions */
    MetaSorter *sorter;
    GString *record;
} Scan;

static gboolean sort_entry(gpointer user, const MetaEntry *entry, GError **error)
{
    Scan *scan = user;
    Head head = {meta_resolver_partition(scan->resolver, entry->partition, error), entry->first_row_id,
                 meta_add(meta_add(entry->first_row_id, entry->row_count), -1), entry->manifest};
    if (head.partition == NULL || head.first_row_id == META_ABSENT)
        return head.partition != NULL;
    g_string_truncate(scan->record, 0);
    meta_out_append(scan->record, &head, sizeof head);
    put_body(scan->record, entry);
    return meta_sorter_add(scan->sorter, meta_slice_of_text(scan->record), error);
}

typedef struct {
    const MetaSnapshot *snapshot;
    MetaSchema *schema;
    MetaRowRangesFunc visit; /* either this, or the next two */
    MetaRowRangeWriter write;
    MetaTextFunc take_text;
    gpointer user;

    MetaDecoder *decoder;
    /* These belong to the thread that is taking a batch. */
    MetaSorter *sorter;
    MetaSlice next; /* the record that starts the next batch */
} Sorted;

/* One thread's whole ranges. */
typedef struct {
    Sorted *sorted;
    GString *records; /* each after its size, a gsize */
    GArray *ranges;
    GString *text;

    /* Kept over several batches, since each partition and layout takes time to work out. NULL at first. */
    MetaFileSet *files;
    GHashTable *schema_ids;
    gsize files_cost;
    MetaReservation reservation;
} Batch;

static gpointer batch_new(gpointer user)
{
    Sorted *sorted = user;
    Batch *batch = g_new(Batch, 1);
    *batch = (Batch){.sorted = sorted,
                     .records = g_string_new(NULL),
                     .text = g_string_new(NULL),
                     .schema_ids = g_hash_table_new(NULL, NULL),
                     .reservation.cache = sorted->snapshot->branch->table->config->cache};
    return batch;
}

static void batch_free(gpointer data)
{
    Batch *batch = data;
    g_string_free(batch->records, TRUE);
    g_clear_pointer(&batch->ranges, g_array_unref);
    g_string_free(batch->text, TRUE);
    g_clear_pointer(&batch->files, meta_file_set_free);
    g_hash_table_unref(batch->schema_ids);
    meta_reservation_clear(&batch->reservation);
    g_free(batch);
}

static gboolean reserve(Batch *batch, gsize files, GError **error)
{
    gsize cost = batch->records->len + batch->files_cost + (batch->sorted->write != NULL ? BATCH_COST : 0);
    /* In steps, since it takes the cache's lock. */
    return cost <= batch->reservation.size ||
           meta_reservation_resize(&batch->reservation, cost + RESERVATION_STEP, files, error);
}

static gboolean take_batch(gpointer data, gboolean *is_last, GError **error)
{
    Batch *batch = data;
    Sorted *sorted = batch->sorted;
    gsize range_cost = sorted->write != NULL ? (gsize)sorted->schema->fields->len * COLUMN_TEXT_COST : 0;
    Head range = {0};
    g_string_truncate(batch->records, 0);
    for (gsize cost = 0, files = 1; sorted->next.data != NULL; files++) {
        Head head = head_of(sorted->next);
        if (head.partition != range.partition || head.first_row_id > range.last_row_id) {
            if (cost > BATCH_COST)
                return TRUE;
            range = head;
            cost += range_cost;
        }
        range.last_row_id = MAX(range.last_row_id, head.last_row_id);
        cost += FILE_COST + 2 * sorted->next.size;
        meta_out_append(batch->records, &sorted->next.size, sizeof(gsize));
        meta_out_append(batch->records, sorted->next.data, sorted->next.size);
        if (!reserve(batch, files, error) || !meta_sorter_next(sorted->sorter, &sorted->next, error))
            return FALSE;
    }
    *is_last = TRUE;
    return TRUE;
}

static gboolean add_file(Batch *batch, MetaSlice record, GError **error)
{
    Head head = head_of(record);
    MetaCursor body = {record.data + sizeof head, record.data + record.size};
    MetaEntry entry;
    if (!meta_decoder_read(batch->sorted->decoder, &body, &entry, error))
        return FALSE;
    entry.partition = head.partition->row;
    entry.first_row_id = head.first_row_id;
    entry.manifest = head.manifest;
    if (!meta_file_set_add(batch->files, &entry, error)) {
        g_autofree char *path = meta_manifest_path(entry.manifest->name);
        return meta_blame(error, path);
    }
    batch->files_cost += FILE_COST + entry.file_name.size + entry.write_cols_sequences.count * sizeof(gint64);
    if (g_hash_table_add(batch->schema_ids, GSIZE_TO_POINTER(entry.schema_id)))
        batch->files_cost += (gsize)batch->sorted->schema->fields->len * COLUMN_COST;
    return reserve(batch, batch->files->files->len, error);
}

static gboolean find_ranges(gpointer data, GError **error)
{
    Batch *batch = data;
    const Sorted *sorted = batch->sorted;
    g_clear_pointer(&batch->ranges, g_array_unref);
    if (batch->files == NULL || batch->files_cost > BATCH_COST) {
        g_clear_pointer(&batch->files, meta_file_set_free);
        g_hash_table_remove_all(batch->schema_ids);
        batch->files = meta_file_set_new(sorted->snapshot->branch, sorted->schema);
        batch->files_cost = 0;
    }
    g_array_set_size(batch->files->files, 0);
    for (gsize at = 0, size = 0; at < batch->records->len; at += sizeof size + size) {
        memcpy(&size, batch->records->str + at, sizeof size);
        if (!add_file(batch, (MetaSlice){(const guint8 *)batch->records->str + at + sizeof size, size},
                      error))
            return FALSE;
    }
    batch->ranges = meta_row_ranges(batch->files);
    g_string_truncate(batch->text, 0);
    for (guint i = 0; sorted->write != NULL && i < batch->ranges->len; i++)
        sorted->write(batch->text, &g_array_index(batch->ranges, MetaRowRange, i), sorted->schema);
    return TRUE;
}

static gboolean deliver_ranges(gpointer data, GError **error)
{
    const Batch *batch = data;
    const Sorted *sorted = batch->sorted;
    return sorted->write != NULL ? sorted->take_text(sorted->user, meta_slice_of_text(batch->text), error)
                                 : sorted->visit(sorted->user, batch->ranges, error);
}

static gboolean sort_and_deliver(Sorted *sorted, GError **error)
{
    static const MetaBinding body = {"a sorted file", META_BIND_RECORD, 0, TRUE, body_members};
    static const MetaTurns steps = {batch_new, take_batch, find_ranges, deliver_ranges, batch_free};
    const MetaSnapshot *snapshot = sorted->snapshot;
    MetaTable *table = snapshot->branch->table;
    g_auto(MetaManifests) manifests = {0};
    g_autoptr(MetaResolver) resolver = meta_resolver_new(snapshot->branch, sorted->schema, META_RESOLVE_KEEP);
    g_autoptr(MetaSorter) sorter = sorted->sorter =
        meta_sorter_new(table->config->cache, compare_records, sorted->schema);
    g_autoptr(GString) record = g_string_new(NULL);
    if (!meta_manifests_load(&manifests, snapshot, error) ||
        !meta_manifests_scan_live(table, manifests.refs, &(MetaVisitor){.visit = sort_entry},
                                  &(Scan){resolver, sorter, record}, error))
        return FALSE;

    g_autoptr(MetaDecoder) decoder = sorted->decoder =
        meta_decoder_get(body_schema, &body, sizeof(MetaEntry), error);
    return decoder != NULL && meta_sorter_next(sorter, &sorted->next, error) &&
           (sorted->next.data == NULL || meta_turns_run(&steps, meta_core_count(), sorted, error));
}

gboolean meta_row_ranges_visit(const MetaSnapshot *snapshot, MetaSchema *schema, MetaRowRangesFunc visit,
                               gpointer user, GError **error)
{
    return sort_and_deliver(&(Sorted){snapshot, schema, .visit = visit, .user = user}, error);
}

gboolean meta_row_ranges_render(const MetaSnapshot *snapshot, MetaSchema *schema, MetaRowRangeWriter write,
                                MetaTextFunc take_text, gpointer user, GError **error)
{
    return sort_and_deliver(&(Sorted){snapshot, schema, .write = write, .take_text = take_text, .user = user},
                            error);
}
