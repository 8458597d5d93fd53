#include "meta/rows/column-values.h"

#include "meta/base/limits.h"
#include "meta/data/reader.h"
#include "meta/types/cast.h"

#define REQUEST_SIZE (4 * META_MIB)
/* Columns are read together, which saves requests, as long as that many bytes of the file are theirs. */
#define BYTES_AT_ONCE (4 * META_MIB)
#define COLUMNS_AT_ONCE 16
/* Each pass over an Avro file decodes all of it. */
#define AVRO_COLUMNS_AT_ONCE 256

/* How many selected rows of the current group have each entry of a column's dictionary. */
typedef struct {
    const void *dictionary;
    gsize size;
    gint64 *counts;
} Tally;

typedef struct {
    const MetaValuesSink *sink;
    GStringChunk *strings;
    MetaInt128 values[META_BATCH_SIZE + 1]; /* of any form */
    gint64 repeats[META_BATCH_SIZE];
    gint32 indices[META_BATCH_SIZE + 1];
} Delivery;

static gboolean deliver(Delivery *delivery, const MetaColumnRequest *request, MetaValues values,
                        GError **error)
{
    const MetaType *from = &request->written->type;
    const MetaType *to = &request->field->type;
    if (meta_cast_kind(from, to) == META_CAST_NONE) {
        delivery->sink->func(delivery->sink->user, request->column, &values);
        return TRUE;
    }
    g_autofree MetaInt128 *converted = g_new(MetaInt128, values.count);
    gsize width = meta_value_form_width(meta_value_form(to));
    MetaValueForm form = meta_value_form(from);
    MetaValues cast = {.data = converted, .repeats = values.repeats, .null_count = values.null_count};
    for (gsize i = 0; i < values.count; i++) {
        MetaValue value = meta_value_at(form, values.data, i);
        gint64 repeats = values.repeats != NULL ? values.repeats[i] : 1;
        if (!meta_cast(from, to, &value, delivery->strings, error)) {
            g_prefix_error(error, "column %s: ", request->field->name);
            return FALSE;
        }
        if (value.is_null) {
            cast.null_count += repeats;
        } else {
            delivery->repeats[cast.count] = repeats;
            memcpy((guint8 *)converted + cast.count++ * width, &value.unscaled, width);
        }
    }
    delivery->sink->func(delivery->sink->user, request->column, &cast);
    g_string_chunk_clear(delivery->strings);
    return TRUE;
}

static inline __attribute__((always_inline)) gsize gather_dense(const guint8 *items, gsize count, gsize width,
                                                                const MetaSelection *selection,
                                                                gsize first_row, guint8 *restrict out)
{
    gsize kept = 0;
    for (gsize row = 0, taken = 0; row < count; row += taken) {
        gsize shift = (first_row + row) % 64;
        taken = MIN(64 - shift, count - row);
        guint64 word = selection->bits[(first_row + row) / 64] >> shift & G_MAXUINT64 >> (64 - taken);
        for (; word != 0; word &= word - 1)
            memcpy(out + kept++ * width, items + (row + __builtin_ctzll(word)) * width, width);
    }
    return kept;
}

/* Copies the items of the selected rows that are not null. Inlined for each width. */
static inline __attribute__((always_inline)) gsize gather(const MetaColumnBlock *block, const void *items,
                                                          gsize width, const MetaSelection *selection,
                                                          gint64 first_row, void *restrict out)
{
    const MetaSelection chosen = *selection;
    if (block->present == NULL)
        return gather_dense(items, block->count, width, &chosen, first_row, out);
    const gint16 *present = block->present;
    gsize kept = 0;
    for (gsize row = 0, item = 0, count = block->count; item < count; row++) {
        gsize has_item = (gsize)present[row];
        memcpy((guint8 *)out + kept * width, (const guint8 *)items + item * width, width);
        kept += has_item & meta_selection_has(&chosen, first_row + (gint64)row);
        item += has_item;
    }
    return kept;
}

static gboolean read_block(Delivery *delivery, const MetaDataReader *reader, const MetaColumnBlock *block,
                           const MetaColumnRequest *request, Tally *tally, GError **error)
{
    const MetaSelection *selection = request->selection;
    gint64 first = reader->first_row;
    gint64 selected = meta_selection_count(selection, first, first + (gint64)reader->row_count);
    gboolean is_whole = selected == (gint64)reader->row_count;
    MetaValues values = {.count = block->count, .data = is_whole ? block->values : delivery->values};
    if (selected == 0)
        return TRUE;

    if (block->indices != NULL) {
        if (tally->counts == NULL)
            *tally = (Tally){block->values, block->dictionary_size, g_new0(gint64, block->dictionary_size)};
        const gint32 *indices = is_whole ? block->indices : delivery->indices;
        gsize count =
            is_whole ? block->count
                     : gather(block, block->indices, sizeof(gint32), selection, first, delivery->indices);
        gint64 *restrict counts = tally->counts;
        for (gsize i = 0; i < count; i++)
            counts[indices[i]]++;
        values = (MetaValues){.null_count = selected - (gint64)count};
        return values.null_count == 0 || deliver(delivery, request, values, error);
    }
    if (!is_whole)
        values.count =
            meta_value_form_width(meta_value_form(&request->written->type)) == sizeof(gint64)
                ? gather(block, block->values, sizeof(gint64), selection, first, delivery->values)
                : gather(block, block->values, sizeof(MetaInt128), selection, first, delivery->values);
    values.null_count = selected - (gint64)values.count;
    return deliver(delivery, request, values, error);
}

static gboolean deliver_tally(Delivery *delivery, const MetaColumnRequest *request, const Tally *tally,
                              GError **error)
{
    gsize width = meta_value_form_width(meta_value_form(&request->written->type));
    for (gsize entry = 0; entry < tally->size;) {
        MetaValues values = {.data = delivery->values, .repeats = delivery->repeats};
        for (; entry < tally->size && values.count < META_BATCH_SIZE; entry++) {
            memcpy((guint8 *)delivery->values + values.count * width,
                   (const guint8 *)tally->dictionary + entry * width, width);
            delivery->repeats[values.count] = tally->counts[entry];
            values.count += tally->counts[entry] > 0;
        }
        if (!deliver(delivery, request, values, error))
            return FALSE;
    }
    return TRUE;
}

static void tally_clear(gpointer tally)
{
    g_free(((Tally *)tally)->counts);
}

static gboolean read_group(Delivery *delivery, MetaDataReader *reader, guint group,
                           const MetaColumnRequest *requests, guint count, GError **error)
{
    const MetaField *fields[AVRO_COLUMNS_AT_ONCE];
    gint64 selected = 0;
    for (guint i = 0; i < count; i++) {
        fields[i] = requests[i].written;
        selected += meta_selection_count(requests[i].selection, meta_data_reader_group_start(reader, group),
                                         meta_data_reader_group_start(reader, group + 1));
    }
    if (selected == 0)
        return TRUE;
    if (!meta_data_reader_enter(reader, group, fields, count, error))
        return FALSE;

    g_autoptr(GArray) tallies = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Tally)), count);
    g_array_set_clear_func(tallies, tally_clear);
    while (meta_data_reader_has_next(reader)) {
        if (!meta_data_reader_next(reader, error))
            return FALSE;
        for (guint i = 0; i < count; i++)
            if (!read_block(delivery, reader, &reader->blocks[i], &requests[i],
                            &g_array_index(tallies, Tally, i), error))
                return FALSE;
    }
    for (guint i = 0; i < count; i++)
        if (!deliver_tally(delivery, &requests[i], &g_array_index(tallies, Tally, i), error))
            return FALSE;
    return TRUE;
}

static guint columns_at_once(const MetaDataFile *file)
{
    if (meta_data_file_format(file) == META_FORMAT_AVRO)
        return AVRO_COLUMNS_AT_ONCE;
    gsize column_size = file->file_size / MAX(file->layout->columns->len, 1) + 1;
    return CLAMP(BYTES_AT_ONCE / column_size, 1, COLUMNS_AT_ONCE);
}

gboolean meta_column_values_read(const MetaReadPlan *plan, const MetaDataFile *file, MetaRowShare rows,
                                 const MetaColumnRequest *requests, guint request_count,
                                 const MetaValuesSink *sink, GError **error)
{
    g_autoptr(MetaDataReader) reader =
        meta_data_reader_open(plan->table, &plan->rules.data, file, REQUEST_SIZE, error);
    if (reader == NULL)
        return FALSE;
    g_autoptr(GStringChunk) strings = g_string_chunk_new(1 << 16);
    g_autofree Delivery *delivery = g_new(Delivery, 1);
    delivery->sink = sink;
    delivery->strings = strings;
    guint step = columns_at_once(file);
    for (guint group = 0; group < meta_data_reader_group_count(reader); group++) {
        gint64 start = meta_data_reader_group_start(reader, group);
        gint64 middle = start + (meta_data_reader_group_start(reader, group + 1) - start) / 2;
        if (middle / (file->row_count / rows.count + 1) != rows.index)
            continue;
        for (guint first = 0; first < request_count; first += step)
            if (!read_group(delivery, reader, group, requests + first, MIN(step, request_count - first),
                            error))
                return meta_blame(error, reader->path);
    }
    return TRUE;
}
