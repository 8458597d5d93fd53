#include "sketch/rows/files/formats.h"

SketchFormat sketch_file_format(const MetaDataFile *file)
{
    static const char *const names[] = {
        [SKETCH_PARQUET] = "parquet", [SKETCH_ORC] = "orc", [SKETCH_AVRO] = "avro"};
    MetaSlice extension = meta_file_name_format(meta_slice_of_string(file->name));
    SketchFormat format = SKETCH_PARQUET;
    while (format < SKETCH_OTHER_FORMAT && !meta_slice_equal(extension, meta_slice_of_string(names[format])))
        format++;
    return format;
}

const MetaField *sketch_file_field(const MetaDataFile *file, const MetaField *field)
{
    const MetaField *written = meta_schema_field_with_id(file->layout->schema, field->id);
    const GArray *columns = file->layout->columns;
    /* Most files hold their whole schema, in order. */
    for (guint i = 0; written != NULL && i < columns->len; i++)
        if (g_array_index(columns, MetaColumn, (written->position + i) % columns->len).written == written)
            return written;
    return NULL;
}

int sketch_partition_position(const MetaDataFile *file, const MetaField *field)
{
    const GPtrArray *keys = file->layout->schema->partition_keys;
    for (guint i = 0; i < keys->len; i++)
        if (((const MetaField *)keys->pdata[i])->id == field->id)
            return (int)i;
    return -1;
}

gboolean sketch_fail_stored_type(const MetaField *field, GError **error)
{
    return meta_damaged(error, "the column %s is not stored in a form of the type %s", field->name,
                        field->type_name);
}

/* Values lie below this, and not below its negative; 0 if all of the stored type's do. */
static MetaInt128 limit_of(const MetaType *type, int stored_precision)
{
    if (type->kind == META_DECIMAL) {
        MetaInt128 limit = stored_precision > type->precision;
        for (int i = 0; limit != 0 && i < type->precision; i++)
            limit *= 10;
        return limit;
    }
    int bits = type->kind == META_TINYINT    ? 8
               : type->kind == META_SMALLINT ? 16
               : type->kind == META_BIGINT   ? 64
                                             : 32;
    return sketch_storage_of(type) == SKETCH_INTEGERS && stored_precision > bits ? (MetaInt128)1 << (bits - 1)
                                                                                 : 0;
}

gboolean sketch_check_fit(const MetaField *field, int precision, const void *values, gsize count,
                          GError **error)
{
    MetaInt128 limit = limit_of(&field->type, precision);
    gboolean is_decimal = field->type.kind == META_DECIMAL;
    for (gsize i = 0; limit != 0 && i < count; i++) {
        MetaInt128 value = is_decimal ? ((const MetaInt128 *)values)[i] : ((const gint64 *)values)[i];
        if (value >= limit || value < is_decimal - limit)
            return meta_fail(error, ENOTSUP, "the column %s has a value that does not fit the type %s",
                             field->name, field->type_name);
    }
    return TRUE;
}

static SketchReader *open_format(MetaFile *stored, const SketchRules *rules, const MetaDataFile *file,
                                 gsize request_size, GError **error)
{
    if (stored->stat.size != file->file_size) {
        meta_damaged(error,
                     "it has %" G_GINT64_FORMAT " bytes, but its manifest entry says %" G_GINT64_FORMAT,
                     stored->stat.size, file->file_size);
        return NULL;
    }
    switch (sketch_file_format(file)) {
    case SKETCH_PARQUET:
        return sketch_parquet_open(stored, rules, request_size, error);
    case SKETCH_ORC:
        return sketch_orc_open(stored, rules, request_size, error);
    default:
        return sketch_avro_open(stored, file->row_count, request_size, error);
    }
}

static gboolean check_row_count(const SketchReader *reader, const MetaDataFile *file, GError **error)
{
    gint64 rows = sketch_reader_group_start(reader, sketch_reader_group_count(reader));
    return rows == file->row_count ||
           meta_damaged(error,
                        "it has %" G_GINT64_FORMAT " rows, but its manifest entry says %" G_GINT64_FORMAT,
                        rows, file->row_count);
}

SketchReader *sketch_reader_open(MetaTable *table, const SketchRules *rules, const MetaDataFile *file,
                                 gsize request_size, GError **error)
{
    g_autofree char *path = meta_data_file_path(file);
    g_autoptr(MetaFile) stored = meta_table_open_file(table, path, file->external_path, error);
    if (stored == NULL)
        return NULL;
    const char *blamed = file->external_path != NULL ? file->external_path : path;
    g_autoptr(SketchReader) reader =
        open_format(stored, rules, file, stored->fd < 0 ? request_size : 0, error);
    if (reader == NULL || !check_row_count(reader, file, error)) {
        meta_blame(error, blamed);
        return NULL;
    }
    reader->path = g_strdup(blamed);
    return g_steal_pointer(&reader);
}

void sketch_reader_free(SketchReader *reader)
{
    reader->ops->clear(reader);
    g_array_unref(reader->group_starts);
    g_free(reader->path);
    g_free(reader->blocks);
    g_free(reader);
}

gboolean sketch_reader_enter(SketchReader *reader, guint group, const MetaField *const *fields,
                             guint field_count, GError **error)
{
    reader->fields = fields;
    reader->field_count = field_count;
    reader->blocks = g_renew(SketchBlock, reader->blocks, field_count);
    reader->first_row = sketch_reader_group_start(reader, group);
    reader->row_count = 0;
    reader->group_end = sketch_reader_group_start(reader, group + 1);
    return reader->ops->enter(reader, group, error) || meta_blame(error, reader->path);
}

gboolean sketch_reader_next(SketchReader *reader, GError **error)
{
    reader->first_row += (gint64)reader->row_count;
    if (!meta_keep_going(error) || !reader->ops->next(reader, error))
        return meta_blame(error, reader->path);
    if ((gint64)reader->row_count <= reader->group_end - reader->first_row)
        return TRUE;
    meta_damaged(error, "it has more rows than its footer or its manifest entry says");
    return meta_blame(error, reader->path);
}
