#include "meta/rows/column-merge.h"

#include "meta/rows/merge/merge.h"
#include "meta/rows/merge/newest.h"

/* Strings are copied, since a row does not outlast the merge's next step. Longer ones go by themselves. */
#define BYTES_ROOM (32 << 10)

static void select_records(MetaSelection *selection, const gint64 *positions, gsize count)
{
    if (count > 1 && positions[count - 1] - positions[0] == (gint64)count - 1)
        meta_selection_add_range(selection, positions[0], positions[0] + (gint64)count);
    else
        for (gsize i = 0; i < count; i++)
            meta_selection_add(selection, positions[i]);
}

gboolean meta_select_merged_rows(const MetaReadPlan *plan, const MetaUnit *unit, MetaSelection *selections,
                                 GError **error)
{
    g_autoptr(MetaMerge) merge = meta_merge_open(&(MetaRead){.plan = plan}, unit, error);
    MetaMergedRows rows;
    while (merge != NULL && meta_merge_next(merge, &rows, error)) {
        if (rows.count == 0)
            return TRUE;
        const MetaRecordBatch *batch = rows.first.batch;
        select_records(&selections[batch->source - unit->sources], &batch->positions[rows.first.at],
                       rows.count);
    }
    return FALSE;
}

/* Selects the records that do not retract, lists their keys, and returns how many they are. */
static gsize select_unretracted(const MetaUnit *unit, MetaSelection *selections,
                                const MetaKeyedRecord *records, gsize count, gint64 *keys)
{
    gsize kept = 0;
    for (gsize i = 0; i < count; i++) {
        MetaRecord record = records[i].record;
        if (meta_kind_retracts(meta_record_kind(record)))
            continue;
        meta_selection_add(&selections[record.batch->source - unit->sources],
                           record.batch->positions[record.at]);
        keys[kept++] = records[i].key;
    }
    return kept;
}

gboolean meta_select_newest_rows(const MetaReadPlan *plan, const MetaUnit *unit, MetaSelection *selections,
                                 const MetaValuesSink *sink, int key_column, GError **error)
{
    g_autoptr(MetaNewest) newest = meta_newest_open(plan, unit, error);
    const MetaKeyedRecord *records = NULL;
    gsize count = 0;
    while (newest != NULL && meta_newest_next(newest, &records, &count, error)) {
        if (count == 0)
            return TRUE;
        for (gsize first = 0; first < count; first += META_BATCH_SIZE) {
            gint64 keys[META_BATCH_SIZE];
            gsize kept = select_unretracted(unit, selections, records + first,
                                            MIN(count - first, META_BATCH_SIZE), keys);
            if (key_column >= 0)
                sink->func(sink->user, key_column, &(MetaValues){.count = kept, .integers = keys});
        }
    }
    return FALSE;
}

/* Values of one column that wait to be handed over. */
typedef struct {
    const MetaValuesSink *sink;
    guint column;
    MetaValueForm form;
    gsize count;
    gint64 null_count;
    gsize bytes_used;
    union {
        gint64 narrow[META_BATCH_SIZE];
        MetaInt128 wide[META_BATCH_SIZE];
        MetaSlice slices[META_BATCH_SIZE];
    };
    guint8 bytes[BYTES_ROOM];
} Pending;

static void hand_over(Pending *pending)
{
    pending->sink->func(
        pending->sink->user, pending->column,
        &(MetaValues){.count = pending->count, .data = pending->wide, .null_count = pending->null_count});
    pending->count = pending->bytes_used = 0;
    pending->null_count = 0;
}

static inline void add_bytes(Pending *pending, MetaSlice bytes)
{
    if (G_UNLIKELY(bytes.size > BYTES_ROOM - pending->bytes_used)) {
        pending->slices[pending->count++] = bytes;
        hand_over(pending);
        return;
    }
    pending->slices[pending->count++] =
        (MetaSlice){memcpy(pending->bytes + pending->bytes_used, bytes.data, bytes.size), bytes.size};
    pending->bytes_used += bytes.size;
}

static inline void add_value(Pending *pending, const MetaValue *value)
{
    if (value->is_null)
        pending->null_count++;
    else if (pending->form == META_FORM_BYTES)
        add_bytes(pending, value->bytes);
    else if (meta_value_form_width(pending->form) == sizeof(gint64))
        pending->narrow[pending->count++] = value->integer;
    else
        pending->wide[pending->count++] = value->unscaled;
    if (G_UNLIKELY(pending->count == META_BATCH_SIZE))
        hand_over(pending);
}

gboolean meta_deliver_folded_columns(const MetaRead *read, const MetaUnit *unit, const MetaValuesSink *sink,
                                     guint first_column, gint64 *row_count, GError **error)
{
    g_autoptr(MetaMerge) merge = meta_merge_open(read, unit, error);
    if (merge == NULL)
        return FALSE;
    guint column_count = read->field_count;
    g_autofree Pending *pending = g_new0(Pending, column_count);
    for (guint i = 0; i < column_count; i++) {
        pending[i].sink = sink;
        pending[i].column = first_column + i;
        pending[i].form = meta_value_form(&read->fields[i]->type);
    }
    for (MetaMergedRows rows = {.count = 1}; rows.count > 0; *row_count += (gint64)rows.count) {
        if (!meta_merge_next(merge, &rows, error))
            return FALSE;
        for (guint i = 0; rows.count > 0 && i < column_count; i++) {
            const MetaValue *values =
                rows.computed != NULL ? &rows.computed[i] : meta_record_value(rows.first, i);
            for (gsize row = 0; row < rows.count; row++)
                add_value(&pending[i], &values[row]);
        }
    }
    for (guint i = 0; i < column_count; i++)
        hand_over(&pending[i]);
    return TRUE;
}
