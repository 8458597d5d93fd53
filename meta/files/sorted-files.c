#include "meta/files/sorted-files.h"

#include "meta/avro/encoder.h"
#include "meta/base/parallel.h"
#include "meta/base/sorter.h"
#include "meta/base/turns.h"
#include "meta/manifest/scan.h"

/* A batch ends with the group that takes it past this cost. A set of files past it is started anew. */
#define BATCH_COST ((gsize)1 << 20)
#define RESERVATION_STEP (BATCH_COST / 2)
/* What a file takes in a batch, besides its record and sequences: itself, a range or unit, and room to sort.
 */
#define FILE_COST (2 * sizeof(MetaDataFile))
/* What each column of a schema takes, once a file in the batch was written with it. */
#define COLUMN_COST 400

/* A file's record in the sorter is a Head, and then what else a file set needs of its entry, in Avro. */
typedef struct {
    const MetaPartition *partition;
    MetaSpan span;
    const MetaManifestRef *manifest;
} Head;

#define NUMBERS(X)      \
    X(bucket)           \
    X(level)            \
    X(file_size)        \
    X(row_count)        \
    X(delete_row_count) \
    X(min_sequence)     \
    X(max_sequence)     \
    X(schema_id)        \
    X(first_row_id)     \
    X(creation_time)    \
    X(file_source)
#define SLICES(X)    \
    X(file_name)     \
    X(external_path) \
    X(min_key)       \
    X(max_key)

#define NUMBER_FIELD(name) "{\"name\":\"" #name "\",\"type\":\"long\"},"
#define SLICE_FIELD(name) "{\"name\":\"" #name "\",\"type\":[\"null\",\"bytes\"]},"
#define NUMBER_BINDING(name) {#name, META_BIND_INT, offsetof(MetaEntry, name), TRUE, NULL},
#define SLICE_BINDING(name) {#name, META_BIND_BYTES, offsetof(MetaEntry, name), FALSE, NULL},
#define PUT_NUMBER(name) meta_avro_put_long(out, entry->name);
#define PUT_SLICE(name) put_nullable(out, entry->name);

// clang-format off
static const char body_schema[] =
    "{\"type\":\"record\",\"name\":\"body\",\"fields\":[" NUMBERS(NUMBER_FIELD) SLICES(SLICE_FIELD)
    "{\"name\":\"columns\",\"type\":[\"null\",{\"type\":\"array\",\"items\":\"bytes\"}]},"
    "{\"name\":\"sequences\",\"type\":{\"type\":\"array\",\"items\":\"long\"}}]}";

static const MetaBinding body_members[] = {
    NUMBERS(NUMBER_BINDING)
    SLICES(SLICE_BINDING)
    {"columns", META_BIND_ARRAY, offsetof(MetaEntry, write_cols), FALSE, &meta_string_item},
    {"sequences", META_BIND_ARRAY, offsetof(MetaEntry, write_cols_sequences), TRUE, &meta_int_item},
    {0},
};
// clang-format on

static void put_nullable(GString *out, MetaSlice bytes)
{
    meta_avro_put_long(out, bytes.data != NULL);
    if (bytes.data != NULL)
        meta_avro_put_bytes(out, bytes);
}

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
    NUMBERS(PUT_NUMBER)
    SLICES(PUT_SLICE)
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
    return order != 0 ? order : META_ORDER(a.span.first, b.span.first);
}

typedef struct {
    const MetaSnapshot *snapshot;
    MetaSchema *schema;
    const MetaBatchWork *work;
    gpointer user;
    MetaDecoder *decoder;

    /* These belong to the thread that is flushing its records, and then to the one that is taking a batch. */
    MetaResolver *resolver; /* owns the partitions */
    MetaSorter *sorter;
    MetaSlice next; /* the record that starts the next batch */
} Sorted;

/* One thread's records on their way to the sorter. */
typedef struct {
    Sorted *sorted;
    /* For each record a Sizes, its partition's row, and the record, whose Head lacks the partition. */
    GString *bytes;
} Encoder;

typedef struct {
    gsize partition;
    gsize record;
} Sizes;

static gpointer encoder_new(gpointer sorted)
{
    return g_memdup2(&(Encoder){sorted, g_string_new(NULL)}, sizeof(Encoder));
}

static void encoder_free(gpointer encoder)
{
    g_string_free(((Encoder *)encoder)->bytes, TRUE);
    g_free(encoder);
}

static gboolean encode_entry(gpointer data, const MetaEntry *entry, GError **error G_GNUC_UNUSED)
{
    const Encoder *encoder = data;
    GString *out = encoder->bytes;
    Head head = {.manifest = entry->manifest};
    if (!encoder->sorted->work->place(encoder->sorted->user, entry, &head.span))
        return TRUE;
    gsize start = out->len;
    Sizes sizes = {entry->partition.size, 0};
    meta_out_append(out, &sizes, sizeof sizes);
    meta_out_append(out, entry->partition.data, entry->partition.size);
    meta_out_append(out, &head, sizeof head);
    put_body(out, entry);
    sizes.record = out->len - start - sizeof sizes - sizes.partition;
    memcpy(out->str + start, &sizes, sizeof sizes);
    return TRUE;
}

static gboolean blame_manifest(const Head *head, GError **error)
{
    g_autofree char *path = meta_manifest_path(head->manifest->name);
    return meta_blame(error, path);
}

static gboolean sort_encoded(gpointer data, GError **error)
{
    const Encoder *encoder = data;
    const Sorted *sorted = encoder->sorted;
    guint8 *at = (guint8 *)encoder->bytes->str;
    for (const guint8 *end = at + encoder->bytes->len; at < end;) {
        Sizes sizes;
        memcpy(&sizes, at, sizeof sizes);
        MetaSlice partition = {at + sizeof sizes, sizes.partition};
        at += sizeof sizes + sizes.partition;
        MetaSlice record = {at, sizes.record};
        Head head = head_of(record);
        head.partition = meta_resolver_partition(sorted->resolver, partition, error);
        if (head.partition == NULL)
            return blame_manifest(&head, error);
        memcpy(at, &head, sizeof head);
        if (!meta_sorter_add(sorted->sorter, record, error))
            return FALSE;
        at += sizes.record;
    }
    g_string_truncate(encoder->bytes, 0);
    return TRUE;
}

/* One thread's whole groups. */
typedef struct {
    Sorted *sorted;
    GString *records; /* each after its size, a gsize */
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
    g_string_free(batch->text, TRUE);
    g_clear_pointer(&batch->files, meta_file_set_unref);
    g_hash_table_unref(batch->schema_ids);
    meta_reservation_clear(&batch->reservation);
    g_free(batch);
}

static gboolean reserve(Batch *batch, gsize files, GError **error)
{
    gsize text_cost = batch->sorted->work->group_text_size > 0 ? BATCH_COST : 0;
    gsize cost = batch->records->len + batch->files_cost + text_cost;
    /* In steps, since it takes the cache's lock. */
    return cost <= batch->reservation.size ||
           meta_reservation_resize(&batch->reservation, cost + RESERVATION_STEP, files, error);
}

static gboolean take_batch(gpointer data, gboolean *is_last, GError **error)
{
    Batch *batch = data;
    Sorted *sorted = batch->sorted;
    Head group = {0};
    g_string_truncate(batch->records, 0);
    for (gsize cost = 0, files = 1; sorted->next.data != NULL; files++) {
        Head head = head_of(sorted->next);
        if (head.partition != group.partition || head.span.first > group.span.last) {
            if (cost > BATCH_COST)
                return TRUE;
            group = head;
            cost += sorted->work->group_text_size;
        }
        group.span.last = MAX(group.span.last, head.span.last);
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
    entry.manifest = head.manifest;
    if (!meta_file_set_add(batch->files, &entry, error))
        return blame_manifest(&head, error);
    batch->files_cost += FILE_COST + record.size + entry.write_cols_sequences.count * sizeof(gint64);
    if (g_hash_table_add(batch->schema_ids, GSIZE_TO_POINTER(entry.schema_id)))
        batch->files_cost += (gsize)batch->sorted->schema->fields->len * COLUMN_COST;
    return reserve(batch, batch->files->files->len, error);
}

static gboolean work_on_batch(gpointer data, GError **error)
{
    Batch *batch = data;
    const Sorted *sorted = batch->sorted;
    if (batch->files == NULL || batch->files_cost > BATCH_COST) {
        g_clear_pointer(&batch->files, meta_file_set_unref);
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
    return sorted->work->work == NULL ||
           sorted->work->work(sorted->user, batch->files, g_string_truncate(batch->text, 0), error);
}

static gboolean deliver_batch(gpointer data, GError **error)
{
    const Batch *batch = data;
    const Sorted *sorted = batch->sorted;
    return sorted->work->deliver == NULL ||
           sorted->work->deliver(sorted->user, batch->files, meta_slice_of_text(batch->text), error);
}

gboolean meta_files_in_batches(const MetaSnapshot *snapshot, MetaSchema *schema, const MetaBatchWork *work,
                               gpointer user, GError **error)
{
    static const MetaBinding body = {"a sorted file", META_BIND_RECORD, 0, TRUE, body_members};
    static const MetaVisitor encoding = {encoder_new, encode_entry, sort_encoded, encoder_free};
    static const MetaTurns steps = {batch_new, take_batch, work_on_batch, deliver_batch, batch_free};
    MetaTable *table = snapshot->branch->table;
    g_auto(MetaManifests) manifests = {0};
    g_autoptr(MetaDecoder) decoder = meta_decoder_get(body_schema, &body, sizeof(MetaEntry), error);
    g_autoptr(MetaResolver) resolver = meta_resolver_new(snapshot->branch, schema, META_RESOLVE_KEEP);
    g_autoptr(MetaSorter) sorter = meta_sorter_new(table->config->cache, compare_records, schema);
    Sorted sorted = {snapshot, schema, work, user, decoder, resolver, sorter, {0}};
    return decoder != NULL && meta_manifests_load(&manifests, snapshot, error) &&
           meta_manifests_scan_live(table, manifests.refs, &encoding, &sorted, error) &&
           meta_sorter_next(sorter, &sorted.next, error) &&
           meta_turns_run(&steps, meta_core_count(), &sorted, error);
}

gboolean meta_place_by_row_ids(gpointer user G_GNUC_UNUSED, const MetaEntry *entry, MetaSpan *span)
{
    *span = (MetaSpan){entry->first_row_id, meta_add(meta_add(entry->first_row_id, entry->row_count), -1)};
    return entry->first_row_id != META_ABSENT;
}
