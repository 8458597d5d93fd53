#include "meta/rows/merge/run.h"

#include "meta/base/limits.h"
#include "meta/rows/merge/sections.h"

/* Each merge keeps this many runs open, which is as many as Paimon lets a bucket have by default. */
#define FEWEST_OPEN_RUNS 9
/* Further ones share this with those of all other threads. The least cost also bounds their descriptors. */
#define OPEN_RUNS_MEMORY (128 * META_MIB)
#define LEAST_RUN_COST (2 * META_MIB)
/* A page, as stored and inflated, and the buffers for a batch. */
#define COLUMN_COST (3 * META_MIB / 2)
#define COLUMN_BUFFERS_COST (META_MIB / 8)
#define COMPRESSION_RATIO 8

static GMutex memory_lock;
static gsize memory_left = OPEN_RUNS_MEMORY;

static gsize estimate_cost(const MetaRuns *runs, const MetaRun *run)
{
    gsize columns = runs->read.field_count + 3;
    gsize largest = 0;
    for (guint i = 0; i < run->sources->len; i++)
        largest = MAX(largest, (gsize)((const MetaSource *)run->sources->pdata[i])->file->file_size);
    gsize pages = MIN(largest, columns * COLUMN_COST / COMPRESSION_RATIO) * COMPRESSION_RATIO;
    return MAX(pages + columns * COLUMN_BUFFERS_COST, LEAST_RUN_COST);
}

/* How many of the first runs stay open. It never waits: spilling the others needs no room. */
static guint claim_open_runs(MetaRuns *runs)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&memory_lock);
    guint count = MIN(runs->runs->len, FEWEST_OPEN_RUNS);
    for (; count < runs->runs->len; count++) {
        gsize cost = estimate_cost(runs, &g_array_index(runs->runs, MetaRun, count));
        if (cost > memory_left)
            break;
        memory_left -= cost;
        runs->claimed += cost;
    }
    return count;
}

static const MetaRecordBatch *read_files(const MetaRuns *runs, MetaRun *run, GError **error)
{
    static const MetaRecordBatch end = {0};
    while (run->cursor != NULL || run->next_source < run->sources->len) {
        if (run->cursor == NULL)
            run->cursor = meta_file_cursor_open(&runs->read, run->sources->pdata[run->next_source++],
                                                runs->flags, error);
        const MetaRecordBatch *batch = run->cursor != NULL ? meta_file_cursor_next(run->cursor, error) : NULL;
        if (batch == NULL || batch->count > 0)
            return batch;
        g_clear_pointer(&run->cursor, meta_file_cursor_free);
    }
    return &end;
}

static gboolean spill_run(const MetaRuns *runs, MetaRun *run, GError **error)
{
    run->spilled = meta_spilled_run_new(runs->spill);
    const MetaRecordBatch *batch = NULL;
    while ((batch = read_files(runs, run, error)) != NULL && batch->count > 0)
        for (gsize at = 0; at < batch->count; at++)
            if (!meta_spilled_run_append(run->spilled, (MetaRecord){batch, at}, FALSE, error))
                return FALSE;
    return batch != NULL;
}

static int compare_keys(gconstpointer a, gconstpointer b, gpointer order)
{
    return meta_record_order_compare_keys(order, *(const MetaRecord *)a, *(const MetaRecord *)b);
}

static gboolean spill_sorted(MetaRuns *runs, const MetaRecordBatch *batch, GError **error)
{
    MetaRun run = {.repeats_keys = TRUE, .spilled = meta_spilled_run_new(runs->spill)};
    g_array_append_val(runs->runs, run);
    g_autofree MetaRecord *records = g_new(MetaRecord, batch->count);
    for (gsize at = 0; at < batch->count; at++)
        records[at] = (MetaRecord){batch, at};
    g_qsort_with_data(records, (int)batch->count, sizeof *records, compare_keys, (gpointer)runs->order);
    for (gsize i = 0; i < batch->count; i++) {
        gboolean repeats =
            i > 0 && meta_record_order_compare_keys(runs->order, records[i - 1], records[i]) == 0;
        if (!meta_spilled_run_append(run.spilled, records[i], repeats, error))
            return FALSE;
    }
    return TRUE;
}

/* Each batch becomes a run. */
static gboolean spill_postponed(MetaRuns *runs, const MetaSource *source, GError **error)
{
    g_autoptr(MetaFileCursor) cursor =
        meta_file_cursor_open(&runs->read, source, runs->flags | META_CURSOR_LARGE_BATCHES, error);
    const MetaRecordBatch *batch = NULL;
    while (cursor != NULL && (batch = meta_file_cursor_next(cursor, error)) != NULL && batch->count > 0)
        if (!spill_sorted(runs, batch, error))
            return FALSE;
    return batch != NULL;
}

static int largest_first(gconstpointer a, gconstpointer b)
{
    return META_ORDER(((const MetaRun *)b)->stored_rows, ((const MetaRun *)a)->stored_rows);
}

static void run_clear(gpointer data)
{
    MetaRun *run = data;
    g_clear_pointer(&run->sources, g_ptr_array_unref);
    g_clear_pointer(&run->cursor, meta_file_cursor_free);
    g_clear_pointer(&run->spilled, meta_spilled_run_free);
    g_free(run->own_prefixes);
}

static GArray *find_runs(const MetaSource *sources, guint count)
{
    g_autofree guint *run_of_source = g_new(guint, count);
    GArray *runs = g_array_new(FALSE, TRUE, sizeof(MetaRun));
    g_array_set_clear_func(runs, run_clear);
    g_array_set_size(runs, meta_section_runs(sources, count, run_of_source));
    for (guint i = 0; i < count; i++) {
        MetaRun *run = &g_array_index(runs, MetaRun, run_of_source[i]);
        if (run->sources == NULL)
            run->sources = g_ptr_array_new();
        g_ptr_array_add(run->sources, (gpointer)&sources[i]);
        run->stored_rows = meta_add(run->stored_rows, sources[i].file->row_count);
    }
    g_array_sort(runs, largest_first);
    return runs;
}

gboolean meta_runs_open(MetaRuns *runs, const MetaUnit *unit, GError **error)
{
    guint sorted_count = unit->source_count;
    gsize spilled_count = 0;
    while (sorted_count > 0 && meta_source_is_postponed(&unit->sources[sorted_count - 1]))
        spilled_count += unit->sources[--sorted_count].file->row_count / META_BATCH_SIZE + 1;
    runs->runs = find_runs(unit->sources, sorted_count);
    guint open_count = claim_open_runs(runs);
    spilled_count += runs->runs->len - open_count;
    if (spilled_count > 0)
        runs->spill = meta_spill_new(runs->read.fields, runs->read.field_count, spilled_count);
    for (guint i = open_count; i < runs->runs->len; i++)
        if (!spill_run(runs, &g_array_index(runs->runs, MetaRun, i), error))
            return FALSE;
    for (guint i = sorted_count; i < unit->source_count; i++)
        if (!spill_postponed(runs, &unit->sources[i], error))
            return FALSE;
    return TRUE;
}

void meta_runs_clear(MetaRuns *runs)
{
    g_array_unref(runs->runs);
    g_clear_pointer(&runs->spill, meta_spill_free);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&memory_lock);
    memory_left += runs->claimed;
}

static gboolean check_order(MetaRun *run, GError **error)
{
    const gint64 *prefixes = run->prefixes;
    gboolean descends = prefixes[0] < run->last_prefix;
    for (gsize i = 1; i < run->count; i++)
        descends |= prefixes[i] < prefixes[i - 1];
    run->last_prefix = prefixes[run->count - 1];
    if (!descends)
        return TRUE;
    meta_damaged(error, "its rows are not in the order of their keys");
    return meta_record_blame(run->record, error);
}

gboolean meta_runs_load(const MetaRuns *runs, MetaRun *run, GError **error)
{
    const MetaSource *previous = run->record.batch != NULL ? run->record.batch->source : NULL;
    const MetaRecordBatch *batch =
        run->spilled != NULL ? meta_spilled_run_next(run->spilled, error) : read_files(runs, run, error);
    if (batch == NULL)
        return FALSE;
    run->record = (MetaRecord){batch, 0};
    run->count = batch->count;
    run->prefixes = batch->integer_keys;
    if (batch->count == 0)
        return TRUE;
    if (runs->order->key_count > 0) {
        run->prefixes = run->own_prefixes = g_renew(gint64, run->own_prefixes, batch->count);
        meta_record_order_prefixes(runs->order, batch, run->own_prefixes);
    }
    if (batch->source != previous)
        run->last_prefix = G_MININT64;
    return check_order(run, error);
}
