#include "meta/data/arrow/columnar.h"
#include "meta/data/formats.h"

#define INT96_SIZE 12
#define JULIAN_DAY_OF_1970 2440588

/* Columns end their pages at different rows, so each keeps what the others have not reached yet. */
typedef struct {
    MetaArrowChunk *chunk;
    MetaColumnBlock left;
    gsize rows_left;
    const void *dictionary; /* converted; NULL until the first index comes */
    void *dictionary_memory;
    MetaBlockBuffer buffer;
} Column;

typedef struct {
    MetaDataReader reader;
    MetaColumnar *columnar;
    Column *columns;
    guint column_count;
} Parquet;

/* Each of these returns `count` stored values in their storage, there or in `out`; NULL if the types differ.
 */

static const void *as_integers(const MetaParquetRows *rows, gsize count, const MetaType *type,
                               gint64 *restrict out)
{
    if ((rows->type == META_PARQUET_BOOLEAN) != (type->kind == META_BOOLEAN))
        return NULL;
    if (rows->type == META_PARQUET_INT64)
        return type->kind != META_DATE && type->kind != META_TIME ? rows->values : NULL;
    if (rows->type == META_PARQUET_INT32 && rows->is_unsigned && type->kind == META_BIGINT)
        for (gsize i = 0; i < count; i++)
            out[i] = ((const guint32 *)rows->values)[i];
    else if (rows->type == META_PARQUET_INT32)
        for (gsize i = 0; i < count; i++)
            out[i] = ((const gint32 *)rows->values)[i];
    else if (rows->type == META_PARQUET_BOOLEAN)
        for (gsize i = 0; i < count; i++)
            out[i] = ((const guint8 *)rows->values)[i];
    else
        return NULL;
    return out;
}

static const void *as_reals(const MetaParquetRows *rows, gsize count, const MetaType *type,
                            double *restrict out)
{
    if (rows->type == META_PARQUET_DOUBLE && type->kind == META_DOUBLE)
        return rows->values;
    if (rows->type == META_PARQUET_FLOAT)
        for (gsize i = 0; i < count; i++)
            out[i] = ((const float *)rows->values)[i];
    else if (rows->type == META_PARQUET_DOUBLE)
        for (gsize i = 0; i < count; i++)
            out[i] = (float)((const double *)rows->values)[i];
    else
        return NULL;
    return out;
}

static const void *as_bytes(const MetaParquetRows *rows, gsize count, MetaSlice *restrict out)
{
    const MetaParquetBytes *stored = rows->values;
    if (rows->type == META_PARQUET_BYTES)
        for (gsize i = 0; i < count; i++)
            out[i] =
                (MetaSlice){stored[i].data != NULL ? stored[i].data : (const guint8 *)"", stored[i].size};
    else if (rows->type == META_PARQUET_FIXED)
        for (gsize i = 0; i < count; i++)
            out[i] = (MetaSlice){((const guint8 *const *)rows->values)[i], rows->width};
    else
        return NULL;
    return out;
}

static const void *as_unscaled(const MetaParquetRows *rows, gsize count, const MetaType *type, void *memory)
{
    MetaInt128 *out = memory;
    if (rows->digits >= 0 && rows->digits != type->scale)
        return NULL;
    if (rows->type == META_PARQUET_INT32) {
        for (gsize i = 0; i < count; i++)
            out[i] = ((const gint32 *)rows->values)[i];
    } else if (rows->type == META_PARQUET_INT64) {
        for (gsize i = 0; i < count; i++)
            out[i] = ((const gint64 *)rows->values)[i];
    } else if (as_bytes(rows, count, memory) != NULL) {
        for (gsize i = 0; i < count; i++)
            if (!meta_unscaled_of_bytes(meta_value_at(META_FORM_BYTES, memory, i).bytes, &out[i]))
                return NULL;
    } else {
        return NULL;
    }
    return out;
}

/* Inlined for each unit, so that it divides by a constant. */
static inline __attribute__((always_inline)) void split_units(const gint64 *stored, gsize count,
                                                              gint64 per_milli, MetaTimestamp *restrict out)
{
    for (gsize i = 0; i < count; i++)
        out[i] = meta_timestamp_of_units(stored[i], per_milli);
}

/* Java keeps milliseconds, microseconds or nanoseconds, by the column's precision. */
static int kept_digits(const MetaType *type)
{
    return type->precision <= 3 ? 3 : type->precision <= 6 ? 6 : 9;
}

static const void *as_timestamps(const MetaParquetRows *rows, gsize count, const MetaType *type,
                                 MetaTimestamp *restrict out)
{
    int kept = kept_digits(type);
    /* Where the file names no unit, it takes microseconds for such a column and else milliseconds. */
    int digits = rows->digits >= 0 ? rows->digits : kept == 6 ? 6 : 3;
    if (rows->type == META_PARQUET_INT96) {
        digits = 9;
        const guint8 *stored = rows->values;
        for (gsize i = 0; i < count; i++, stored += INT96_SIZE) {
            gint64 days = (gint64)(gint32)meta_load_le32(stored + sizeof(gint64)) - JULIAN_DAY_OF_1970;
            out[i] = meta_timestamp_of_units((gint64)meta_load_le64(stored), 1000000);
            out[i].millis += days * META_MILLIS_PER_DAY;
        }
    } else if (rows->type != META_PARQUET_INT64) {
        return NULL;
    } else if (digits <= 3) {
        split_units(rows->values, count, 1, out);
    } else if (digits <= 6) {
        split_units(rows->values, count, 1000, out);
    } else {
        split_units(rows->values, count, 1000000, out);
    }
    for (gsize i = 0; digits > kept && i < count; i++)
        out[i].nanos = kept == 3 ? 0 : out[i].nanos / 1000 * 1000;
    return out;
}

static const void *convert(const MetaParquetRows *rows, gsize count, const MetaType *type, void *out)
{
    switch (meta_value_form(type)) {
    case META_FORM_INTEGERS:
        return as_integers(rows, count, type, out);
    case META_FORM_REALS:
        return as_reals(rows, count, type, out);
    case META_FORM_UNSCALED:
        return as_unscaled(rows, count, type, out);
    case META_FORM_TIMESTAMPS:
        return as_timestamps(rows, count, type, out);
    default:
        return as_bytes(rows, count, out);
    }
}

/* As meta_check_fit() takes it. */
static int stored_precision(const MetaParquetRows *rows, const MetaType *type)
{
    gboolean is_decimal = rows->digits >= 0;
    if (rows->precision >= 0 && is_decimal == (type->kind == META_DECIMAL))
        return rows->precision + rows->is_unsigned;
    return rows->type == META_PARQUET_INT32 || rows->type == META_PARQUET_BOOLEAN ||
                   rows->type == META_PARQUET_FLOAT
               ? 32
               : 64;
}

static const void *convert_checked(const MetaParquetRows *rows, gsize count, const MetaField *field,
                                   void *out, GError **error)
{
    const void *values = convert(rows, count, &field->type, out);
    gboolean is_usable =
        values != NULL ? meta_check_fit(field, stored_precision(rows, &field->type), values, count, error)
                       : meta_fail_stored_type(field, error);
    return is_usable ? values : NULL;
}

static gboolean indices_are_valid(const MetaParquetRows *rows)
{
    guint32 invalid = 0;
    for (gint64 i = 0; i < rows->count; i++)
        invalid |= (guint32)rows->indices[i] >= (guint32)rows->dictionary_size;
    return invalid == 0;
}

/* Arrow takes the stored levels for the count of values, and does not tell if fewer values follow. */
static gboolean levels_match(const MetaParquetRows *rows)
{
    gint32 count = 0;
    for (gint64 i = 0; i < rows->rows; i++)
        count += rows->present[i];
    return count == rows->count;
}

static gboolean refill(Parquet *parquet, Column *column, const MetaField *field, GError **error)
{
    MetaParquetRows rows;
    if (!parquet->columnar->arrow->chunk_read(column->chunk, &rows))
        return meta_columnar_fail(parquet->columnar, error);
    if (rows.rows == 0 || (rows.count != rows.rows && !levels_match(&rows)))
        return meta_damaged(error, "the column %s has fewer values than the footer says", field->name);
    column->rows_left = rows.rows;
    column->left =
        (MetaColumnBlock){.count = rows.count, .present = rows.count < rows.rows ? rows.present : NULL};
    if (rows.indices == NULL || rows.count == 0) {
        column->left.values = rows.count > 0
                                  ? convert_checked(&rows, rows.count, field, &column->buffer, error)
                                  : &column->buffer;
        return column->left.values != NULL;
    }

    if (!indices_are_valid(&rows))
        return meta_damaged(error, "the column %s refers to an entry that its dictionary lacks", field->name);
    if (column->dictionary == NULL) {
        column->dictionary_memory = g_new(MetaInt128, rows.dictionary_size);
        column->dictionary =
            convert_checked(&rows, rows.dictionary_size, field, column->dictionary_memory, error);
    }
    column->left.values = column->dictionary;
    column->left.indices = rows.indices;
    column->left.dictionary_size = rows.dictionary_size;
    return column->dictionary != NULL;
}

static MetaColumnBlock take_rows(Column *column, gsize rows, gsize width)
{
    MetaColumnBlock *left = &column->left;
    MetaColumnBlock taken = *left;
    column->rows_left -= rows;
    if (column->rows_left == 0)
        return taken;
    taken.count = rows;
    if (left->present != NULL) {
        for (gsize i = 0; i < rows; i++)
            taken.count -= left->present[i] == 0;
        left->present += rows;
    }
    left->count -= taken.count;
    if (left->indices != NULL)
        left->indices += taken.count;
    else if (taken.count > 0)
        left->values = (const guint8 *)left->values + taken.count * width;
    return taken;
}

static gboolean parquet_next(MetaDataReader *reader, GError **error)
{
    Parquet *parquet = (Parquet *)reader;
    reader->row_count = META_BATCH_SIZE;
    for (guint i = 0; i < reader->field_count; i++) {
        Column *column = &parquet->columns[i];
        if (column->rows_left == 0 && !refill(parquet, column, reader->fields[i], error))
            return FALSE;
        reader->row_count = MIN(reader->row_count, column->rows_left);
    }
    for (guint i = 0; i < reader->field_count; i++)
        reader->blocks[i] = take_rows(&parquet->columns[i], reader->row_count,
                                      meta_value_form_width(meta_value_form(&reader->fields[i]->type)));
    for (guint i = 0; !meta_data_reader_has_next(reader) && i < reader->field_count; i++)
        if (parquet->columns[i].rows_left > 0)
            return meta_damaged(error, "the column %s has more values than the footer says",
                                reader->fields[i]->name);
    return TRUE;
}

static void close_columns(Parquet *parquet)
{
    for (guint i = 0; i < parquet->column_count; i++) {
        parquet->columnar->arrow->chunk_close(parquet->columns[i].chunk);
        g_free(parquet->columns[i].dictionary_memory);
    }
    parquet->column_count = 0;
    g_clear_pointer(&parquet->columns, g_free);
}

static MetaTrust trust_in_entry(const MetaParquetStatistics *stored, const MetaField *field)
{
    MetaValueForm storage = meta_value_form(&field->type);
    /*
     * Java merges the statistics of row groups. It leaves out one that has none, as for values of kilobytes,
     * and takes a column "a.b" for the member b of a column a.
     */
    if ((storage == META_FORM_BYTES && stored->null_count < 0) || strchr(field->name, '.') != NULL)
        return META_TRUST_NOTHING;
    if ((storage == META_FORM_BYTES && stored->bounds.count == 0) ||
        (storage == META_FORM_TIMESTAMPS && stored->bounds.digits != kept_digits(&field->type)))
        return META_TRUST_NULL_COUNT;
    return meta_trust_for(&field->type, stored_precision(&stored->bounds, &field->type),
                          stored->writer == META_WRITER_JAVA);
}

static void take_statistics(const MetaParquetStatistics *stored, const MetaField *field,
                            MetaGroupClaims *statistics)
{
    if (stored->writer == META_WRITER_OTHER)
        return;
    statistics->entry = trust_in_entry(stored, field);
    statistics->footer.null_count = stored->null_count;
    MetaInt128 room[2];
    /* An unsigned integer can wrap around. */
    const void *bounds = stored->bounds.count > 0 && !stored->bounds.is_unsigned
                             ? convert(&stored->bounds, 2, &field->type, room)
                             : NULL;
    if (bounds == NULL)
        return;
    MetaValue min = meta_value_at(meta_value_form(&field->type), bounds, 0);
    MetaValue max = meta_value_at(meta_value_form(&field->type), bounds, 1);
    meta_column_claim_set_footer_bounds(&statistics->footer, &field->type, &min, &max);
}

static gboolean parquet_enter(MetaDataReader *reader, guint group, GError **error)
{
    Parquet *parquet = (Parquet *)reader;
    MetaColumnar *columnar = parquet->columnar;
    close_columns(parquet);
    g_autofree int *numbers =
        meta_columnar_enter_fields(columnar, group, reader->fields, reader->field_count, error);
    if (numbers == NULL)
        return FALSE;
    parquet->columns = g_new(Column, reader->field_count);
    for (guint i = 0; i < reader->field_count; i++, parquet->column_count++) {
        Column *column = memset(&parquet->columns[i], 0, offsetof(Column, buffer));
        if (!columnar->arrow->chunk_open(columnar->reader.handle, (int)group, numbers[i], META_BATCH_SIZE,
                                         &column->chunk))
            return meta_columnar_fail(columnar, error);
        take_statistics(columnar->arrow->chunk_statistics(column->chunk), reader->fields[i],
                        &reader->statistics[i]);
    }
    return TRUE;
}

static void parquet_clear(MetaDataReader *reader)
{
    close_columns((Parquet *)reader);
    meta_columnar_free(((Parquet *)reader)->columnar);
}

MetaDataReader *meta_parquet_data_open(MetaFile *file, gsize request_size, GError **error)
{
    static const MetaDataReaderOps ops = {parquet_enter, parquet_next, parquet_clear};
    MetaColumnar *columnar = meta_columnar_open(file, META_PARQUET, META_ORC_SECONDS, request_size, error);
    if (columnar == NULL)
        return NULL;
    Parquet *parquet = g_new(Parquet, 1);
    *parquet = (Parquet){{.ops = &ops,
                          .group_starts = g_array_ref(columnar->group_starts),
                          .stored_names = meta_columnar_names(columnar)},
                         .columnar = columnar};
    return &parquet->reader;
}
