#include "sketch/rows/drain.h"

#include "meta/base/limits.h"
#include "sketch/rows/cast/cast.h"
#include "sketch/rows/files/reader.h"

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
    const SketchSink *sink;
    GStringChunk *strings;
    MetaInt128 values[SKETCH_BATCH_SIZE + 1]; /* of any storage */
    gint64 repeats[SKETCH_BATCH_SIZE];
    gint32 indices[SKETCH_BATCH_SIZE + 1];
} Drain;

static gboolean deliver(Drain *drain, const SketchOutlet *outlet, SketchValues values, GError **error)
{
    const MetaType *from = &outlet->written->type;
    const MetaType *to = &outlet->field->type;
    if (sketch_cast_kind(from, to) == SKETCH_CAST_NONE) {
        drain->sink->func(drain->sink->user, outlet->column, &values);
        return TRUE;
    }
    g_autofree MetaInt128 *converted = g_new(MetaInt128, values.count);
    gsize width = sketch_storage_width(sketch_storage_of(to));
    SketchStorage storage = sketch_storage_of(from);
    SketchValues cast = {.data = converted, .repeats = values.repeats, .null_count = values.null_count};
    for (gsize i = 0; i < values.count; i++) {
        MetaValue value = sketch_value_at(storage, values.data, i);
        gint64 repeats = values.repeats != NULL ? values.repeats[i] : 1;
        if (!sketch_cast(from, to, &value, drain->strings, error)) {
            g_prefix_error(error, "column %s: ", outlet->field->name);
            return FALSE;
        }
        if (value.is_null) {
            cast.null_count += repeats;
        } else {
            drain->repeats[cast.count] = repeats;
            memcpy((guint8 *)converted + cast.count++ * width, &value.unscaled, width);
        }
    }
    drain->sink->func(drain->sink->user, outlet->column, &cast);
    g_string_chunk_clear(drain->strings);
    return TRUE;
}

static inline __attribute__((always_inline)) gsize gather_dense(const guint8 *items, gsize count, gsize width,
                                                                const SketchSelection *selection,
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
static inline __attribute__((always_inline)) gsize gather(const SketchBlock *block, const void *items,
                                                          gsize width, const SketchSelection *selection,
                                                          gint64 first_row, void *restrict out)
{
    const SketchSelection chosen = *selection;
    if (block->present == NULL)
        return gather_dense(items, block->count, width, &chosen, first_row, out);
    const gint16 *present = block->present;
    gsize kept = 0;
    for (gsize row = 0, item = 0, count = block->count; item < count; row++) {
        gsize has_item = (gsize)present[row];
        memcpy((guint8 *)out + kept * width, (const guint8 *)items + item * width, width);
        kept += has_item & sketch_selection_has(&chosen, first_row + (gint64)row);
        item += has_item;
    }
    return kept;
}

static gboolean drain_block(Drain *drain, const SketchReader *reader, const SketchBlock *block,
                            const SketchOutlet *outlet, Tally *tally, GError **error)
{
    const SketchSelection *selection = outlet->selection;
    gint64 first = reader->first_row;
    gint64 selected = sketch_selection_count(selection, first, first + (gint64)reader->row_count);
    gboolean is_whole = selected == (gint64)reader->row_count;
    SketchValues values = {.count = block->count, .data = is_whole ? block->values : drain->values};
    if (selected == 0)
        return TRUE;

    if (block->indices != NULL) {
        if (tally->counts == NULL)
            *tally = (Tally){block->values, block->dictionary_size, g_new0(gint64, block->dictionary_size)};
        const gint32 *indices = is_whole ? block->indices : drain->indices;
        gsize count = is_whole
                          ? block->count
                          : gather(block, block->indices, sizeof(gint32), selection, first, drain->indices);
        gint64 *restrict counts = tally->counts;
        for (gsize i = 0; i < count; i++)
            counts[indices[i]]++;
        values = (SketchValues){.null_count = selected - (gint64)count};
        return values.null_count == 0 || deliver(drain, outlet, values, error);
    }
    if (!is_whole)
        values.count =
            sketch_storage_width(sketch_storage_of(&outlet->written->type)) == sizeof(gint64)
                ? gather(block, block->values, sizeof(gint64), selection, first, drain->values)
                : gather(block, block->values, sizeof(MetaInt128), selection, first, drain->values);
    values.null_count = selected - (gint64)values.count;
    return deliver(drain, outlet, values, error);
}

static gboolean drain_tally(Drain *drain, const SketchOutlet *outlet, const Tally *tally, GError **error)
{
    gsize width = sketch_storage_width(sketch_storage_of(&outlet->written->type));
    for (gsize entry = 0; entry < tally->size;) {
        SketchValues values = {.data = drain->values, .repeats = drain->repeats};
        for (; entry < tally->size && values.count < SKETCH_BATCH_SIZE; entry++) {
            memcpy((guint8 *)drain->values + values.count * width,
                   (const guint8 *)tally->dictionary + entry * width, width);
            drain->repeats[values.count] = tally->counts[entry];
            values.count += tally->counts[entry] > 0;
        }
        if (!deliver(drain, outlet, values, error))
            return FALSE;
    }
    return TRUE;
}

static void tally_clear(gpointer tally)
{
    g_free(((Tally *)tally)->counts);
}

static gboolean drain_group(Drain *drain, SketchReader *reader, guint group, const SketchOutlet *outlets,
                            guint count, GError **error)
{
    const MetaField *fields[AVRO_COLUMNS_AT_ONCE];
    gint64 selected = 0;
    for (guint i = 0; i < count; i++) {
        fields[i] = outlets[i].written;
        selected += sketch_selection_count(outlets[i].selection, sketch_reader_group_start(reader, group),
                                           sketch_reader_group_start(reader, group + 1));
    }
    if (selected == 0)
        return TRUE;
    if (!sketch_reader_enter(reader, group, fields, count, error))
        return FALSE;

    g_autoptr(GArray) tallies = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Tally)), count);
    g_array_set_clear_func(tallies, tally_clear);
    while (sketch_reader_has_next(reader)) {
        if (!sketch_reader_next(reader, error))
            return FALSE;
        for (guint i = 0; i < count; i++)
            if (!drain_block(drain, reader, &reader->blocks[i], &outlets[i],
                             &g_array_index(tallies, Tally, i), error))
                return FALSE;
    }
    for (guint i = 0; i < count; i++)
        if (!drain_tally(drain, &outlets[i], &g_array_index(tallies, Tally, i), error))
            return FALSE;
    return TRUE;
}

static guint columns_at_once(const MetaDataFile *file)
{
    if (sketch_file_format(file) == SKETCH_AVRO)
        return AVRO_COLUMNS_AT_ONCE;
    gsize column_size = file->file_size / MAX(file->layout->columns->len, 1) + 1;
    return CLAMP(BYTES_AT_ONCE / column_size, 1, COLUMNS_AT_ONCE);
}

gboolean sketch_drain(const SketchPlan *plan, const MetaDataFile *file, SketchShare rows,
                      const SketchOutlet *outlets, guint outlet_count, const SketchSink *sink, GError **error)
{
    g_autoptr(SketchReader) reader = sketch_reader_open(plan, file, REQUEST_SIZE, error);
    if (reader == NULL)
        return FALSE;
    g_autoptr(GStringChunk) strings = g_string_chunk_new(1 << 16);
    g_autofree Drain *drain = g_new(Drain, 1);
    drain->sink = sink;
    drain->strings = strings;
    guint step = columns_at_once(file);
    for (guint group = 0; group < sketch_reader_group_count(reader); group++) {
        gint64 start = sketch_reader_group_start(reader, group);
        gint64 middle = start + (sketch_reader_group_start(reader, group + 1) - start) / 2;
        if (middle / (file->row_count / rows.count + 1) != rows.index)
            continue;
        for (guint first = 0; first < outlet_count; first += step)
            if (!drain_group(drain, reader, group, outlets + first, MIN(step, outlet_count - first), error))
                return meta_blame(error, reader->path);
    }
    return TRUE;
}
