#include "meta/data/disagreement.h"
#include "meta/data/entry-claims.h"
#include "meta/data/formats.h"
#include "meta/data/witness.h"

#define OTHER_TYPE "is not stored in a form of the type"

gboolean meta_fail_stored_type(const MetaField *field, GError **error)
{
    return meta_damaged(error, "the column %s " OTHER_TYPE " %s", field->name, field->type_name);
}

gboolean meta_error_is_of_stored_type(const GError *error)
{
    return g_error_matches(error, META_ERROR, META_DAMAGED) && strstr(error->message, OTHER_TYPE) != NULL;
}

gboolean meta_damage_is_disagreement(const char *message)
{
    return strstr(message, "its manifest entry") != NULL ||
           strstr(message, "though its schema does") != NULL || strstr(message, OTHER_TYPE) != NULL;
}

static int bits_of(const MetaType *type)
{
    return type->kind == META_TINYINT                               ? 8
           : type->kind == META_SMALLINT                            ? 16
           : type->kind == META_BIGINT || type->kind == META_DOUBLE ? 64
                                                                    : 32;
}

MetaTrust meta_trust_for(const MetaType *type, int precision, gboolean is_from_java)
{
    gboolean has_bounds = TRUE;
    if (meta_value_form(type) == META_FORM_TIMESTAMPS)
        has_bounds = is_from_java;
    else if (type->kind == META_DECIMAL)
        has_bounds = precision == type->precision && (is_from_java || meta_type_is_compact(type));
    else if (meta_value_form(type) != META_FORM_BYTES)
        has_bounds = precision == bits_of(type);
    return has_bounds ? META_TRUST_BOUNDS : META_TRUST_NULL_COUNT;
}

/* Values lie below this, and not below its negative; 0 if all of the stored type's do. */
static MetaInt128 limit_of(const MetaType *type, int stored_precision)
{
    if (type->kind == META_DECIMAL)
        return stored_precision > type->precision ? meta_power_of_ten(type->precision) : 0;
    int bits = bits_of(type);
    return meta_value_form(type) == META_FORM_INTEGERS && stored_precision > bits
               ? (MetaInt128)1 << (bits - 1)
               : 0;
}

gboolean meta_check_fit(const MetaField *field, int precision, const void *values, gsize count,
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

static gboolean has_readable_format(const MetaDataFile *file)
{
    return meta_data_file_format(file) != META_FORMAT_OTHER || g_str_has_suffix(file->name, ".blob");
}

static MetaDataReader *open_format(MetaFile *stored, const MetaDataOptions *options, const MetaDataFile *file,
                                   gsize request_size, GError **error)
{
    if (stored->stat.size != file->file_size) {
        meta_damaged(error,
                     "it has %" G_GINT64_FORMAT " bytes, but its manifest entry says %" G_GINT64_FORMAT,
                     stored->stat.size, file->file_size);
        return NULL;
    }
    switch (meta_data_file_format(file)) {
    case META_FORMAT_PARQUET:
        return meta_parquet_data_open(stored, options, request_size, error);
    case META_FORMAT_ORC:
        return meta_orc_data_open(stored, options, request_size, error);
    case META_FORMAT_AVRO:
        return meta_avro_data_open(stored, file->row_count, request_size, error);
    default:
        if (has_readable_format(file))
            return meta_blob_data_open(stored, error);
        meta_fail(error, ENOTSUP, "it is not a Parquet, ORC, Avro or blob file");
        return NULL;
    }
}

static gboolean check_row_count(const MetaDataReader *reader, const MetaDataFile *file, GError **error)
{
    gint64 rows = meta_data_reader_group_start(reader, meta_data_reader_group_count(reader));
    return rows == file->row_count || file->row_count == META_ABSENT ||
           meta_damaged(error,
                        "it has %" G_GINT64_FORMAT " rows, but its manifest entry says %" G_GINT64_FORMAT,
                        rows, file->row_count);
}

MetaDataReader *meta_data_reader_open(MetaTable *table, const MetaDataOptions *options,
                                      const MetaDataFile *file, gsize request_size, GError **error)
{
    g_autofree char *path = meta_data_file_path(file);
    g_autoptr(MetaFile) stored = meta_table_open_file(table, path, file->external_path, error);
    if (stored == NULL)
        return NULL;
    const char *blamed = file->external_path != NULL ? file->external_path : path;
    g_autoptr(MetaDataReader) reader =
        open_format(stored, options, file, stored->fd < 0 ? request_size : 0, error);
    if (reader == NULL || !check_row_count(reader, file, error)) {
        meta_blame(error, blamed);
        return NULL;
    }
    reader->path = g_strdup(blamed);
    MetaColumnClaim *claims = meta_entry_claims(table, file, reader->stored_names, error);
    if (claims == NULL)
        return NULL;
    reader->witness = meta_witness_new(file, claims);
    return g_steal_pointer(&reader);
}

void meta_data_reader_free(MetaDataReader *reader)
{
    reader->ops->clear(reader);
    g_array_unref(reader->group_starts);
    g_ptr_array_unref(reader->stored_names);
    g_clear_pointer(&reader->witness, meta_witness_free);
    g_free(reader->statistics);
    g_free(reader->path);
    g_free(reader->blocks);
    g_free(reader);
}

gboolean meta_data_reader_enter(MetaDataReader *reader, guint group, const MetaField *const *fields,
                                guint field_count, GError **error)
{
    reader->fields = fields;
    reader->field_count = field_count;
    reader->blocks = g_renew(MetaColumnBlock, reader->blocks, field_count);
    reader->first_row = meta_data_reader_group_start(reader, group);
    reader->row_count = 0;
    reader->group_end = meta_data_reader_group_start(reader, group + 1);
    reader->statistics = g_renew(MetaGroupClaims, reader->statistics, field_count);
    for (guint i = 0; i < field_count; i++)
        reader->statistics[i] = (MetaGroupClaims){META_NO_CLAIM, META_TRUST_NOTHING};
    if (!reader->ops->enter(reader, group, error))
        return meta_blame(error, reader->path);
    meta_witness_enter(reader->witness, reader);
    return TRUE;
}

gboolean meta_data_reader_next(MetaDataReader *reader, GError **error)
{
    reader->first_row += (gint64)reader->row_count;
    if (!meta_keep_going(error) || !reader->ops->next(reader, error))
        return meta_blame(error, reader->path);
    if ((gint64)reader->row_count <= reader->group_end - reader->first_row)
        return meta_witness_watch(reader->witness, reader, error) || meta_blame(error, reader->path);
    meta_damaged(error, "it has more rows than its footer or its manifest entry says");
    return meta_blame(error, reader->path);
}
