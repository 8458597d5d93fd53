/*
 * postpone.merge-on-read: Java folds a key's records in buckets, then its postponed ones, and then the two
 * results. With retractions or sequence groups that differs from one fold of them all.
 */
#include "meta/rows/engines/engine.h"
#include "meta/rows/merge/order.h"

struct MetaPostponedFold {
    GArray *order;               /* guint: the columns of sequence.field */
    GArray *records;             /* MetaRecord: those of one side */
    MetaRecordBatch *results[2]; /* a record for each side */
    GStringChunk *strings;       /* of those records */
};

MetaPostponedFold *meta_postponed_fold_new(GArray *order, guint column_count)
{
    MetaPostponedFold *postponed = g_new(MetaPostponedFold, 1);
    *postponed = (MetaPostponedFold){
        .order = g_array_ref(order),
        .records = g_array_new(FALSE, FALSE, sizeof(MetaRecord)),
        .results = {meta_record_batch_new(column_count, 1), meta_record_batch_new(column_count, 1)},
        .strings = g_string_chunk_new(1024)};
    return postponed;
}

void meta_postponed_fold_free(MetaPostponedFold *postponed)
{
    g_array_unref(postponed->order);
    g_array_unref(postponed->records);
    g_free(postponed->results[0]);
    g_free(postponed->results[1]);
    g_string_chunk_free(postponed->strings);
    g_free(postponed);
}

/* The next fold reuses the row's memory. */
static void keep_row(const MetaFold *fold, const MetaFoldedRow *row, MetaRecordBatch *batch)
{
    batch->kinds[0] = row->exists ? META_RECORD_INSERT : META_RECORD_DELETE;
    for (guint i = 0; i < fold->column_count; i++) {
        MetaValue value = row->values[i];
        if (!value.is_null && meta_value_form(&fold->columns[i].field->type) == META_FORM_BYTES &&
            value.bytes.size > 0)
            value.bytes.data = (const guint8 *)g_string_chunk_insert_len(
                fold->postponed->strings, (const char *)value.bytes.data, (gssize)value.bytes.size);
        batch->columns[i][0] = value;
    }
}

static gboolean fold_side(MetaFold *fold, const MetaKeyGroup *group, gboolean is_postponed,
                          MetaRecord *result, GError **error)
{
    MetaPostponedFold *postponed = fold->postponed;
    GArray *records = g_array_set_size(postponed->records, 0);
    for (guint i = 0; i < group->count; i++)
        if (meta_source_is_postponed(group->records[i].batch->source) == is_postponed)
            g_array_append_val(records, group->records[i]);
    MetaKeyGroup side = {(const MetaRecord *)records->data, records->len,
                         !is_postponed && group->hides_records};
    MetaFoldedRow row;
    if (!meta_fold_once(fold, &side, &row, error))
        return FALSE;
    if (row.picked != NULL) {
        *result = *row.picked;
        return TRUE;
    }
    MetaRecordBatch *batch = postponed->results[is_postponed];
    batch->source = side.records[side.count - 1].batch->source;
    keep_row(fold, &row, batch);
    *result = (MetaRecord){batch, 0};
    return TRUE;
}

static gboolean is_newer(const MetaFold *fold, MetaRecord a, MetaRecord b)
{
    int order = 0;
    for (guint i = 0; order == 0 && i < fold->postponed->order->len; i++) {
        guint column = g_array_index(fold->postponed->order, guint, i);
        const MetaValue *of_a = meta_record_value(a, column);
        const MetaValue *of_b = meta_record_value(b, column);
        order = meta_value_compare(&fold->columns[column].field->type, of_a, of_b);
        if (fold->rules->sequence_descends && !of_a->is_null && !of_b->is_null)
            order = -order;
    }
    return order > 0;
}

gboolean meta_fold_with_postponed(MetaFold *fold, const MetaKeyGroup *group, MetaFoldedRow *row,
                                  GError **error)
{
    guint postponed_count = 0;
    for (guint i = 0; i < group->count; i++)
        postponed_count += meta_source_is_postponed(group->records[i].batch->source);
    if (postponed_count == 0 || postponed_count == group->count)
        return meta_fold_once(fold, group, row, error);

    g_string_chunk_clear(fold->postponed->strings);
    MetaRecord sides[2];
    if (!fold_side(fold, group, FALSE, &sides[0], error) || !fold_side(fold, group, TRUE, &sides[1], error))
        return FALSE;
    gboolean swaps = is_newer(fold, sides[0], sides[1]);
    const MetaRecord results[] = {sides[swaps], sides[!swaps]};
    return meta_fold_once(fold, &(MetaKeyGroup){.records = results, .count = 2}, row, error);
}
