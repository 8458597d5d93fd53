#include "fs/rows/export.h"

#include "fs/rows/in-order.h"
#include "fs/rows/size-bound.h"
#include "meta/base/heap.h"
#include "meta/base/parallel.h"
#include "meta/rows/rows.h"

/* Small units share a task, and so a row group; but not so many that one thread waits for them all. */
#define MAX_SHARING_UNITS 16
/* On an object store, tasks mostly wait. Each holds its own pages. */
#define MIN_REMOTE_THREADS 8
/* Output that is ahead of its turn may wait in a file of spill_size divided by this. */
#define WAITING_PARTS 4
/* A compressed result has no least size, so it is refused early only if headed for this times the limit. */
#define PROJECTION_MARGIN 4

typedef struct {
    const MetaRead *read;
    const MetaUnit *unit;
} Part;

typedef struct {
    const FsReads *reads;
    FsRowFile *file;
    FsOutput *out;
    FsSizeBound bound;
    GArray *parts;
    GArray *starts; /* guint: each task's first part, and then the end */
} Export;

/* A query with a limit is one task, so that it opens no unit beyond its last row. */
static void divide(Export *export)
{
    gboolean has_limit = export->reads->query->limit != FS_NO_LIMIT;
    gint64 rows = 0;
    guint sharing = 0;
    for (guint i = 0; i < export->reads->reads->len; i++) {
        const MetaRead *read = &g_array_index(export->reads->reads, MetaRead, i);
        for (guint u = 0; u < read->plan->units->len; u++) {
            Part part = {read, &g_array_index(read->plan->units, MetaUnit, u)};
            if (sharing == 0 ||
                (!has_limit && (rows >= export->file->piece_rows || sharing == MAX_SHARING_UNITS))) {
                g_array_append_val(export->starts, export->parts->len);
                rows = sharing = 0;
            }
            g_array_append_val(export->parts, part);
            rows = meta_add(rows, part.unit->stored_rows);
            sharing++;
        }
    }
    g_array_append_val(export->starts, export->parts->len);
}

/* Projects the size from the first rows and from the stored files, which only tell of all their columns. */
static gboolean check_projection(const Export *export, gint64 rows, gsize size, GError **error)
{
    double projected = MIN((double)size / (double)rows * export->bound.rows, export->bound.stored_bytes);
    return export->file->min_row_size > 0 ||
           export->reads->query->fields->len < export->reads->scope->schema->fields->len ||
           fs_output_check_size(export->out, projected / PROJECTION_MARGIN, error);
}

typedef struct {
    const Export *export;
    FsInOrder *order;
    gsize index;
    FsRowEncoder *encoder;
    gint64 rows;
    gint64 rows_put;
} Task;

static gboolean put_piece(Task *task, GError **error)
{
    MetaSlice piece;
    gboolean is_sample = task->index == 0 && task->rows_put == 0;
    task->rows_put = task->rows;
    return task->encoder->take_piece(task->encoder, &piece, error) &&
           (!is_sample || check_projection(task->export, task->rows, piece.size, error)) &&
           fs_in_order_put(task->order, task->index, piece, error);
}

static gboolean encode_part(Task *task, const Part *part, gint64 limit, GError **error)
{
    g_autoptr(MetaRows) rows = meta_rows_open(part->read, part->unit, error);
    FsRowEncoder *encoder = task->encoder;
    while (rows != NULL && task->rows < limit) {
        MetaLogicalRow row;
        if (!meta_rows_next(rows, &row, error))
            return FALSE;
        if (row.values == NULL)
            break;
        task->rows++;
        if (!encoder->add(encoder, row.values, error) || (encoder->is_full && !put_piece(task, error)))
            return FALSE;
    }
    return rows != NULL;
}

static gboolean run_task(FsInOrder *order, gsize index, gpointer user, GError **error)
{
    const Export *export = user;
    gint64 limit = export->reads->query->limit;
    Task task = {export, order, index, .encoder = export->file->new_encoder(export->file)};
    gboolean ok = TRUE;
    for (guint i = g_array_index(export->starts, guint, index);
         ok && task.rows < limit && i < g_array_index(export->starts, guint, index + 1); i++)
        ok = encode_part(&task, &g_array_index(export->parts, Part, i), limit, error);
    ok = ok && (task.rows == task.rows_put || put_piece(&task, error));
    task.encoder->free(task.encoder);
    return ok;
}

static gboolean take_piece(MetaSlice piece, gpointer user, GError **error)
{
    const Export *export = user;
    return export->file->append(export->file, piece, error);
}

gboolean fs_export_rows(const FsNode *node, FsRowFormat format, FsOutput *out, GError **error)
{
    meta_heap_return_pages();
    g_autoptr(FsReads) reads = fs_reads_new(node, error);
    FsRowFile *file = reads != NULL ? format(reads->query->fields, out, error) : NULL;
    if (file == NULL)
        return FALSE;
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(Part));
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(guint));
    Export export = {reads, file, out, fs_size_bound(reads), parts, starts};
    divide(&export);
    FsOrderedWork work = {
        .task_count = starts->len - 1,
        .threads = MAX(meta_core_count(), node->table->meta->storage->remote ? MIN_REMOTE_THREADS : 1),
        .disk_size = node->mount->options->spill_size / WAITING_PARTS,
        .run = run_task,
        .take = take_piece,
        .user = &export};
    gboolean ok = fs_output_check_size(out, export.bound.rows * (double)file->min_row_size, error) &&
                  fs_in_order_run(&work, error) && file->finish(file, error);
    file->free(file);
    return ok;
}
