#include "meta/rows/merge/order.h"

#define MOST_SORTED_BY_INSERTION 16

gboolean meta_unit_has_depths(const MetaUnit *unit)
{
    guint count = 0;
    for (guint i = 0; i < unit->source_count; i++)
        count += unit->sources[i].depth > 0;
    return count > 1;
}

gboolean meta_schema_has_integer_key(const MetaSchema *schema)
{
    const MetaType *first = &((const MetaField *)schema->trimmed_keys->pdata[0])->type;
    return schema->trimmed_keys->len == 1 && !first->nullable && meta_value_form(first) == META_FORM_INTEGERS;
}

static void add_columns(MetaRecordOrder *order, const GPtrArray *wanted, GPtrArray *fields)
{
    for (guint i = 0; i < wanted->len; i++)
        order->columns[order->column_count++] = meta_fields_include(fields, wanted->pdata[i]);
}

void meta_record_order_init(MetaRecordOrder *order, const MetaReadPlan *plan, const MetaUnit *unit,
                            GPtrArray *fields)
{
    const GPtrArray *keys = plan->schema->trimmed_keys;
    *order = (MetaRecordOrder){.columns = g_new(guint, keys->len + plan->rules.sequence_fields->len),
                               .sequence_descends = plan->rules.sequence_descends,
                               .has_postponed = meta_unit_has_postponed(unit)};
    if (!meta_schema_has_integer_key(plan->schema))
        add_columns(order, keys, fields);
    order->key_count = order->column_count;
    /* A file by itself needs no sequence fields, so they need not be readable. */
    if (meta_unit_repeats_keys(unit))
        add_columns(order, plan->rules.sequence_fields, fields);
    order->fields = (const MetaField *const *)fields->pdata;
}

void meta_record_order_clear(MetaRecordOrder *order)
{
    g_free(order->columns);
}

static gint64 prefix_of(MetaValueForm form, const MetaValue *value)
{
    if (value->is_null)
        return G_MININT64;
    switch (form) {
    case META_FORM_INTEGERS:
        return value->integer;
    case META_FORM_UNSCALED:
        return (gint64)CLAMP(value->unscaled, G_MININT64, G_MAXINT64);
    case META_FORM_TIMESTAMPS:
        return value->timestamp.millis;
    case META_FORM_BYTES:
        return (gint64)GUINT64_SWAP_LE_BE(meta_load_partial(value->bytes.data, MIN(value->bytes.size, 8))) ^
               G_MININT64;
    default:
        return G_MININT64;
    }
}

void meta_record_order_prefixes(const MetaRecordOrder *order, const MetaRecordBatch *batch, gint64 *prefixes)
{
    MetaValueForm form = meta_value_form(&order->fields[order->columns[0]]->type);
    const MetaValue *values = batch->columns[order->columns[0]];
    for (gsize i = 0; i < batch->count; i++)
        prefixes[i] = prefix_of(form, &values[i]);
}

int meta_record_order_compare_keys(const MetaRecordOrder *order, MetaRecord a, MetaRecord b)
{
    if (order->key_count == 0)
        return META_ORDER(a.batch->integer_keys[a.at], b.batch->integer_keys[b.at]);
    int result = 0;
    for (const guint *column = order->columns; result == 0 && column < order->columns + order->key_count;
         column++)
        result = meta_value_compare(&order->fields[*column]->type, meta_record_value(a, *column),
                                    meta_record_value(b, *column));
    return result;
}

static int compare_sequence_fields(const MetaRecordOrder *order, MetaRecord a, MetaRecord b)
{
    int result = 0;
    for (guint i = order->key_count; result == 0 && i < order->column_count; i++) {
        const MetaValue *left = meta_record_value(a, order->columns[i]);
        const MetaValue *right = meta_record_value(b, order->columns[i]);
        result = meta_value_compare(&order->fields[order->columns[i]]->type, left, right);
        /* Nulls come first in either direction. */
        if (order->sequence_descends && !left->is_null && !right->is_null)
            result = -result;
    }
    return result;
}

static inline gboolean is_older(const MetaRecordOrder *order, MetaRecord a, MetaRecord b)
{
    int by_fields = order->column_count > order->key_count ? compare_sequence_fields(order, a, b) : 0;
    if (by_fields != 0)
        return by_fields < 0;
    const MetaSource *left = a.batch->source;
    const MetaSource *right = b.batch->source;
    if (order->has_postponed && (meta_source_is_postponed(left) || meta_source_is_postponed(right)))
        return left != right ? left < right : a.batch->positions[a.at] < b.batch->positions[b.at];
    if (G_LIKELY(a.batch->sequences[a.at] != b.batch->sequences[b.at]))
        return a.batch->sequences[a.at] < b.batch->sequences[b.at];
    if (meta_kind_retracts(meta_record_kind(a)) != meta_kind_retracts(meta_record_kind(b)))
        return meta_kind_retracts(meta_record_kind(a));
    /* Java leaves a full tie to chance. Here the later file wins. */
    return left->file->order < right->file->order;
}

static int compare_ages(gconstpointer a, gconstpointer b, gpointer order)
{
    return is_older(order, *(const MetaRecord *)b, *(const MetaRecord *)a) ? 1 : -1;
}

void meta_record_order_sort(const MetaRecordOrder *order, MetaRecord *records, guint count)
{
    if (count > MOST_SORTED_BY_INSERTION) {
        g_qsort_with_data(records, (int)count, sizeof *records, compare_ages, (gpointer)order);
        return;
    }
    for (guint i = 1; i < count; i++) {
        MetaRecord record = records[i];
        guint at = i;
        for (; at > 0 && is_older(order, record, records[at - 1]); at--)
            records[at] = records[at - 1];
        records[at] = record;
    }
}
