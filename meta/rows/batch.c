#include "meta/rows/batch.h"

#define CACHE_LINE 64

gsize meta_record_batch_cost(guint column_count)
{
    return column_count * sizeof(MetaValue) + 4 * sizeof(gint64) + sizeof(char *) + sizeof(guint8);
}

/* The gap keeps one record's values from competing for the same lines of the processor's cache. */
static gpointer take(guint8 **memory, gsize size)
{
    guint8 *start = *memory;
    *memory += (size / CACHE_LINE + 1) * CACHE_LINE;
    return start;
}

MetaRecordBatch *meta_record_batch_new(guint column_count, gsize room)
{
    gsize arrays = column_count + 8;
    guint8 *memory = g_malloc0(sizeof(MetaRecordBatch) + column_count * sizeof(MetaValue *) +
                               room * meta_record_batch_cost(column_count) + arrays * CACHE_LINE);
    MetaRecordBatch *batch = take(&memory, sizeof *batch);
    batch->positions = take(&memory, room * sizeof(gint64));
    batch->sequences = take(&memory, room * sizeof(gint64));
    batch->kinds = take(&memory, room * sizeof(gint64));
    batch->integer_keys = take(&memory, room * sizeof(gint64));
    batch->deleted = take(&memory, room);
    batch->failures = take(&memory, room * sizeof(char *));
    batch->columns = take(&memory, column_count * sizeof(MetaValue *));
    for (guint i = 0; i < column_count; i++)
        batch->columns[i] = take(&memory, room * sizeof(MetaValue));
    return batch;
}

void meta_record_batch_close_up(MetaRecordBatch *batch, guint column_count, gint64 first_row)
{
    gsize count = batch->count;
    const gint64 *positions = batch->positions;
    for (guint column = 0; column < column_count; column++) {
        MetaValue *values = batch->columns[column];
        for (gsize i = 0; i < count; i++)
            values[i] = values[positions[i] - first_row];
    }
    for (gsize i = 0; i < count; i++) {
        gint64 row = positions[i] - first_row;
        batch->sequences[i] = batch->sequences[row];
        batch->kinds[i] = batch->kinds[row];
        batch->integer_keys[i] = batch->integer_keys[row];
        batch->deleted[i] = batch->deleted[row];
        batch->failures[i] = batch->failures[row];
    }
}

MetaColumnBlock meta_column_block_take(MetaColumnBlock *block, MetaValueForm form, gsize row_count)
{
    MetaColumnBlock taken = *block;
    taken.count = row_count;
    if (block->present != NULL) {
        for (gsize i = 0; i < row_count; i++)
            taken.count -= block->present[i] == 0;
        block->present += row_count;
    }
    block->count -= taken.count;
    if (block->indices != NULL)
        block->indices += taken.count;
    else if (taken.count > 0)
        block->values = (const guint8 *)block->values + taken.count * meta_value_form_width(form);
    return taken;
}

/* Inlined for each width. */
static inline __attribute__((always_inline)) void expand(MetaColumnBlock block, gsize width, gsize row_count,
                                                         MetaValue *restrict out)
{
    const guint8 *values = block.values;
    if (block.present == NULL) {
        for (gsize row = 0; row < row_count; row++) {
            out[row].is_null = FALSE;
            memcpy(&out[row].unscaled, values + meta_column_block_slot(&block, row) * width, width);
        }
        return;
    }
    /* A null takes the next row's value, which is faster than a branch. */
    gsize row = 0;
    for (gsize item = 0; item < block.count; item += block.present[row++]) {
        out[row].is_null = block.present[row] == 0;
        memcpy(&out[row].unscaled, values + meta_column_block_slot(&block, item) * width, width);
    }
    for (; row < row_count; row++)
        out[row].is_null = TRUE;
}

void meta_column_block_expand(const MetaColumnBlock *block, MetaValueForm form, gsize row_count,
                              MetaValue *out)
{
    if (meta_value_form_width(form) == sizeof(gint64))
        expand(*block, sizeof(gint64), row_count, out);
    else
        expand(*block, sizeof(MetaInt128), row_count, out);
}

gboolean meta_record_blame(MetaRecord record, GError **error)
{
    const MetaDataFile *file = record.batch->source->file;
    g_autofree char *path = meta_data_file_path(file);
    return meta_blame(error, file->external_path != NULL ? file->external_path : path);
}
