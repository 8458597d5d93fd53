/* Making a manifest entry out of a data file. */
#include "meta/base/name.h"
#include "meta/repair/deduce.h"
#include "meta/repair/stored-rows.h"
#include "meta/types/java-hash.h"

typedef struct {
    MetaEntry entry;
    GBytes *partition;
    GBytes *keys[2]; /* of the first row and the last */
} Description;

static void description_clear(Description *description)
{
    g_clear_pointer(&description->partition, g_bytes_unref);
    g_clear_pointer(&description->keys[0], g_bytes_unref);
    g_clear_pointer(&description->keys[1], g_bytes_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Description, description_clear)

/* Without `values`, all are null. */
static GBytes *serialize(const GPtrArray *fields, const MetaValue *values)
{
    g_autofree const MetaType **types = g_new(const MetaType *, fields->len);
    g_autofree MetaValue *nulls = g_new(MetaValue, fields->len);
    for (guint i = 0; i < fields->len; i++) {
        types[i] = &((const MetaField *)fields->pdata[i])->type;
        nulls[i].is_null = TRUE;
    }
    return meta_java_serialize_row(types, values != NULL ? values : nulls, fields->len);
}

static void note_row(gpointer user, const MetaStoredRows *rows, const MetaStoredRow *row)
{
    Description *description = user;
    MetaEntry *entry = &description->entry;
    if (row->position == 0) {
        description->partition = serialize(rows->schema->partition_keys, row->partition);
        description->keys[0] = serialize(rows->schema->trimmed_keys, row->keys);
        entry->min_sequence = entry->max_sequence = row->sequence;
    }
    if (row->position == rows->file.row_count - 1)
        description->keys[1] = serialize(rows->schema->trimmed_keys, row->keys);
    entry->min_sequence = MIN(entry->min_sequence, row->sequence);
    entry->max_sequence = MAX(entry->max_sequence, row->sequence);
    entry->delete_row_count += row->retracts;
}

/* With a primary key, the table's columns follow _VALUE_KIND. */
static gboolean has_columns_of_schema(const MetaStoredRows *rows)
{
    const GPtrArray *names = rows->reader->stored_names;
    const GPtrArray *fields = rows->schema->fields;
    guint first = 0;
    if (rows->schema->primary_keys->len > 0 &&
        g_ptr_array_find_with_equal_func((GPtrArray *)names, "_VALUE_KIND", g_str_equal, &first))
        first++;
    gboolean same = names->len == first + fields->len;
    for (guint i = 0; same && i < fields->len; i++)
        same = g_str_equal(names->pdata[first + i], ((const MetaField *)fields->pdata[i])->name);
    return same;
}

/* Under data evolution a file can have just some of the table's columns. */
static gboolean has_some_columns(const MetaStoredRows *rows)
{
    const GPtrArray *names = rows->reader->stored_names;
    gboolean known = meta_schema_flag(rows->schema, "data-evolution.enabled", FALSE);
    for (guint i = 0; known && i < names->len; i++) {
        const MetaField *field = meta_schema_field_named(rows->schema, names->pdata[i]);
        known = field != NULL && !field->dedicated;
    }
    return known;
}

static MetaSlice slice_or(GBytes *bytes, GBytes *fallback)
{
    return meta_slice_of_bytes(bytes != NULL ? bytes : fallback);
}

MetaEntry *meta_describe_data_file(MetaBranch *branch, gint64 schema_id, const MetaDirEntry *file,
                                   GError **error)
{
    g_auto(Description) description = {
        .entry = {.kind = META_ADD,
                  .file_name = meta_slice_of_string(meta_path_name(file->name)),
                  .file_size = file->stat.size,
                  .row_count = META_ABSENT,
                  .schema_id = schema_id,
                  .creation_time = file->stat.mtime / G_TIME_SPAN_MILLISECOND,
                  .first_row_id = META_ABSENT}};
    MetaEntry *entry = &description.entry;
    g_autofree char *directory = g_path_get_dirname(file->name);
    g_autoptr(MetaStoredRows) rows = meta_stored_rows_open(branch, entry, file->name, error);
    if (rows == NULL)
        return NULL;
    gboolean is_whole = has_columns_of_schema(rows);
    if (!meta_name_parse_id(meta_path_name(directory), "bucket-", &entry->bucket) ||
        (!is_whole && !has_some_columns(rows)) || rows->file.row_count == 0) {
        meta_unproved(error, "%s is not a file of schema " ID " in a numbered bucket", file->name, schema_id);
        return NULL;
    }
    if (!meta_stored_rows_visit(rows, note_row, &description, error))
        return NULL;
    g_autoptr(GBytes) no_key = serialize(rows->schema->trimmed_keys, NULL);
    g_autoptr(GBytes) no_values = serialize(rows->schema->fields, NULL);
    entry->row_count = rows->file.row_count;
    entry->partition = slice_or(description.partition, no_key);
    entry->min_key = slice_or(description.keys[0], no_key);
    entry->max_key = slice_or(description.keys[1], no_key);
    entry->key_stats.min = entry->key_stats.max = meta_slice_of_bytes(no_key);
    entry->value_stats.min = entry->value_stats.max = meta_slice_of_bytes(is_whole ? no_values : no_key);
    if (!is_whole)
        entry->value_stats_cols.encoded = meta_slice_of_string("");
    g_autofree char *placed = meta_entry_path(branch, rows->schema, entry, error);
    if (placed == NULL || (!g_str_equal(placed, file->name) &&
                           !meta_unproved(error, "the rows of %s belong in another partition", file->name)))
        return NULL;
    return meta_entry_copy_with_columns(entry, is_whole ? NULL : rows->reader->stored_names);
}
