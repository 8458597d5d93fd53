/*
 * A stretch ends where the first run's batch does. Its records are merged two lists at a time, in a loop
 * without branches: which runs have the next key is a matter of chance, and a heap spends its time guessing
 * that wrong.
 */
#include "meta/rows/merge/newest.h"

#include "meta/rows/merge/run.h"

struct MetaNewest {
    GPtrArray *fields;
    MetaRecordOrder order;
    MetaRuns runs;

    GArray *lists; /* MetaKeyedRecord: one sorted list after another */
    GArray *merged;
    gsize *ends; /* of each list */
    guint list_count;
};

gboolean meta_newest_decides(const MetaReadPlan *plan, const MetaUnit *unit)
{
    return plan->rules.engine == META_DEDUPLICATE && !plan->rules.ignores_retracts &&
           plan->rules.sequence_fields->len == 0 && meta_schema_has_integer_key(plan->schema) &&
           !meta_unit_has_postponed(unit) && !meta_unit_has_depths(unit);
}

MetaNewest *meta_newest_open(const MetaReadPlan *plan, const MetaUnit *unit, GError **error)
{
    g_autoptr(MetaNewest) newest = g_new(MetaNewest, 1);
    *newest = (MetaNewest){.fields = g_ptr_array_new(),
                           .lists = g_array_new(FALSE, FALSE, sizeof(MetaKeyedRecord)),
                           .merged = g_array_new(FALSE, FALSE, sizeof(MetaKeyedRecord)),
                           .ends = g_new(gsize, unit->source_count)};
    meta_record_order_init(&newest->order, plan, unit, newest->fields);
    newest->runs = (MetaRuns){.read = {.plan = plan},
                              .flags = META_CURSOR_SYSTEM_COLUMNS | META_CURSOR_INTEGER_KEYS,
                              .order = &newest->order};
    return meta_runs_open(&newest->runs, unit, error) ? g_steal_pointer(&newest) : NULL;
}

void meta_newest_free(MetaNewest *newest)
{
    meta_runs_clear(&newest->runs);
    meta_record_order_clear(&newest->order);
    g_ptr_array_unref(newest->fields);
    g_array_unref(newest->lists);
    g_array_unref(newest->merged);
    g_free(newest->ends);
    g_free(newest);
}

/* Gives each run records unless it has ended, and finds the greatest key that all of those reach. */
static gboolean load_stretch(MetaNewest *newest, gint64 *last_key, GError **error)
{
    *last_key = G_MAXINT64;
    gsize room = 0;
    for (guint i = 0; i < newest->runs.runs->len; i++) {
        MetaRun *run = &g_array_index(newest->runs.runs, MetaRun, i);
        gboolean has_ended = run->record.batch != NULL && run->count == 0;
        if (!has_ended && run->record.at == run->count && !meta_runs_load(&newest->runs, run, error))
            return FALSE;
        if (run->count > 0)
            *last_key = MIN(*last_key, run->prefixes[run->count - 1]);
        room += run->count;
    }
    g_array_set_size(newest->lists, room);
    g_array_set_size(newest->merged, room);
    return TRUE;
}

/* A faulty file can repeat a key. Taking the last key only once keeps the runs in step, as a heap does. */
static gsize take_records(MetaRun *run, gint64 last_key, MetaKeyedRecord *restrict out)
{
    const MetaRecordBatch *batch = run->record.batch;
    const gint64 *keys = run->prefixes;
    const gint64 *sequences = batch->sequences;
    gsize first = run->record.at;
    gsize at = first;
    for (gsize count = run->count; at < count && keys[at] <= last_key;) {
        out[at - first] = (MetaKeyedRecord){keys[at], sequences[at], {batch, at}};
        if (keys[at++] == last_key)
            break;
    }
    run->record.at = at;
    return at - first;
}

/* The smallest runs come first, so that a large one is passed over as seldom as can be. */
static void list_stretch(MetaNewest *newest, gint64 last_key)
{
    MetaKeyedRecord *lists = (MetaKeyedRecord *)(void *)newest->lists->data;
    gsize end = 0;
    newest->list_count = 0;
    for (guint i = newest->runs.runs->len; i-- > 0;) {
        MetaRun *run = &g_array_index(newest->runs.runs, MetaRun, i);
        gsize count = run->count > 0 ? take_records(run, last_key, lists + end) : 0;
        if (count > 0)
            newest->ends[newest->list_count++] = end += count;
    }
}

static gboolean wins_tie(const MetaRecordOrder *order, MetaRecord record, MetaRecord rival)
{
    MetaRecord both[] = {rival, record};
    meta_record_order_sort(order, both, G_N_ELEMENTS(both));
    return both[1].batch == record.batch;
}

/* Of two lists, the second of which starts where the first ends. Returns the end of `out`. */
static MetaKeyedRecord *merge_two(const MetaRecordOrder *order, const MetaKeyedRecord *left,
                                  const MetaKeyedRecord *right, const MetaKeyedRecord *right_end,
                                  MetaKeyedRecord *restrict out)
{
    const MetaKeyedRecord *left_end = right;
    while (left < left_end && right < right_end) {
        gsize left_has_key = left->key <= right->key;
        gsize right_has_key = right->key <= left->key;
        gsize right_is_newer = right->sequence > left->sequence;
        if (G_UNLIKELY(((left->key ^ right->key) | (left->sequence ^ right->sequence)) == 0))
            right_is_newer = wins_tie(order, right->record, left->record);
        const MetaKeyedRecord *heads[] = {left, right};
        *out++ = *heads[right_has_key & (right_is_newer | !left_has_key)];
        left += left_has_key;
        right += right_has_key;
    }
    out = mempcpy(out, left, (left_end - left) * sizeof *out);
    return mempcpy(out, right, (right_end - right) * sizeof *out);
}

static void merge_pairs(MetaNewest *newest)
{
    GArray *from = newest->lists;
    const MetaKeyedRecord *lists = (const MetaKeyedRecord *)(void *)from->data;
    MetaKeyedRecord *merged = (MetaKeyedRecord *)(void *)newest->merged->data;
    MetaKeyedRecord *out = merged;
    gsize start = 0;
    for (guint i = 0; i < newest->list_count; i += 2) {
        gsize end = newest->ends[MIN(i + 1, newest->list_count - 1)];
        out = merge_two(&newest->order, lists + start, lists + newest->ends[i], lists + end, out);
        newest->ends[i / 2] = out - merged;
        start = end;
    }
    newest->list_count = (newest->list_count + 1) / 2;
    newest->lists = newest->merged;
    newest->merged = from;
}

gboolean meta_newest_next(MetaNewest *newest, const MetaKeyedRecord **records, gsize *count, GError **error)
{
    gint64 last_key = 0;
    if (!load_stretch(newest, &last_key, error))
        return FALSE;
    list_stretch(newest, last_key);
    while (newest->list_count > 1)
        merge_pairs(newest);
    *records = (const MetaKeyedRecord *)(void *)newest->lists->data;
    *count = newest->list_count > 0 ? newest->ends[0] : 0;
    return TRUE;
}
