#include "fs/rows/in-order.h"

#include "meta/base/limits.h"
#include "meta/base/parallel.h"
#include "meta/base/spool.h"

#include <unistd.h>

#define MEMORY_SIZE (2 * META_MIB)

typedef struct {
    gsize size;
    guint8 *bytes; /* NULL if it is on disk */
    gint64 offset;
} Piece;

typedef struct {
    GQueue pieces;
    gboolean is_done;
} Task;

struct FsInOrder {
    const FsOrderedWork *work;
    GCancellable *cancellable;

    GMutex lock; /* guards the rest */
    GCond changed;
    Task *tasks;
    gsize head; /* the task whose thread may call `take` */
    gsize in_memory;
    int fd;           /* -1 until it is needed */
    gint64 disk_size; /* 0 once the disk has failed */
    gint64 disk_end;
    gsize on_disk; /* pieces; when there are none, the file is filled from its start again */
    GError *failure;
};

static void piece_free(gpointer piece)
{
    g_free(((Piece *)piece)->bytes);
    g_free(piece);
}

/* Under the lock, which it lets go of meanwhile. The disk only saves time, so its failure is no error. */
static gboolean write_to_disk(FsInOrder *order, MetaSlice bytes, gint64 *offset)
{
    if (order->disk_end + (gint64)bytes.size > order->disk_size)
        return FALSE;
    int fd = order->fd = order->fd >= 0 ? order->fd : meta_temporary_file(NULL);
    *offset = order->disk_end;
    order->disk_end += (gint64)bytes.size;
    order->on_disk++;
    g_mutex_unlock(&order->lock);
    gboolean is_written = fd >= 0 && pwrite(fd, bytes.data, bytes.size, *offset) == (gssize)bytes.size;
    g_mutex_lock(&order->lock);
    if (!is_written) {
        order->disk_size = 0;
        order->on_disk--;
    }
    return is_written;
}

/* Under the lock, which it lets go of meanwhile. */
static gboolean take_waiting(FsInOrder *order, Task *task, GError **error)
{
    gboolean ok = TRUE;
    for (Piece *piece; ok && (piece = g_queue_pop_head(&task->pieces)) != NULL; piece_free(piece)) {
        gboolean is_on_disk = piece->bytes == NULL;
        int fd = order->fd;
        g_mutex_unlock(&order->lock);
        if (is_on_disk) {
            piece->bytes = g_malloc(piece->size);
            ok = pread(fd, piece->bytes, piece->size, piece->offset) == (gssize)piece->size ||
                 meta_fail(error, EIO, "cannot read a temporary file in %s back", g_get_tmp_dir());
        }
        ok = ok && meta_keep_going(error) &&
             order->work->take((MetaSlice){piece->bytes, piece->size}, order->work->user, error);
        g_mutex_lock(&order->lock);
        if (!is_on_disk)
            order->in_memory -= piece->size;
        else if (--order->on_disk == 0)
            order->disk_end = 0;
        g_cond_broadcast(&order->changed);
    }
    return ok;
}

gboolean fs_in_order_put(FsInOrder *order, gsize task, MetaSlice piece, GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&order->lock);
    while (order->head != task) {
        Piece waiting = {.size = piece.size};
        if (order->in_memory + piece.size <= MEMORY_SIZE) {
            order->in_memory += piece.size;
            waiting.bytes = g_memdup2(piece.data, piece.size);
        } else if (!write_to_disk(order, piece, &waiting.offset)) {
            if (!meta_wait(&order->changed, &order->lock, error))
                return FALSE;
            continue;
        }
        g_queue_push_tail(&order->tasks[task].pieces, g_memdup2(&waiting, sizeof waiting));
        return TRUE;
    }
    if (!take_waiting(order, &order->tasks[task], error))
        return FALSE;
    g_clear_pointer(&locked, g_mutex_locker_free);
    return order->work->take(piece, order->work->user, error);
}

/* The head's thread also hands on the output of the finished tasks after it, and of the next one so far. */
static gboolean finish(FsInOrder *order, gsize task, GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&order->lock);
    order->tasks[task].is_done = TRUE;
    if (order->head != task)
        return TRUE;
    for (; task < order->work->task_count; task++) {
        if (!take_waiting(order, &order->tasks[task], error))
            return FALSE;
        if (!order->tasks[task].is_done)
            break;
    }
    order->head = task;
    g_cond_broadcast(&order->changed);
    return TRUE;
}

static gboolean run_task(gsize task, gpointer user, GError **error)
{
    FsInOrder *order = user;
    if (order->work->run(order, task, order->work->user, error) && finish(order, task, error))
        return TRUE;
    g_mutex_lock(&order->lock);
    if (order->failure == NULL)
        order->failure = g_error_copy(*error);
    g_mutex_unlock(&order->lock);
    g_cancellable_cancel(order->cancellable);
    return FALSE;
}

static void pass_on_cancelling(GCancellable *outer G_GNUC_UNUSED, gpointer inner)
{
    g_cancellable_cancel(inner);
}

gboolean fs_in_order_run(const FsOrderedWork *work, GError **error)
{
    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    GCancellable *outer = g_cancellable_get_current();
    gulong link =
        outer != NULL ? g_cancellable_connect(outer, G_CALLBACK(pass_on_cancelling), cancellable, NULL) : 0;
    FsInOrder order = {work, cancellable, .tasks = g_new0(Task, work->task_count), .fd = -1,
                       .disk_size = work->disk_size};
    g_mutex_init(&order.lock);
    g_cond_init(&order.changed);

    g_autoptr(GError) failure = NULL;
    g_cancellable_push_current(cancellable);
    gboolean ok = meta_parallel_for(work->task_count, work->threads, run_task, &order, &failure);
    g_cancellable_pop_current(cancellable);
    g_cancellable_disconnect(outer, link);
    if (!ok)
        g_propagate_error(error, order.failure != NULL ? order.failure : g_steal_pointer(&failure));

    for (gsize i = 0; i < work->task_count; i++)
        g_queue_clear_full(&order.tasks[i].pieces, piece_free);
    g_free(order.tasks);
    if (order.fd >= 0)
        close(order.fd);
    g_cond_clear(&order.changed);
    g_mutex_clear(&order.lock);
    return ok;
}
