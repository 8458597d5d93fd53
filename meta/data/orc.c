#include "meta/data/nested/orc.h"
#include "meta/data/arrow/orc-statistics.h"

/* The library holds all elements of a batch at once, and Arrow a copy. */
#define NESTED_BATCH_SIZE 256

typedef struct {
    guint64 type;          /* its number in the file */
    gint64 child;          /* its place in a batch */
    gint64 fraction_child; /* -1 if it has no timestamps */
    MetaOrcScalar scalar;
    MetaOrcNested *nested; /* instead, if the type is not scalar */
    MetaBlockBuffer buffer;
} Column;

typedef struct {
    MetaDataReader reader;
    MetaColumnar *columnar;
    MetaOrcReading reading;
    MetaBatches batches; /* in which a timestamp is its seconds */
    MetaBatches fractions;
    gboolean has_timestamps;
    Column *columns;
    guint column_count;
} Orc;

static gboolean convert(Orc *orc, guint index, GError **error)
{
    Column *column = &orc->columns[index];
    MetaColumnBlock *block = &orc->reader.blocks[index];
    MetaOrcArrays arrays = {
        orc->batches.batch.children[column->child],
        column->fraction_child >= 0 ? orc->fractions.batch.children[column->fraction_child] : NULL};
    if (column->nested != NULL)
        return meta_orc_nested_read(column->nested, &orc->reading, arrays, block, error);
    const MetaOrcScalar scalar = column->scalar;
    MetaBlockBuffer *out = &column->buffer;
    gsize count = 0;
    for (gint64 row = 0; row < arrays.values->length; row++) {
        out->present[row] = (gint16)!meta_arrow_is_null(arrays.values, row);
        if (out->present[row])
            meta_orc_scalar_read(&scalar, &orc->reading, arrays, row, out, count++);
    }
    *block = (MetaColumnBlock){
        .count = count, .present = count < (gsize)arrays.values->length ? out->present : NULL, .values = out};
    return meta_orc_values_check(&scalar, &orc->reading, orc->reader.fields[index], out, count, error);
}

static gboolean orc_next(MetaDataReader *reader, GError **error)
{
    Orc *orc = (Orc *)reader;
    if (!meta_batches_next(&orc->batches, error) ||
        (orc->has_timestamps && !meta_batches_next(&orc->fractions, error)))
        return FALSE;
    gint64 rows = orc->batches.batch.length;
    if (rows > META_BATCH_SIZE || (orc->has_timestamps && orc->fractions.batch.length != rows))
        return meta_damaged(error, "its columns have different numbers of rows");
    reader->row_count = rows;
    for (guint i = 0; i < reader->field_count; i++)
        if (!convert(orc, i, error))
            return FALSE;
    return TRUE;
}

/* -1 if the batches lack the column. */
static gint64 find_child(const MetaBatches *batches, const char *name)
{
    for (gint64 child = 0; child < batches->schema.n_children; child++)
        if (g_str_equal(batches->schema.children[child]->name, name))
            return child;
    return -1;
}

/* Whether the values that are read lie between the least and the greatest that are stored. */
static gboolean keeps_bounds(const MetaOrcScalar *column, const MetaType *type)
{
    if (meta_value_form(type) == META_FORM_BYTES)
        return meta_type_is_text(type) && !column->is_padded && type->precision >= META_RANKED_BYTES;
    return meta_value_form(type) != META_FORM_TIMESTAMPS &&
           (type->kind == META_BOOLEAN) == (column->format == 'b');
}

static void take_statistics(const Orc *orc, guint64 number, const MetaOrcScalar *column,
                            MetaGroupClaims *statistics)
{
    const MetaType *type = column->type;
    const MetaOrcLayout *layout = orc->columnar->orc;
    gboolean is_from_java = layout->writer == META_WRITER_JAVA;
    if (layout->writer == META_WRITER_OTHER)
        return;
    /* Java passes the bounds of dates through its time zone and its Julian calendar. */
    statistics->entry = keeps_bounds(column, type) && type->kind != META_DATE
                            ? meta_trust_for(type, column->precision, is_from_java)
                            : META_TRUST_NULL_COUNT;

    MetaOrcStatistics stored = meta_orc_statistics(layout, orc->columnar->stripe, number);
    if (stored.value_count >= 0)
        statistics->footer.null_count = orc->reader.group_end - orc->reader.first_row - stored.value_count;
    /* The C++ library counts a byte as a `char`, which some processors have unsigned. */
    if (column->format == 'c' && !is_from_java)
        return;
    MetaValueForm storage = meta_value_form(type);
    gboolean has_same_kind = (storage == META_FORM_INTEGERS && stored.kind == META_ORC_INTEGERS) ||
                             (storage == META_FORM_REALS && stored.kind == META_ORC_REALS) ||
                             (storage == META_FORM_BYTES && stored.kind == META_ORC_STRINGS);
    if (has_same_kind && keeps_bounds(column, type))
        meta_column_claim_set_footer_bounds(&statistics->footer, type, &stored.min, &stored.max);
    if (!column->is_padded && (!meta_type_is_text(type) || type->precision == G_MAXINT))
        statistics->footer.sum = stored.sum;
    statistics->footer.real_sum = stored.real_sum;
}

/*
 * Where a stripe names no zone Java takes its own, and so do we for an instant that was shifted by one. A
 * plain TIMESTAMP without a zone is from before Hive 1.2: nothing in the plan tells of it, so it must not
 * depend on ours.
 */
static const char *zone_of(const Orc *orc)
{
    const MetaColumnar *columnar = orc->columnar;
    if (columnar->stripe->zone != NULL)
        return columnar->stripe->zone;
    for (guint i = 0; i < columnar->orc->types->len; i++)
        if (meta_orc_layout_kind(columnar->orc, i) == META_ORC_TIMESTAMP)
            return "GMT+00:00";
    return NULL;
}

static gboolean has_timestamps(const MetaOrcLayout *layout, guint64 type)
{
    for (guint64 inner = type; inner < meta_orc_layout_type_end(layout, type); inner++)
        if (meta_orc_layout_is_timestamp(layout, inner))
            return TRUE;
    return FALSE;
}

static void close_columns(Orc *orc)
{
    for (; orc->column_count > 0; orc->column_count--)
        g_clear_pointer(&orc->columns[orc->column_count - 1].nested, meta_orc_nested_free);
}

static gboolean bind_column(Orc *orc, guint index, GError **error)
{
    const MetaField *field = orc->reader.fields[index];
    const MetaOrcLayout *layout = orc->columnar->orc;
    Column *column = &orc->columns[index];
    gboolean has_fractions = has_timestamps(layout, column->type);
    column->child = find_child(&orc->batches, field->name);
    column->fraction_child = has_fractions ? find_child(&orc->fractions, field->name) : -1;
    if (column->child < 0 || (has_fractions && column->fraction_child < 0))
        return meta_fail_stored_type(field, error);
    const struct ArrowSchema *schema = orc->batches.schema.children[column->child];
    if (!meta_type_is_scalar(&field->type)) {
        column->nested = meta_orc_nested_new(orc->columnar, schema, column->type, field, error);
        return column->nested != NULL;
    }
    if (!meta_orc_scalar_bind(&column->scalar, schema->format, meta_orc_layout_kind(layout, column->type),
                              &field->type))
        return meta_fail_stored_type(field, error);
    take_statistics(orc, column->type, &column->scalar, &orc->reader.statistics[index]);
    return TRUE;
}

static gboolean orc_enter(MetaDataReader *reader, guint group, GError **error)
{
    Orc *orc = (Orc *)reader;
    MetaColumnar *columnar = orc->columnar;
    guint count = reader->field_count;
    int batch_size = META_BATCH_SIZE;
    for (guint i = 0; i < count; i++)
        if (!meta_type_is_scalar(&reader->fields[i]->type))
            batch_size = NESTED_BATCH_SIZE;
    g_autofree int *numbers = meta_columnar_enter_fields(columnar, group, reader->fields, count, error);
    if (numbers == NULL ||
        !meta_batches_open(&orc->batches, columnar, group, numbers, count, batch_size, error))
        return FALSE;

    close_columns(orc);
    orc->columns = g_renew(Column, orc->columns, count);
    guint timestamp_count = 0;
    for (guint i = 0; i < count; i++, orc->column_count++) {
        orc->columns[i].type = meta_orc_layout_type(columnar->orc, numbers[i]);
        orc->columns[i].nested = NULL;
        if (has_timestamps(columnar->orc, orc->columns[i].type))
            numbers[timestamp_count++] = numbers[i];
    }
    orc->has_timestamps = timestamp_count > 0;
    if (orc->has_timestamps && (!meta_orc_clock_init(&orc->reading.clock, zone_of(orc), error) ||
                                !meta_batches_open_fractions(&orc->fractions, columnar, numbers,
                                                             timestamp_count, batch_size, error)))
        return FALSE;
    for (guint i = 0; i < count; i++)
        if (!bind_column(orc, i, error))
            return FALSE;
    return TRUE;
}

static void orc_clear(MetaDataReader *reader)
{
    Orc *orc = (Orc *)reader;
    meta_batches_clear(&orc->batches);
    meta_batches_clear(&orc->fractions);
    meta_columnar_free(orc->columnar);
    close_columns(orc);
    g_free(orc->columns);
}

MetaDataReader *meta_orc_data_open(MetaFile *file, const MetaDataOptions *options, gsize request_size,
                                   GError **error)
{
    static const MetaDataReaderOps ops = {orc_enter, orc_next, orc_clear};
    MetaColumnar *columnar = meta_columnar_open(file, META_ORC, META_ORC_SECONDS, request_size, error);
    if (columnar == NULL)
        return NULL;
    Orc *orc = g_new0(Orc, 1);
    orc->reader = (MetaDataReader){.ops = &ops,
                                   .group_starts = g_array_ref(columnar->group_starts),
                                   .stored_names = meta_columnar_names(columnar)};
    orc->columnar = columnar;
    orc->reading.legacy_instants = options->legacy_orc_instants;
    orc->reading.is_proleptic = columnar->orc->proleptic || options->proleptic_orc;
    return &orc->reader;
}
