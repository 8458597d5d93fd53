#include "meta/manifest/records.h"

#include "meta/base/limits.h"
#include "meta/base/name.h"
#include "meta/manifest/converter.h"

const MetaBinding meta_int_item = {"an array item", META_BIND_INT, 0, FALSE, NULL};
const MetaBinding meta_string_item = {"an array item", META_BIND_BYTES, 0, TRUE, NULL};
const MetaBinding meta_stats_members[] = {
    {"_MIN_VALUES", META_BIND_BYTES, offsetof(MetaStats, min), TRUE, NULL},
    {"_MAX_VALUES", META_BIND_BYTES, offsetof(MetaStats, max), TRUE, NULL},
    {"_NULL_COUNTS", META_BIND_ARRAY, offsetof(MetaStats, null_counts), FALSE, &meta_int_item},
    {0},
};

gboolean meta_entry_kind_check(gint64 kind, GError **error)
{
    return kind == META_ADD || kind == META_DELETE ||
           meta_damaged(error, "_KIND is %" G_GINT64_FORMAT ", neither ADD nor DELETE", kind);
}

gboolean meta_record_version_check(gint64 version, gint64 expected, GError **error)
{
    return version == expected || version == META_ABSENT ||
           meta_damaged(error, "_VERSION is %" G_GINT64_FORMAT "; only %" G_GINT64_FORMAT " is supported",
                        version, expected);
}

char *meta_manifest_path(const char *name)
{
    return meta_path_join(META_MANIFEST_DIRECTORY, name);
}

typedef struct {
    MetaTable *table;
    const char *name;
    const MetaRecordKind *kind;
} Request;

/* The file as Avro: names in manifest/ have no extension, so the first bytes tell the container. */
static MetaFile *as_avro(const char *path, GBytes *bytes, GError **error)
{
    MetaSlice stored = meta_slice_of_bytes(bytes);
    if (stored.size == 0 || meta_slice_has_prefix(stored, META_AVRO_MAGIC))
        return meta_file_new_from_bytes(path, bytes);
    g_autoptr(GBytes) converted = NULL;
    if (meta_slice_has_prefix(stored, "ORC") || meta_slice_has_prefix(stored, "PAR1"))
        converted =
            meta_converter_run(stored, meta_slice_has_prefix(stored, "ORC") ? META_ORC : META_PARQUET, error);
    else
        meta_damaged(error, "not an Avro, ORC or Parquet file");
    if (converted != NULL)
        return meta_file_new_from_bytes(path, converted);
    meta_blame(error, path);
    return NULL;
}

/* The whole file in memory, so that a remote one is fetched once, and ORC or Parquet converted once. */
static gpointer load_whole(gpointer user, gsize *cost, GError **error)
{
    const Request *request = user;
    g_autofree char *path = meta_manifest_path(request->name);
    g_autoptr(GBytes) bytes =
        meta_storage_read(request->table->storage, path, META_MAX_MANIFEST_SIZE, NULL, error);
    g_autoptr(MetaFile) file = bytes != NULL ? as_avro(path, bytes, error) : NULL;
    if (file == NULL)
        return NULL;
    *cost = file->stat.size;
    MetaAvroFile *avro = meta_avro_open(file, error);
    if (avro != NULL)
        avro->stored_size = (gint64)g_bytes_get_size(bytes);
    return avro;
}

static const MetaCacheKind whole_kind = {load_whole, (GDestroyNotify)meta_avro_unref};

void meta_manifest_forget(MetaTable *table, const char *name)
{
    meta_table_forget(table, &whole_kind, name);
}

MetaAvroFile *meta_manifest_open(MetaTable *table, const char *name, GError **error)
{
    if (!table->storage->remote) {
        g_autofree char *path = meta_manifest_path(name);
        g_autoptr(MetaFile) file = meta_storage_open(table->storage, path, error);
        guint8 start[sizeof META_AVRO_MAGIC];
        gsize size = file != NULL ? MIN((gsize)file->stat.size, sizeof start) : 0;
        if (file == NULL || !meta_file_read(file, 0, size, start, error))
            return NULL;
        if (meta_slice_has_prefix((MetaSlice){start, size}, META_AVRO_MAGIC))
            return meta_avro_open(file, error);
    }
    return meta_table_cached(table, &whole_kind, name, META_FOREVER, &(Request){table, name, NULL}, error);
}

gboolean meta_block_decode(const MetaDecoder *decoder, MetaSlice inflated, gint64 count, void *record,
                           MetaRecordFunc func, gpointer user, GError **error)
{
    MetaCursor cursor = meta_cursor_of(inflated);
    for (gint64 i = 0; i < count; i++)
        if (!meta_decoder_read(decoder, &cursor, record, error) || !func(user, error))
            return FALSE;
    return meta_cursor_left(&cursor) == 0 || meta_damaged(error, "a block holds more than its records");
}

gboolean meta_records_keep_name(GPtrArray *memory, MetaSlice stored, const char **name, GError **error)
{
    if (!meta_name_check("_FILE_NAME", stored, error))
        return FALSE;
    *name = meta_slice_dup(stored);
    g_ptr_array_add(memory, (gpointer)*name);
    return TRUE;
}

typedef struct {
    const MetaRecordKind *kind;
    MetaRecords *records;
    void *row;
    gsize cost;
} Reading;

static gboolean keep_row(gpointer user, GError **error)
{
    Reading *reading = user;
    if (!reading->kind->finish(reading->row, reading->records->memory, error))
        return FALSE;
    g_array_append_vals(reading->records->rows, reading->row, 1);
    return TRUE;
}

static gboolean charge(Reading *reading, guint64 count, gsize each, GError **error)
{
    if (count > (META_MAX_MANIFEST_SIZE - reading->cost) / each)
        return meta_damaged(error, "it inflates beyond the limit of %zu bytes", META_MAX_MANIFEST_SIZE);
    reading->cost += count * each;
    return TRUE;
}

static gboolean read_rows(const MetaAvroFile *avro, Reading *reading, GError **error)
{
    g_auto(MetaAvroBatch) batch = {0};
    g_auto(MetaInflater) inflater = {0};
    for (gint64 offset = avro->first_block; offset < avro->file->stat.size;) {
        if (!meta_keep_going(error) || !meta_avro_read_batch(avro, &offset, META_MIB, &batch, error))
            return FALSE;
        /* Rows are paid for by their claimed number, so that too many are refused before any is kept. */
        for (guint i = 0; i < batch.blocks->len; i++)
            if (!charge(reading, g_array_index(batch.blocks, MetaAvroBlock, i).count, 2 * reading->kind->size,
                        error))
                return FALSE;
        for (guint i = 0; i < batch.blocks->len; i++) {
            const MetaAvroBlock *block = &g_array_index(batch.blocks, MetaAvroBlock, i);
            MetaSlice inflated;
            if (!meta_inflate(&inflater, avro->codec, block->stored, &inflated, error) ||
                !charge(reading, inflated.size, 1, error))
                return FALSE;
            inflated.data = g_memdup2(inflated.data, inflated.size);
            g_ptr_array_add(reading->records->memory, (gpointer)inflated.data);
            if (!meta_block_decode(reading->records->decoder, inflated, block->count, reading->row, keep_row,
                                   reading, error))
                return FALSE;
        }
    }
    return TRUE;
}

static gpointer load_records(gpointer user, gsize *cost, GError **error)
{
    const Request *request = user;
    const MetaRecordKind *kind = request->kind;
    g_autoptr(MetaAvroFile) avro = meta_manifest_open(request->table, request->name, error);
    if (avro == NULL)
        return NULL;
    g_autoptr(MetaRecords) records = g_atomic_rc_box_new(MetaRecords);
    *records = (MetaRecords){g_array_new(FALSE, FALSE, kind->size), avro->stored_size,
                             meta_decoder_get(avro->schema, kind->root, kind->size, error),
                             g_ptr_array_new_with_free_func(g_free)};
    g_autofree void *row = g_malloc(kind->size);
    Reading reading = {kind, records, row, sizeof *records};
    if (records->decoder == NULL || !read_rows(avro, &reading, error)) {
        meta_blame(error, avro->file->path);
        return NULL;
    }
    *cost = reading.cost;
    return g_steal_pointer(&records);
}

MetaRecords *meta_records_load(MetaTable *table, const char *name, gint64 file_size,
                               const MetaRecordKind *kind, GError **error)
{
    static const MetaCacheKind cache_kind = {load_records, (GDestroyNotify)meta_records_unref};
    /* Damaged metadata can name one file as two kinds. */
    g_autofree char *key = meta_path_join(kind->root->name, name);
    Request request = {table, name, kind};
    MetaRecords *records = meta_table_cached(table, &cache_kind, key, META_FOREVER, &request, error);
    if (records == NULL)
        meta_manifest_forget(table, name);
    if (records == NULL || (file_size == META_ABSENT || records->file_size == file_size))
        return records;

    /* It may have been read while it was being written, or restored since. */
    meta_records_unref(records);
    meta_manifest_forget(table, name);
    meta_table_forget(table, &cache_kind, key);
    return meta_table_cached(table, &cache_kind, key, META_FOREVER, &request, error);
}

static void records_clear(gpointer data)
{
    MetaRecords *records = data;
    g_array_unref(records->rows);
    g_clear_pointer(&records->decoder, meta_decoder_unref);
    g_ptr_array_unref(records->memory);
}

void meta_records_unref(MetaRecords *records)
{
    g_atomic_rc_box_release_full(records, records_clear);
}
