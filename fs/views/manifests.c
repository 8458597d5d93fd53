/* manifests.jsonl, and manifests/ with every file of manifest/ decoded. */
#include "fs/views/record.h"
#include "fs/views/views.h"

static void write_partition_stats(GString *text, const MetaManifestRef *ref, const MetaSchema *schema)
{
    g_autoptr(GArray) keys = schema != NULL ? g_array_new(FALSE, FALSE, sizeof(MetaColumn)) : NULL;
    for (guint i = 0; schema != NULL && i < schema->partition_keys->len; i++)
        g_array_append_vals(
            keys, &(MetaColumn){schema->partition_keys->pdata[i], schema->partition_keys->pdata[i]}, 1);
    fs_write_stats_or_raw(text, "partitionStats", &ref->partition_stats, keys);
}

/* The manifest's own schema, if that gives its partitions other types than the node's does. */
static MetaSchema *retyped_schema(const FsNode *node, const MetaManifestRef *ref)
{
    return node->schema != NULL ? meta_schema_load_if_retyped(node->branch, ref->schema_id, node->schema)
                                : NULL;
}

/* `list` is NULL in a list's own view. Without a schema the partition statistics are shown raw. */
static gboolean render_rows(const MetaRecords *rows, const char *list, const FsNode *node, FsOutput *out,
                            GError **error)
{
    GString *text = out->text;
    for (guint i = 0; i < rows->rows->len; i++) {
        const MetaManifestRef *ref = &g_array_index(rows->rows, MetaManifestRef, i);
        g_autoptr(MetaSchema) retyped = retyped_schema(node, ref);
        meta_out_open(text, NULL);
        if (list != NULL)
            meta_out_string(text, "list", list);
        meta_out_string(text, "fileName", ref->name);
        meta_out_int(text, "fileSize", ref->file_size);
        meta_out_int(text, "numAddedFiles", ref->added);
        meta_out_int(text, "numDeletedFiles", ref->deleted);
        meta_out_int(text, "schemaId", ref->schema_id);
        write_partition_stats(text, ref, retyped != NULL ? retyped : node->schema);
        meta_out_optional(text, "minBucket", ref->min_bucket);
        meta_out_optional(text, "maxBucket", ref->max_bucket);
        meta_out_optional(text, "minLevel", ref->min_level);
        meta_out_optional(text, "maxLevel", ref->max_level);
        meta_out_optional(text, "minRowId", ref->min_row_id);
        meta_out_optional(text, "maxRowId", ref->max_row_id);
        meta_out_optional(text, "totalBuckets", ref->total_buckets);
        fs_write_string_array(text, "extraFiles", &ref->extra_files);
        meta_out_close_line(text);
        if (!fs_output_flush_if_large(out, error))
            return FALSE;
    }
    return TRUE;
}

gboolean fs_render_manifests(const FsNode *node, FsOutput *out, GError **error)
{
    for (MetaListKind kind = 0; kind < META_LIST_KINDS; kind++) {
        g_autoptr(MetaRecords) list = NULL;
        if (!meta_snapshot_kept_list(node->snapshot, kind, &list, error) ||
            (list != NULL && !render_rows(list, meta_list_kind_name(kind), node, out, error)))
            return FALSE;
    }
    return TRUE;
}

static void follow_partition_types(FsRecordWriter *writer, const MetaEntry *entry)
{
    const MetaLayout *layout = meta_resolver_layout(writer->resolver, entry, NULL);
    if (layout == NULL || meta_schema_same_partition_types(layout->schema, writer->schema))
        return;
    const FsNode *node = writer->user;
    g_autoptr(MetaResolver) replaced = writer->resolver;
    writer->resolver = meta_resolver_new(node->branch, layout->schema, META_RESOLVE_OWN_NAMES);
    writer->schema = layout->schema;
}

static gboolean entry_line(FsRecordWriter *writer, const MetaEntry *entry, GError **error)
{
    follow_partition_types(writer, entry);
    meta_out_open(writer->text, NULL);
    fs_write_kind(writer->text, entry->kind);
    if (!fs_write_file(writer, entry, error) || !fs_write_value_stats(writer, "stats", entry, error) ||
        !fs_write_key_stats(writer, "keyStats", entry, error) ||
        !fs_write_sequences(writer, NULL, "sequences", entry, error))
        return FALSE;
    fs_write_int_array(writer->text, "writeColsSequences", &entry->write_cols_sequences);
    fs_write_string_array(writer->text, "valueStatsCols", &entry->value_stats_cols);
    meta_out_close_line(writer->text);
    return TRUE;
}

static gboolean render_manifest(const FsNode *node, FsOutput *out, GError **error)
{
    /* The records tell the three kinds apart; names differ between writers. */
    g_autoptr(MetaAvroFile) avro = meta_manifest_open(node->table->meta, node->item, error);
    if (avro == NULL)
        return FALSE;
    if (strstr(avro->schema, "\"_NUM_ADDED_FILES\"") != NULL) {
        g_autoptr(MetaRecords) list = meta_list_load(node->table->meta, node->item, avro->stored_size, error);
        return list != NULL && render_rows(list, NULL, node, out, error);
    }
    if (node->schema == NULL)
        return meta_fail_as(node->failure, error);
    if (strstr(avro->schema, "\"_INDEX_TYPE\"") != NULL)
        return fs_render_index_manifest(node, out, error);
    MetaManifestRef ref = {
        .name = node->item, .file_size = avro->file->stat.size, .added = META_ABSENT, .deleted = META_ABSENT};
    gpointer refs[] = {&ref};
    return fs_render_entry_lines(node, &(GPtrArray){refs, 1},
                                 (FsLines){.line = entry_line, .user = node, .flags = META_RESOLVE_OWN_NAMES},
                                 out, error);
}

/* Paimon 2.1 also keeps indexes of manifests' blocks there, and plans for row ids. Neither has records. */
static gboolean is_shown(const char *name)
{
    return *name != '.' && !g_str_has_suffix(name, ".sidecar") && !g_str_has_suffix(name, ".reassign-plan");
}

static gboolean list_manifests(const FsNode *parent, MetaNameSink *stems, GError **error)
{
    g_autoptr(MetaNames) names = meta_table_names(parent->table->meta, META_MANIFEST_DIRECTORY, "", error);
    for (guint i = 0; names != NULL && i < names->names->len; i++)
        if (is_shown(names->names->pdata[i]))
            stems->add(stems, names->names->pdata[i]);
    return names != NULL;
}

/* Partition keys have the same names in every schema, so any that can be read will do. */
static void bind_any_schema(FsNode *node)
{
    node->schema = meta_schema_load_latest(node->branch, &node->failure);
    if (node->schema == NULL)
        node->schema = meta_schema_load_any(node->branch);
    if (node->schema != NULL)
        node->version = node->schema->stored->hash;
}

static gboolean bind_manifest(FsNode *node, const char *stem, GError **error)
{
    MetaStat stat = {0};
    g_autofree char *path = meta_manifest_path(stem);
    g_autoptr(GError) failure = NULL;
    if (!is_shown(stem) ||
        (!meta_table_stat(node->table->meta, path, &stat, &failure) && meta_error_is_missing(failure)) ||
        stat.is_directory)
        return fs_no_such_name(error);
    fs_node_set_item(node, stem);
    bind_any_schema(node);
    /* A manifest can be looked at while it is being written. */
    const gint64 state[] = {stat.size, stat.mtime};
    node->version = meta_hash_extend(node->version, (MetaSlice){(const guint8 *)state, sizeof state});
    node->mtime = stat.mtime;
    return TRUE;
}

const FsSpec fs_manifest_rows[] = {
    {.suffix = ".jsonl",
     .flags = FS_FIXED,
     .list = list_manifests,
     .bind = bind_manifest,
     .render = render_manifest},
    {0},
};
