#include "meta/files/file-set.h"

#include "meta/index/container.h"
#include "meta/manifest/scan.h"

static const char *keep_text(MetaFileSet *set, MetaSlice text)
{
    return text.data != NULL
               ? g_string_chunk_insert_len(set->strings, (const char *)text.data, (gssize)text.size)
               : NULL;
}

static gconstpointer keep_copy(MetaFileSet *set, gconstpointer data, gsize size)
{
    gpointer copy = g_memdup2(data, size);
    g_ptr_array_add(set->memory, copy);
    return copy;
}

gboolean meta_file_set_add(MetaFileSet *set, const MetaEntry *entry, GError **error)
{
    const MetaPartition *partition = meta_resolver_partition(set->resolver, entry->partition, error);
    const MetaLayout *layout = partition != NULL ? meta_resolver_layout(set->resolver, entry, error) : NULL;
    if (layout == NULL ||
        !meta_resolver_path(set->resolver, partition, entry->bucket, entry->file_name, set->path, error))
        return FALSE;
    g_string_truncate(set->path, set->path->len - entry->file_name.size);

    MetaDataFile file = {.partition = partition,
                         .layout = layout,
                         .directory = g_string_chunk_insert_const(set->strings, set->path->str),
                         .name = keep_text(set, entry->file_name),
                         .external_path = keep_text(set, entry->external_path),
                         .manifest = g_string_chunk_insert_const(set->strings, entry->manifest->name),
                         .position = entry->position,
                         .file_size = entry->file_size,
                         .row_count = entry->row_count,
                         .min_sequence = entry->min_sequence,
                         .max_sequence = entry->max_sequence,
                         .first_row_id = entry->first_row_id,
                         .creation_time = entry->creation_time,
                         .bucket = (gint32)entry->bucket,
                         .level = (gint32)entry->level,
                         .order = set->files->len,
                         .has_retracts = entry->delete_row_count > 0,
                         .retracts_unknown = entry->delete_row_count == META_ABSENT,
                         .from_append = entry->file_source == META_SOURCE_APPEND,
                         .has_indexes = meta_entry_has_file_indexes(entry)};
    if (entry->write_cols_sequences.count > 0 &&
        meta_entry_sequences(entry, layout, set->sequences) == META_SEQUENCES_ARRAY)
        file.sequences = keep_copy(set, set->sequences->data, set->sequences->len * sizeof(gint64));
    if (layout->keys->len > 0) {
        MetaSlice keys[] = {{(const guint8 *)keep_text(set, entry->min_key), entry->min_key.size},
                            {(const guint8 *)keep_text(set, entry->max_key), entry->max_key.size}};
        file.keys = keep_copy(set, keys, sizeof keys);
    }
    g_array_append_val(set->files, file);
    return TRUE;
}

MetaFileSet *meta_file_set_new(MetaBranch *branch, MetaSchema *schema)
{
    MetaFileSet *set = g_atomic_rc_box_new(MetaFileSet);
    *set = (MetaFileSet){.files = g_array_new(FALSE, FALSE, sizeof(MetaDataFile)),
                         .schema = g_atomic_rc_box_acquire(schema),
                         .resolver = meta_resolver_new(branch, schema, META_RESOLVE_KEEP),
                         .strings = g_string_chunk_new(1 << 16),
                         .memory = g_ptr_array_new_with_free_func(g_free),
                         .path = g_string_new(NULL),
                         .sequences = g_array_new(FALSE, FALSE, sizeof(gint64))};
    return set;
}

typedef struct {
    MetaFileSet *set;
    MetaFileChoice choose;
    gpointer user;
} Loader;

static gboolean add_if_chosen(gpointer user, const MetaEntry *entry, GError **error)
{
    const Loader *loader = user;
    const MetaPartition *partition = meta_resolver_partition(loader->set->resolver, entry->partition, error);
    if (partition == NULL)
        return FALSE;
    gboolean is_chosen = loader->choose == NULL || loader->choose(loader->user, entry, partition);
    return !is_chosen || meta_file_set_add(loader->set, entry, error);
}

MetaFileSet *meta_file_set_load(const MetaSnapshot *snapshot, MetaSchema *schema, MetaFileChoice choose,
                                gpointer user, GError **error)
{
    g_autoptr(MetaFileSet) set = meta_file_set_new(snapshot->branch, schema);
    return meta_snapshot_scan_live(snapshot, &(MetaVisitor){.visit = add_if_chosen},
                                   &(Loader){set, choose, user}, error)
               ? g_steal_pointer(&set)
               : NULL;
}

static void file_set_clear(gpointer data)
{
    MetaFileSet *set = data;
    g_array_unref(set->files);
    meta_resolver_free(set->resolver);
    meta_schema_unref(set->schema);
    g_string_chunk_free(set->strings);
    g_ptr_array_unref(set->memory);
    g_string_free(set->path, TRUE);
    g_array_unref(set->sequences);
}

void meta_file_set_unref(MetaFileSet *set)
{
    g_atomic_rc_box_release_full(set, file_set_clear);
}

char *meta_data_file_path(const MetaDataFile *file)
{
    return g_strconcat(file->directory, file->name, NULL);
}

MetaDataFormat meta_data_file_format(const MetaDataFile *file)
{
    static const char *const names[] = {
        [META_FORMAT_PARQUET] = "parquet", [META_FORMAT_ORC] = "orc", [META_FORMAT_AVRO] = "avro"};
    MetaSlice extension = meta_file_name_format(meta_slice_of_string(file->name));
    MetaDataFormat format = META_FORMAT_PARQUET;
    while (format < META_FORMAT_OTHER && !meta_slice_equal(extension, meta_slice_of_string(names[format])))
        format++;
    return format;
}

const MetaField *meta_data_file_field(const MetaDataFile *file, const MetaField *field)
{
    const MetaField *written = meta_schema_field_with_id(file->layout->schema, field->id);
    const GArray *columns = file->layout->columns;
    /* Most files hold their whole schema, in order. */
    for (guint i = 0; written != NULL && i < columns->len; i++) {
        const MetaField *stored =
            g_array_index(columns, MetaColumn, (written->position + i) % columns->len).written;
        if (stored->id == written->id)
            return stored;
    }
    return NULL;
}

int meta_data_file_partition_position(const MetaDataFile *file, const MetaField *field)
{
    const GPtrArray *keys = file->layout->schema->partition_keys;
    for (guint i = 0; i < keys->len; i++)
        if (((const MetaField *)keys->pdata[i])->id == field->id)
            return (int)i;
    return -1;
}
