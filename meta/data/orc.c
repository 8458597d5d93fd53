#include "meta/data/arrow/columnar.h"
#include "meta/data/arrow/orc-clock.h"
#include "meta/data/arrow/orc-statistics.h"
#include "meta/data/formats.h"
#include "meta/types/cast.h"

/* 1582-10-15. Before it, Java's two calendars differ. */
#define FIRST_GREGORIAN_DAY (-141427)

typedef struct {
    int number;   /* in the file */
    gint64 child; /* its place in a batch */
    gint64 fraction_child;
    char format;   /* Arrow's letter; 'i' for a date too */
    int precision; /* as meta_check_fit() takes it */
    MetaOrcKind kind;
    gboolean is_padded;
    MetaBlockBuffer buffer;
} Column;

typedef struct {
    MetaDataReader reader;
    MetaColumnar *columnar;
    gboolean legacy_instants;
    gboolean is_proleptic; /* by the word of the file or of the table */
    MetaBatches batches;   /* in which a timestamp is its seconds */
    MetaBatches fractions;
    gboolean has_timestamps;
    MetaOrcClock clock;
    Column *columns;
} Orc;

/* Java's reader trims a CHAR, which its writer pads, and cuts both kinds to their length. */
static MetaSlice trim(MetaSlice text, const Column *column, const MetaType *type)
{
    gsize characters = 0;
    if (meta_type_is_text(type) && text.size > (gsize)type->precision)
        text = meta_text_prefix(text, type->precision, &characters);
    while (column->is_padded && text.size > 0 && text.data[text.size - 1] == ' ')
        text.size--;
    return text;
}

static MetaTimestamp timestamp_at(Orc *orc, const Column *column, const MetaType *type,
                                  const struct ArrowArray *seconds, gint64 row)
{
    const struct ArrowArray *fractions = orc->fractions.batch.children[column->fraction_child];
    gint64 nanos = meta_add(meta_arrow_integer(fractions, 'l', row), -META_ORC_EPOCH * 1000000000);
    MetaTimestamp instant =
        meta_orc_instant(column->kind == META_ORC_INSTANT ? META_ORC_EPOCH : orc->clock.local_epoch,
                         meta_arrow_integer(seconds, 'l', row), nanos);
    gboolean is_exact = type->kind == META_TIMESTAMP_LTZ && !orc->legacy_instants;
    return is_exact ? instant : meta_orc_wall_time(&orc->clock, instant);
}

static MetaColumnBlock convert(Orc *orc, Column *column, const MetaType *type)
{
    const struct ArrowArray *array = orc->batches.batch.children[column->child];
    MetaBlockBuffer *out = &column->buffer;
    MetaValueForm storage = meta_value_form(type);
    gsize count = 0;
    for (gint64 row = 0; row < array->length; row++) {
        out->present[row] = (gint16)!meta_arrow_is_null(array, row);
        if (!out->present[row])
            continue;
        if (storage == META_FORM_INTEGERS)
            out->integers[count] = meta_arrow_integer(array, column->format, row);
        else if (storage == META_FORM_BYTES)
            out->bytes[count] = trim(meta_arrow_bytes(array, row), column, type);
        else if (storage == META_FORM_TIMESTAMPS)
            out->timestamps[count] = timestamp_at(orc, column, type, array, row);
        else if (storage == META_FORM_UNSCALED)
            out->unscaled[count] = meta_value_at(storage, array->buffers[1], array->offset + row).unscaled;
        else if (column->format == 'f')
            out->reals[count] = ((const float *)array->buffers[1])[array->offset + row];
        else
            out->reals[count] = ((const double *)array->buffers[1])[array->offset + row];
        count++;
    }
    return (MetaColumnBlock){
        .count = count, .present = count < (gsize)array->length ? out->present : NULL, .values = out};
}

static gboolean check_calendar(const MetaColumnBlock *block, const MetaField *field, GError **error)
{
    gboolean is_date = field->type.kind == META_DATE;
    const MetaBlockBuffer *values = block->values;
    for (gsize i = 0; i < block->count && (is_date || meta_value_form(&field->type) == META_FORM_TIMESTAMPS);
         i++)
        if ((is_date ? values->integers[i] : values->timestamps[i].millis / META_MILLIS_PER_DAY) <
            FIRST_GREGORIAN_DAY)
            return meta_fail(error, ENOTSUP,
                             "the column %s has a date before 1582-10-15 in ORC's proleptic calendar, "
                             "whose conversion is not reproduced",
                             field->name);
    return TRUE;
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
    for (guint i = 0; i < reader->field_count; i++) {
        reader->blocks[i] = convert(orc, &orc->columns[i], &reader->fields[i]->type);
        const MetaColumnBlock *block = &reader->blocks[i];
        if (!meta_check_fit(reader->fields[i], orc->columns[i].precision, block->values, block->count,
                            error) ||
            (orc->is_proleptic && !check_calendar(block, reader->fields[i], error)))
            return FALSE;
    }
    return TRUE;
}

/* Arrow's format for the column, or "" if the batches lack it. */
static const char *find_child(const MetaBatches *batches, const char *name, gint64 *child)
{
    for (*child = 0; *child < batches->schema.n_children; ++*child)
        if (g_str_equal(batches->schema.children[*child]->name, name))
            return batches->schema.children[*child]->format;
    return "";
}

static gboolean bind_integers(Column *column, const char *format, const MetaType *type)
{
    if (type->kind == META_DATE) {
        column->format = 'i';
        return g_str_equal(format, "tdD");
    }
    if (g_str_equal(format, "b"))
        return TRUE;
    static const char by_width[] = "csil";
    const char *letter = strlen(format) == 1 ? strchr(by_width, format[0]) : NULL;
    column->precision = letter != NULL ? 8 << (letter - by_width) : 0;
    return letter != NULL && column->kind == META_ORC_OTHER;
}

/* Java converts between most types, some by way of text. Only what leaves a value as it is gets bound. */
static gboolean bind_column(Orc *orc, Column *column, const MetaField *field)
{
    const char *format = find_child(&orc->batches, field->name, &column->child);
    column->format = format[0];
    column->precision = column->format == 'g' ? 64 : 32;
    column->is_padded = FALSE;
    const char *scale = strchr(format, ',');
    switch (meta_value_form(&field->type)) {
    case META_FORM_INTEGERS:
        return bind_integers(column, format, &field->type);
    case META_FORM_REALS:
        return g_str_equal(format, "f") || (g_str_equal(format, "g") && field->type.kind == META_DOUBLE);
    case META_FORM_BYTES:
        column->is_padded = field->type.kind == META_CHAR ||
                            (meta_type_is_text(&field->type) && column->kind == META_ORC_CHAR);
        return g_str_equal(format, "u") || (g_str_equal(format, "z") && !meta_type_is_text(&field->type));
    case META_FORM_UNSCALED:
        if (!g_str_has_prefix(format, "d:") || scale == NULL)
            return FALSE;
        column->precision = (int)g_ascii_strtoll(format + strlen("d:"), NULL, 10);
        return g_ascii_strtoll(scale + 1, NULL, 10) == field->type.scale;
    default:
        return g_str_equal(format, "l") &&
               g_str_has_prefix(find_child(&orc->fractions, field->name, &column->fraction_child), "tsn");
    }
}

/* Whether the values that are read lie between the least and the greatest that are stored. */
static gboolean keeps_bounds(const Column *column, const MetaType *type)
{
    if (meta_value_form(type) == META_FORM_BYTES)
        return meta_type_is_text(type) && !column->is_padded && type->precision >= META_RANKED_BYTES;
    return meta_value_form(type) != META_FORM_TIMESTAMPS &&
           (type->kind == META_BOOLEAN) == (column->format == 'b');
}

static void take_statistics(const Orc *orc, const Column *column, const MetaType *type,
                            MetaGroupClaims *statistics)
{
    const MetaOrcLayout *layout = orc->columnar->orc;
    gboolean is_from_java = layout->writer == META_WRITER_JAVA;
    if (layout->writer == META_WRITER_OTHER)
        return;
    /* Java passes the bounds of dates through its time zone and its Julian calendar. */
    statistics->entry = keeps_bounds(column, type) && type->kind != META_DATE
                            ? meta_trust_for(type, column->precision, is_from_java)
                            : META_TRUST_NULL_COUNT;

    MetaOrcStatistics stored = meta_orc_statistics(layout, orc->columnar->stripe, column->number);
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
    for (guint i = 0; i < orc->reader.stored_names->len; i++)
        if (meta_orc_layout_kind(columnar->orc, (int)i) == META_ORC_TIMESTAMP)
            return "GMT+00:00";
    return NULL;
}

static gboolean orc_enter(MetaDataReader *reader, guint group, GError **error)
{
    Orc *orc = (Orc *)reader;
    MetaColumnar *columnar = orc->columnar;
    guint count = reader->field_count;
    g_autofree int *numbers = meta_columnar_enter_fields(columnar, group, reader->fields, count, error);
    if (numbers == NULL ||
        !meta_batches_open(&orc->batches, columnar, group, numbers, count, META_BATCH_SIZE, error))
        return FALSE;

    orc->columns = g_renew(Column, orc->columns, count);
    guint timestamp_count = 0;
    for (guint i = 0; i < count; i++) {
        orc->columns[i].number = numbers[i];
        orc->columns[i].kind = meta_orc_layout_kind(columnar->orc, numbers[i]);
        if (meta_value_form(&reader->fields[i]->type) == META_FORM_TIMESTAMPS)
            numbers[timestamp_count++] = numbers[i];
    }
    orc->has_timestamps = timestamp_count > 0;
    if (orc->has_timestamps && (!meta_orc_clock_init(&orc->clock, zone_of(orc), error) ||
                                !meta_batches_open_fractions(&orc->fractions, columnar, numbers,
                                                             timestamp_count, META_BATCH_SIZE, error)))
        return FALSE;
    for (guint i = 0; i < count; i++) {
        if (!bind_column(orc, &orc->columns[i], reader->fields[i]))
            return meta_fail_stored_type(reader->fields[i], error);
        take_statistics(orc, &orc->columns[i], &reader->fields[i]->type, &reader->statistics[i]);
    }
    return TRUE;
}

static void orc_clear(MetaDataReader *reader)
{
    Orc *orc = (Orc *)reader;
    meta_batches_clear(&orc->batches);
    meta_batches_clear(&orc->fractions);
    meta_columnar_free(orc->columnar);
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
    orc->legacy_instants = options->legacy_orc_instants;
    orc->is_proleptic = columnar->orc->proleptic || options->proleptic_orc;
    return &orc->reader;
}
