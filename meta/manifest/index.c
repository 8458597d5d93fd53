#include "meta/manifest/index.h"

#define AT(member) offsetof(MetaIndexEntry, member)

static const MetaBinding range_members[] = {
    {"f0", META_BIND_BYTES, offsetof(MetaVectorRange, data_file), TRUE, NULL},
    {"f1", META_BIND_INT, offsetof(MetaVectorRange, offset), TRUE, NULL},
    {"f2", META_BIND_INT, offsetof(MetaVectorRange, length), TRUE, NULL},
    {"_CARDINALITY", META_BIND_INT, offsetof(MetaVectorRange, cardinality), FALSE, NULL},
    {0},
};
static const MetaBinding range_item = {"a deletion vector's range", META_BIND_RECORD, 0, TRUE, range_members};

static const MetaBinding global_members[] = {
    {"_ROW_RANGE_START", META_BIND_INT, AT(global.first_row_id), TRUE, NULL},
    {"_ROW_RANGE_END", META_BIND_INT, AT(global.last_row_id), TRUE, NULL},
    {"_INDEX_FIELD_ID", META_BIND_INT, AT(global.field_id), TRUE, NULL},
    {"_EXTRA_FIELD_IDS", META_BIND_ARRAY, AT(global.extra_field_ids), FALSE, &meta_int_item},
    {"_INDEX_META", META_BIND_BYTES, AT(global.index_meta), FALSE, NULL},
    {"_SOURCE_META", META_BIND_BYTES, AT(global.source_meta), FALSE, NULL},
    {0},
};

static const MetaBinding entry_members[] = {
    {"_VERSION", META_BIND_INT, AT(version), FALSE, NULL},
    {"_KIND", META_BIND_INT, AT(kind), TRUE, NULL},
    {"_PARTITION", META_BIND_BYTES, AT(partition), TRUE, NULL},
    {"_BUCKET", META_BIND_INT, AT(bucket), TRUE, NULL},
    {"_INDEX_TYPE", META_BIND_BYTES, AT(index_type), TRUE, NULL},
    {"_FILE_NAME", META_BIND_BYTES, AT(stored_name), TRUE, NULL},
    {"_FILE_SIZE", META_BIND_INT, AT(file_size), TRUE, NULL},
    {"_ROW_COUNT", META_BIND_INT, AT(row_count), TRUE, NULL},
    {"_DELETIONS_VECTORS_RANGES", META_BIND_ARRAY, AT(vectors), FALSE, &range_item},
    {"_EXTERNAL_PATH", META_BIND_BYTES, AT(external_path), FALSE, NULL},
    {"_GLOBAL_INDEX", META_BIND_RECORD, 0, FALSE, global_members},
    {0},
};
static const MetaBinding entry_binding = {"an index manifest's entry", META_BIND_RECORD, 0, TRUE,
                                          entry_members};

static gboolean finish_entry(void *row, GPtrArray *memory, GError **error)
{
    MetaIndexEntry *entry = row;
    return meta_record_version_check(entry->version, 1, error) && meta_entry_kind_check(entry->kind, error) &&
           meta_records_keep_name(memory, entry->stored_name, &entry->name, error);
}

MetaRecords *meta_index_manifest_load(MetaTable *table, const char *name, GError **error)
{
    static const MetaRecordKind kind = {&entry_binding, sizeof(MetaIndexEntry), finish_entry};
    return meta_records_load(table, name, META_ABSENT, &kind, error);
}

gboolean meta_index_path(MetaResolver *resolver, const MetaSchema *schema, const MetaIndexEntry *entry,
                         GString *path, GError **error)
{
    /* The column indexes of a primary-key table are recorded as global ones, but belong to a bucket. */
    if ((entry->global.first_row_id != META_ABSENT && schema->primary_keys->len == 0) ||
        !meta_schema_flag(schema, "index-file-in-data-file-dir", FALSE)) {
        g_string_printf(path, "index/%s", entry->name);
        return TRUE;
    }
    const MetaPartition *partition = meta_resolver_partition(resolver, entry->partition, error);
    return partition != NULL &&
           meta_resolver_path(resolver, partition, entry->bucket, entry->stored_name, path, error);
}

gint64 meta_global_index_snapshot_id(const MetaGlobalIndex *index)
{
    static const guint8 magic_and_version[] = {'D', 'E', 'I', 'X', 0, 0, 0, 1};
    MetaSlice marker = index->source_meta;
    if (marker.size != sizeof magic_and_version + sizeof(gint64) ||
        memcmp(marker.data, magic_and_version, sizeof magic_and_version) != 0)
        return META_ABSENT;
    return (gint64)meta_load_be64(marker.data + sizeof magic_and_version);
}
