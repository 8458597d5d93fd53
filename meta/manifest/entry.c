#include "meta/manifest/entry.h"

#include "meta/base/name.h"

#define AT(member) offsetof(MetaEntry, member)

static const MetaBinding file_members[] = {
    {"_FILE_NAME", META_BIND_BYTES, AT(file_name), TRUE, NULL},
    {"_FILE_SIZE", META_BIND_INT, AT(file_size), TRUE, NULL},
    {"_ROW_COUNT", META_BIND_INT, AT(row_count), TRUE, NULL},
    {"_MIN_KEY", META_BIND_BYTES, AT(min_key), TRUE, NULL},
    {"_MAX_KEY", META_BIND_BYTES, AT(max_key), TRUE, NULL},
    {"_KEY_STATS", META_BIND_RECORD, AT(key_stats), TRUE, meta_stats_members},
    {"_VALUE_STATS", META_BIND_RECORD, AT(value_stats), TRUE, meta_stats_members},
    {"_MIN_SEQUENCE_NUMBER", META_BIND_INT, AT(min_sequence), TRUE, NULL},
    {"_MAX_SEQUENCE_NUMBER", META_BIND_INT, AT(max_sequence), TRUE, NULL},
    {"_SCHEMA_ID", META_BIND_INT, AT(schema_id), TRUE, NULL},
    {"_LEVEL", META_BIND_INT, AT(level), TRUE, NULL},
    {"_EXTRA_FILES", META_BIND_ARRAY, AT(extra_files), FALSE, &meta_string_item},
    {"_CREATION_TIME", META_BIND_INT, AT(creation_time), FALSE, NULL},
    {"_DELETE_ROW_COUNT", META_BIND_INT, AT(delete_row_count), FALSE, NULL},
    {"_EMBEDDED_FILE_INDEX", META_BIND_BYTES, AT(embedded_index), FALSE, NULL},
    {"_FILE_SOURCE", META_BIND_INT, AT(file_source), FALSE, NULL},
    {"_VALUE_STATS_COLS", META_BIND_ARRAY, AT(value_stats_cols), FALSE, &meta_string_item},
    {"_EXTERNAL_PATH", META_BIND_BYTES, AT(external_path), FALSE, NULL},
    {"_FIRST_ROW_ID", META_BIND_INT, AT(first_row_id), FALSE, NULL},
    {"_WRITE_COLS", META_BIND_ARRAY, AT(write_cols), FALSE, &meta_string_item},
    {"_WRITE_COLS_SEQUENCES", META_BIND_ARRAY, AT(write_cols_sequences), FALSE, &meta_int_item},
    {0},
};

static const MetaBinding entry_members[] = {
    {"_VERSION", META_BIND_INT, AT(version), FALSE, NULL},
    {"_KIND", META_BIND_INT, AT(kind), TRUE, NULL},
    {"_PARTITION", META_BIND_BYTES, AT(partition), TRUE, NULL},
    {"_BUCKET", META_BIND_INT, AT(bucket), TRUE, NULL},
    {"_TOTAL_BUCKETS", META_BIND_INT, AT(total_buckets), TRUE, NULL},
    {"_FILE", META_BIND_RECORD, 0, TRUE, file_members},
    {0},
};

MetaDecoder *meta_entry_decoder(const MetaAvroFile *manifest, GError **error)
{
    static const MetaBinding entry_binding = {"a manifest's entry", META_BIND_RECORD, 0, TRUE, entry_members};
    MetaDecoder *decoder = meta_decoder_get(manifest->schema, &entry_binding, sizeof(MetaEntry), error);
    if (decoder == NULL)
        meta_blame(error, manifest->file->path);
    return decoder;
}

gboolean meta_entry_check(const MetaEntry *entry, GError **error)
{
    if (entry->bucket != (gint32)entry->bucket || entry->level != (gint32)entry->level)
        return meta_damaged(error, "_BUCKET or _LEVEL does not fit in 32 bits");
    return meta_record_version_check(entry->version, 2, error) && meta_entry_kind_check(entry->kind, error) &&
           meta_name_check("_FILE_NAME", entry->file_name, error);
}

MetaHash meta_entry_identity(const MetaEntry *entry)
{
    struct {
        MetaHash partition, name;
        gint64 bucket, level;
    } usual = {meta_hash(entry->partition), meta_hash(entry->file_name), entry->bucket, entry->level};
    MetaHash identity = meta_hash((MetaSlice){(const guint8 *)&usual, sizeof usual});
    if (entry->extra_files.count == 0 && entry->embedded_index.data == NULL &&
        entry->external_path.data == NULL)
        return identity;

    identity = meta_hash_extend(meta_hash_extend(identity, entry->embedded_index), entry->external_path);
    MetaSlice extra;
    for (MetaArrayIter iter = meta_array_iter(&entry->extra_files); meta_array_next(&iter, &extra);)
        identity = meta_hash_extend(identity, extra);
    return identity;
}

gboolean meta_file_name_is_dedicated(const char *name)
{
    return g_str_has_suffix(name, ".blob") || g_str_has_suffix(name, ".video") ||
           strstr(name, ".vector.") != NULL;
}

/* The pack is <stem>$<bucket>-<size>.<format>; a later part adds -<offset>-<size> before the dot. */
char *meta_file_name_pack(MetaSlice name, gint64 *bucket)
{
    char *pack = meta_slice_dup(name);
    char *numbers = strchr(pack, '$');
    char *extension = numbers != NULL ? strchr(numbers, '.') : NULL;
    if (extension == NULL)
        return pack;
    g_autofree char *joined = g_strndup(numbers + 1, extension - numbers - 1);
    g_auto(GStrv) parts = g_strsplit(joined, "-", -1);
    if (g_strv_length(parts) == 4 && meta_name_parse_id(parts[0], "", bucket))
        memmove(numbers + strlen("$-") + strlen(parts[0]) + strlen(parts[1]), extension,
                strlen(extension) + 1);
    return pack;
}

static MetaSlice extension_of(MetaSlice name)
{
    const guint8 *dot = memrchr(name.data, '.', name.size);
    return dot != NULL ? (MetaSlice){dot + 1, name.data + name.size - dot - 1} : (MetaSlice){0};
}

MetaSlice meta_file_name_format(MetaSlice name)
{
    static const MetaSlice compressions[] = {{(const guint8 *)"gz", 2},      {(const guint8 *)"bz2", 3},
                                             {(const guint8 *)"deflate", 7}, {(const guint8 *)"snappy", 6},
                                             {(const guint8 *)"lz4", 3},     {(const guint8 *)"zst", 3}};
    MetaSlice extension = extension_of(name);
    for (gsize i = 0; i < G_N_ELEMENTS(compressions); i++)
        if (meta_slice_equal(extension, compressions[i]))
            return extension_of((MetaSlice){name.data, name.size - extension.size - 1});
    return extension;
}
