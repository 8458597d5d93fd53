#include "sketch/analyze/scan.h"

#include "meta/base/parallel.h"
#include "meta/rows/column-scan.h"
#include "sketch/analyze/collector.h"

/*
 * A thread that has its share of all collectors hands them in before it starts another, whatever the table's
 * width. The least share is what Parquet and ORC deliver side by side.
 */
#define ALL_COLLECTORS 512
#define FEWEST_COLLECTORS 16

/* The reading of one unit, in a g_atomic_rc_box that each thread with a part of it holds. */
typedef struct {
    const SketchWork *work;
    GPtrArray *fields;
    MetaColumnScan *scan;
    guint next_part;
} Task;

typedef struct {
    SketchAnalysis *analysis;
    MetaProgress *progress;
    guint collector_share;

    GMutex queue_lock; /* guards the next four */
    guint next_work;
    GQueue tasks; /* those with parts left; at most one for each thread */
    gboolean failed;
    gint64 file_count;

    GMutex cells_lock; /* guards the groups' cells and row counts */
} Queue;

typedef struct {
    Queue *queue;
    const Task *task;
    SketchGroup *group;           /* whose rows the collectors hold */
    SketchCollector **collectors; /* by field position */
    guint in_use[ALL_COLLECTORS]; /* the positions that have one */
    guint in_use_count;
} Worker;

static gboolean lacks(const SketchAnalysis *analysis, const SketchWork *work, guint position)
{
    return analysis->wanted[position] && (work->known == NULL || !work->known[position]);
}

static gboolean needs_scan(const SketchAnalysis *analysis, const SketchWork *work)
{
    for (guint position = 0; position < sketch_analysis_fields(analysis)->len; position++)
        if (lacks(analysis, work, position))
            return TRUE;
    return work->known == NULL;
}

gboolean sketch_analysis_needs_scan(const SketchAnalysis *analysis)
{
    for (guint i = 0; i < analysis->work->len; i++)
        if (needs_scan(analysis, &g_array_index(analysis->work, SketchWork, i)))
            return TRUE;
    return FALSE;
}

static void clear_task(gpointer data)
{
    Task *task = data;
    meta_column_scan_free(task->scan);
    g_ptr_array_unref(task->fields);
}

static void task_unref(Task *task)
{
    g_atomic_rc_box_release_full(task, clear_task);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Task, task_unref)

static Task *start_task(Queue *queue, const SketchWork *work)
{
    const SketchAnalysis *analysis = queue->analysis;
    GPtrArray *lacking = g_ptr_array_new();
    for (guint position = 0; position < sketch_analysis_fields(analysis)->len; position++)
        if (lacks(analysis, work, position))
            g_ptr_array_add(lacking, work->unit->plan->schema->fields->pdata[position]);
    const MetaField *const *fields = (const MetaField *const *)lacking->pdata;
    for (guint i = 0; i < work->unit->source_count; i++)
        queue->file_count +=
            meta_unit_opens(work->unit, &work->unit->sources[i], fields, lacking->len) ? 1 : 0;

    Task *task = g_atomic_rc_box_new(Task);
    *task =
        (Task){work, lacking, meta_column_scan_new(work->unit->plan, work->unit, fields, lacking->len), 0};
    return task;
}

static GList *find_open_task(Queue *queue)
{
    for (GList *link = queue->tasks.head; link != NULL; link = link->next)
        if (!meta_column_scan_is_merging(((Task *)link->data)->scan))
            return link;
    /* Waiting for another thread's merge is the last resort: it is better to begin the next one. */
    while (queue->next_work < queue->analysis->work->len) {
        const SketchWork *work = &g_array_index(queue->analysis->work, SketchWork, queue->next_work++);
        if (needs_scan(queue->analysis, work)) {
            g_queue_push_tail(&queue->tasks, start_task(queue, work));
            return queue->tasks.tail;
        }
    }
    return queue->tasks.head;
}

/* NULL once all parts are taken, or one has failed. */
static Task *take_part(Queue *queue, guint *part)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&queue->queue_lock);
    GList *link = queue->failed ? NULL : find_open_task(queue);
    if (link == NULL)
        return NULL;
    Task *task = link->data;
    *part = task->next_part++;
    if (task->next_part < meta_column_scan_part_count(task->scan))
        return g_atomic_rc_box_acquire(task);
    g_queue_delete_link(&queue->tasks, link);
    return task;
}

static void hand_in(Worker *worker)
{
    for (; worker->in_use_count > 0; worker->in_use_count--) {
        guint position = worker->in_use[worker->in_use_count - 1];
        g_autoptr(SketchSummary) summary =
            sketch_collector_finish(g_steal_pointer(&worker->collectors[position]));
        g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&worker->queue->cells_lock);
        sketch_cell_add(&worker->group->cells[position], summary);
    }
}

static SketchCollector *new_collector(Worker *worker, const MetaField *field)
{
    if (worker->in_use_count == worker->queue->collector_share)
        hand_in(worker);
    worker->in_use[worker->in_use_count++] = field->position;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&worker->queue->cells_lock);
    const SketchSummary *so_far = worker->group->cells[field->position].summary;
    return sketch_collector_new(&field->type, so_far != NULL ? so_far->sketch->theta : META_THETA_EXACT);
}

static void collect(gpointer user, guint column, const MetaValues *values)
{
    Worker *worker = user;
    const MetaField *field = worker->task->fields->pdata[column];
    if (worker->collectors[field->position] == NULL)
        worker->collectors[field->position] = new_collector(worker, field);
    sketch_collector_add(worker->collectors[field->position], values);
}

static gboolean read_part(Worker *worker, const Task *task, guint part, GError **error)
{
    Queue *queue = worker->queue;
    if (worker->group != task->work->group)
        hand_in(worker);
    worker->group = task->work->group;
    worker->task = task;
    gint64 row_count = 0;
    if (!meta_keep_going(error) ||
        !meta_column_scan_read(task->scan, part, collect, worker, &row_count, error))
        return FALSE;

    gint64 stored_rows = task->work->unit->stored_rows;
    gint64 part_count = meta_column_scan_part_count(task->scan);
    queue->progress->done += stored_rows / part_count + (part < stored_rows % part_count);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&queue->cells_lock);
    if (task->work->known == NULL)
        worker->group->row_count = meta_add(worker->group->row_count, row_count);
    return TRUE;
}

static gboolean run_worker(gsize index G_GNUC_UNUSED, gpointer user, GError **error)
{
    Queue *queue = user;
    g_autofree SketchCollector **collectors =
        g_new0(SketchCollector *, sketch_analysis_fields(queue->analysis)->len);
    Worker worker = {.queue = queue, .collectors = collectors};
    gboolean ok = TRUE;
    while (ok) {
        guint part = 0;
        g_autoptr(Task) task = take_part(queue, &part);
        if (task == NULL)
            break;
        ok = read_part(&worker, task, part, error);
    }
    g_mutex_lock(&queue->queue_lock);
    queue->failed |= !ok;
    g_mutex_unlock(&queue->queue_lock);
    hand_in(&worker);
    return ok;
}

/* Lists the columns to be read, and returns the number of stored rows that they are in. */
static gint64 survey(const SketchAnalysis *analysis, GPtrArray *lacking)
{
    const GPtrArray *fields = sketch_analysis_fields(analysis);
    for (guint position = 0; position < fields->len; position++)
        if (analysis->wanted[position] && !sketch_analysis_has(analysis, fields->pdata[position]))
            g_ptr_array_add(lacking, fields->pdata[position]);
    gint64 rows = 0;
    for (guint i = 0; i < analysis->work->len; i++) {
        const SketchWork *work = &g_array_index(analysis->work, SketchWork, i);
        rows = meta_add(rows, needs_scan(analysis, work) ? work->unit->stored_rows : 0);
    }
    return rows;
}

/* Marks the cells complete. Metadata that lies about its rows is caught here if nowhere else. */
static gboolean close_cells(SketchGroup *group, const GPtrArray *fields, GError **error)
{
    for (guint i = 0; i < fields->len; i++) {
        const MetaField *field = fields->pdata[i];
        SketchCell *cell = &group->cells[field->position];
        if (cell->summary == NULL)
            cell->summary = sketch_summary_new();
        cell->unit_count = group->units->len;
        gint64 seen = meta_add(cell->summary->null_count, cell->summary->value_count);
        if (seen != group->row_count)
            return meta_damaged(error,
                                "column \"%s\" has %" G_GINT64_FORMAT " values for %" G_GINT64_FORMAT " rows",
                                field->name, seen, group->row_count);
    }
    return TRUE;
}

gboolean sketch_analysis_scan(SketchAnalysis *analysis, MetaProgress *progress, SketchReading *reading,
                              GError **error)
{
    reading->fields = g_ptr_array_new();
    meta_progress_begin(progress, survey(analysis, reading->fields), "rows");

    guint threads = meta_core_count();
    Queue queue = {.analysis = analysis,
                   .progress = progress,
                   .collector_share = MAX(ALL_COLLECTORS / threads, FEWEST_COLLECTORS)};
    g_mutex_init(&queue.queue_lock);
    g_mutex_init(&queue.cells_lock);
    gboolean ok = meta_parallel_for(threads, threads, run_worker, &queue, error);
    g_queue_clear_full(&queue.tasks, (GDestroyNotify)task_unref);
    g_mutex_clear(&queue.queue_lock);
    g_mutex_clear(&queue.cells_lock);

    reading->file_count = queue.file_count;
    for (guint i = 0; ok && i < analysis->groups->len; i++)
        ok = close_cells(analysis->groups->pdata[i], reading->fields, error);
    return ok;
}

void sketch_reading_clear(SketchReading *reading)
{
    g_clear_pointer(&reading->fields, g_ptr_array_unref);
}
