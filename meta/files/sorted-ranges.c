#include "meta/files/sorted-ranges.h"

#include "meta/avro/encoder.h"
#include "meta/base/sorter.h"
#include "meta/manifest/scan.h"

/* A batch ends with the range that takes it past this. */
#define BATCH_COST ((gsize)2 << 20)
#define RESERVATION_STEP (BATCH_COST / 2 * 3)
/* What a file takes in a batch, besides its record and sequences: itself, a range, and room to sort it. */
#define FILE_COST (sizeof(MetaDataFile) + sizeof(MetaRowRange) + 2 * sizeof(gpointer))
/* What each column of a schema takes, once a file in the batch was written with it. */
#define COLUMN_COST 400

/* A file's record in the sorter is a Head, and then what else a range needs of its entry, in Avro. */
typedef struct {
    const MetaPartition *partition;
    gint64 first_row_id;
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
                 entry->manifest};
    if (head.partition == NULL || head.first_row_id == META_ABSENT)
        return head.partition != NULL;
    g_string_truncate(scan->record, 0);
    meta_out_append(scan->record, &head, sizeof head);
    put_body(scan->record, entry);
    return meta_sorter_add(scan->sorter, meta_slice_of_text(scan->record), error);
}

/* The files that have come out of the sorter since the last visit. */
typedef struct {
    MetaBranch *branch;
    MetaSchema *schema;
    MetaDecoder *decoder;
    MetaRowRangesFunc visit;
    gpointer user;

    MetaFileSet *files; /* NULL while there are none */
    GHashTable *schema_ids;
    gsize cost;
    MetaReservation reservation;
    const MetaPartition *partition; /* of the last range, as is the next */
    gint64 last_row_id;
} Batch;

static void batch_clear(Batch *batch)
{
    g_clear_pointer(&batch->files, meta_file_set_free);
    g_clear_pointer(&batch->schema_ids, g_hash_table_unref);
    meta_reservation_clear(&batch->reservation);
    batch->cost = 0;
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Batch, batch_clear)

static gboolean end_batch(Batch *batch, GError **error)
{
    g_autoptr(GArray) ranges = batch->files != NULL ? meta_row_ranges(batch->files) : NULL;
    gboolean ok = ranges == NULL || batch->visit(batch->user, ranges, error);
    batch_clear(batch);
    return ok;
}

static gboolean add_to_batch(Batch *batch, const MetaEntry *entry, GError **error)
{
    if (batch->files == NULL) {
        batch->files = meta_file_set_new(batch->branch, batch->schema);
        batch->schema_ids = g_hash_table_new(NULL, NULL);
    }
    if (!meta_file_set_add(batch->files, entry, error)) {
        g_autofree char *path = meta_manifest_path(entry->manifest->name);
        return meta_blame(error, path);
    }
    batch->cost += FILE_COST + entry->file_name.size + entry->write_cols_sequences.count * sizeof(gint64);
    if (g_hash_table_add(batch->schema_ids, GSIZE_TO_POINTER(entry->schema_id)))
        batch->cost += (gsize)batch->schema->fields->len * COLUMN_COST;
    /* In steps, since it takes the cache's lock. Only a range of very many files needs a second one. */
    return batch->cost <= batch->reservation.size ||
           meta_reservation_resize(&batch->reservation, batch->cost + RESERVATION_STEP,
                                   batch->files->files->len, error);
}

static gboolean take_record(gpointer user, MetaSlice record, GError **error)
{
    Batch *batch = user;
    Head head = head_of(record);
    MetaCursor body = {record.data + sizeof head, record.data + record.size};
    MetaEntry entry;
    if (!meta_decoder_read(batch->decoder, &body, &entry, error))
        return FALSE;
    entry.partition = head.partition->row;
    entry.first_row_id = head.first_row_id;
    entry.manifest = head.manifest;

    gint64 last_row_id = meta_add(meta_add(entry.first_row_id, entry.row_count), -1);
    gboolean starts_range = head.partition != batch->partition || entry.first_row_id > batch->last_row_id;
    batch->partition = head.partition;
    batch->last_row_id = starts_range ? last_row_id : MAX(batch->last_row_id, last_row_id);
    if (starts_range && batch->cost > BATCH_COST && !end_batch(batch, error))
        return FALSE;
    return add_to_batch(batch, &entry, error);
}

gboolean meta_row_ranges_visit(const MetaSnapshot *snapshot, MetaSchema *schema, MetaRowRangesFunc visit,
                               gpointer user, GError **error)
{
    static const MetaBinding body = {"a sorted file", META_BIND_RECORD, 0, TRUE, body_members};
    MetaTable *table = snapshot->branch->table;
    g_auto(MetaManifests) manifests = {0};
    g_autoptr(MetaResolver) resolver = meta_resolver_new(snapshot->branch, schema, META_RESOLVE_KEEP);
    g_autoptr(MetaSorter) sorter = meta_sorter_new(table->config->cache, compare_records, schema);
    g_autoptr(GString) record = g_string_new(NULL);
    if (!meta_manifests_load(&manifests, snapshot, error) ||
        !meta_manifests_scan_live(table, manifests.refs, &(MetaVisitor){.visit = sort_entry},
                                  &(Scan){resolver, sorter, record}, error))
        return FALSE;

    g_autoptr(MetaDecoder) decoder = meta_decoder_get(body_schema, &body, sizeof(MetaEntry), error);
    g_auto(Batch) batch = {
        snapshot->branch, schema, decoder, visit, user, .reservation.cache = table->config->cache};
    return decoder != NULL && meta_sorter_finish(sorter, take_record, &batch, error) &&
           end_batch(&batch, error);
}
