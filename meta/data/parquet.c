#include "meta/data/nested/parquet.h"
#include "meta/data/arrow/columnar.h"
#include "meta/data/pages.h"
#include "meta/data/parquet-values.h"

/* Columns end their pages at different rows, so each keeps what the others have not reached yet. */
typedef struct {
    MetaArrowChunk *chunk;
    MetaParquetNested *nested; /* instead, if the type is not scalar */
    MetaColumnBlock left;
    gsize rows_left;
    MetaParquetValues values;
} Column;

typedef struct {
    MetaDataReader reader;
    MetaColumnar *columnar;
    Column *columns;
    guint column_count;
    gint64 group_start;
    gboolean glances;
} Parquet;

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
    if (column->nested != NULL)
        return meta_parquet_nested_read(column->nested, META_BATCH_SIZE, &column->left, &column->rows_left,
                                        error);
    MetaParquetRows rows;
    if (!parquet->columnar->arrow->chunk_read(column->chunk, &rows))
        return meta_columnar_fail(parquet->columnar, error);
    if (rows.rows == 0 || (rows.count != rows.rows && !levels_match(&rows)))
        return meta_damaged(error, "the column %s has fewer values than the footer says", field->name);
    column->rows_left = rows.rows;
    if (!meta_parquet_values_take(&column->values, &rows, field, &column->left, error))
        return FALSE;
    column->left.present = rows.count < rows.rows ? rows.present : NULL;
    return TRUE;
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
        g_clear_pointer(&parquet->columns[i].nested, meta_parquet_nested_free);
        g_free(parquet->columns[i].values.dictionary_memory);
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
        (storage == META_FORM_TIMESTAMPS && stored->bounds.digits != meta_parquet_kept_digits(&field->type)))
        return META_TRUST_NULL_COUNT;
    return meta_trust_for(&field->type, meta_parquet_stored_precision(&stored->bounds, &field->type),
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
                             ? meta_parquet_convert(&stored->bounds, 2, &field->type, room)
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
    parquet->group_start = reader->first_row;
    g_autofree int *numbers =
        meta_columnar_enter_fields(columnar, group, reader->fields, reader->field_count, error);
    if (numbers == NULL)
        return FALSE;
    parquet->columns = g_new(Column, reader->field_count);
    for (guint i = 0; i < reader->field_count; i++, parquet->column_count++) {
        Column *column = memset(&parquet->columns[i], 0, offsetof(Column, values.buffer));
        if (!meta_type_is_scalar(&reader->fields[i]->type)) {
            column->nested = meta_parquet_nested_new(columnar, group, reader->fields[i], error);
            if (column->nested == NULL)
                return FALSE;
            continue;
        }
        if (!columnar->arrow->chunk_open(columnar->reader.handle, (int)group, numbers[i], META_BATCH_SIZE,
                                         parquet->glances && group == 0, &column->chunk))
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

static const MetaDataReaderOps ops = {parquet_enter, parquet_next, parquet_clear};

MetaDataReader *meta_parquet_data_open(MetaFile *file, const MetaDataOptions *options, gsize request_size,
                                       GError **error)
{
    MetaColumnar *columnar = meta_columnar_open(file, META_PARQUET, META_ORC_SECONDS, request_size, error);
    if (columnar == NULL)
        return NULL;
    Parquet *parquet = g_new(Parquet, 1);
    *parquet = (Parquet){{.ops = &ops,
                          .group_starts = g_array_ref(columnar->group_starts),
                          .stored_names = meta_columnar_names(columnar)},
                         .columnar = columnar,
                         .glances = options->glances};
    return &parquet->reader;
}

static gboolean fail_in_file(const Parquet *parquet, GError **error)
{
    meta_columnar_fail(parquet->columnar, error);
    return meta_blame(error, parquet->reader.path);
}

gboolean meta_data_reader_page_starts(MetaDataReader *reader, guint column, GArray *starts, GError **error)
{
    const Parquet *parquet = (Parquet *)reader;
    if (reader->ops != &ops)
        return TRUE;
    const gint64 *rows = NULL;
    gsize count = 0;
    if (!parquet->columnar->arrow->chunk_pages(parquet->columns[column].chunk, &rows, &count))
        return fail_in_file(parquet, error);
    for (gsize i = 1; i < count && rows[i] < reader->group_end - parquet->group_start; i++)
        g_array_append_vals(starts, &(gint64){parquet->group_start + rows[i]}, 1);
    return TRUE;
}

gboolean meta_data_reader_page_claim(MetaDataReader *reader, guint column, guint page, gboolean *is_indexed,
                                     MetaColumnClaim *claim, GError **error)
{
    const Parquet *parquet = (Parquet *)reader;
    const MetaArrow *arrow = reader->ops == &ops ? parquet->columnar->arrow : NULL;
    const MetaParquetStatistics *stored = NULL;
    if (arrow != NULL &&
        arrow->chunk_statistics(parquet->columns[column].chunk)->writer != META_WRITER_OTHER &&
        !arrow->chunk_page_statistics(parquet->columns[column].chunk, page, &stored))
        return fail_in_file(parquet, error);
    MetaGroupClaims claims = {META_NO_CLAIM, META_TRUST_NOTHING};
    if (stored != NULL)
        take_statistics(stored, reader->fields[column], &claims);
    *is_indexed = stored != NULL;
    *claim = claims.footer;
    return TRUE;
}

static gboolean seek_column(Parquet *parquet, guint number, gint64 row, GError **error)
{
    const MetaDataReader *reader = &parquet->reader;
    Column *column = &parquet->columns[number];
    gint64 distance = row - (reader->first_row + (gint64)reader->row_count);
    if (distance >= 0 && distance < (gint64)column->rows_left) {
        take_rows(column, distance, meta_value_form_width(meta_value_form(&reader->fields[number]->type)));
        return TRUE;
    }
    distance -= (gint64)column->rows_left;
    column->rows_left = 0;
    if (column->nested != NULL)
        return meta_parquet_nested_skip(column->nested, distance, error);
    return parquet->columnar->arrow->chunk_seek(column->chunk, row - parquet->group_start) ||
           meta_columnar_fail(parquet->columnar, error);
}

gboolean meta_data_reader_seek(MetaDataReader *reader, gint64 row, GError **error)
{
    if (reader->ops != &ops || row == reader->first_row + (gint64)reader->row_count)
        return TRUE;
    for (guint i = 0; i < reader->field_count; i++)
        if (!seek_column((Parquet *)reader, i, row, error))
            return meta_blame(error, reader->path);
    reader->first_row = row;
    reader->row_count = 0;
    return TRUE;
}
