#include "fs/rows/in-order.h"

#include <stdatomic.h>

#define TASKS 12
#define PIECES 24
/* Together several times what may wait in memory. */
#define PIECE_SIZE (128 << 10)
#define NO_TASK G_MAXSIZE

typedef struct {
    gsize last_first;   /* task 0 starts once this one has put all its pieces */
    gsize failing;      /* this task fails, and the others go on until they are cancelled */
    guint refused_from; /* the piece that `take` fails on */
    _Atomic gboolean may_start;
    guint taken;
} Script;

static gboolean run(FsInOrder *order, gsize task, gpointer user, GError **error)
{
    Script *script = user;
    if (task == script->failing)
        return meta_fail(error, EIO, "task %zu", task);
    while (script->failing != NO_TASK || (task == 0 && script->last_first != NO_TASK && !script->may_start)) {
        if (!meta_keep_going(error))
            return FALSE;
        g_usleep(100);
    }
    g_autofree guint32 *piece = g_malloc0(PIECE_SIZE);
    for (guint i = 0; i < PIECES; i++) {
        piece[0] = piece[PIECE_SIZE / sizeof *piece - 1] = task * PIECES + i;
        if (!fs_in_order_put(order, task, (MetaSlice){(guint8 *)piece, PIECE_SIZE}, error))
            return FALSE;
    }
    if (task == script->last_first)
        script->may_start = TRUE;
    return TRUE;
}

static gboolean take(MetaSlice piece, gpointer user, GError **error)
{
    Script *script = user;
    g_assert_cmpuint(piece.size, ==, PIECE_SIZE);
    g_assert_cmpuint(meta_load_le32(piece.data), ==, script->taken);
    g_assert_cmpuint(meta_load_le32(piece.data + PIECE_SIZE - 4), ==, script->taken);
    return script->taken++ < script->refused_from || meta_fail(error, EFBIG, "full");
}

static gboolean play(Script *script, guint threads, gint64 disk_size, GError **error)
{
    return fs_in_order_run(&(FsOrderedWork){TASKS, threads, disk_size, run, take, script}, error);
}

static void test_order(void)
{
    for (guint threads = 1; threads <= 16; threads *= 4) {
        for (gint64 disk_size = 0; disk_size <= 4 << 20; disk_size += 2 << 20) {
            Script script = {NO_TASK, NO_TASK, .refused_from = G_MAXUINT};
            g_assert_true(play(&script, threads, disk_size, NULL));
            g_assert_cmpuint(script.taken, ==, TASKS * PIECES);
        }
    }
}

/* It would never end if the later tasks had to wait for the first. */
static void test_running_ahead(void)
{
    Script script = {TASKS - 1, NO_TASK, .refused_from = G_MAXUINT};
    g_assert_true(play(&script, 2, G_MAXINT64, NULL));
    g_assert_cmpuint(script.taken, ==, TASKS * PIECES);
}

static void test_failures(void)
{
    g_autoptr(GError) error = NULL;
    g_assert_false(play(&(Script){NO_TASK, 2, .refused_from = G_MAXUINT}, 4, 0, &error));
    g_assert_error(error, META_ERROR, EIO);
    g_clear_error(&error);

    Script script = {NO_TASK, NO_TASK, .refused_from = PIECES + 3};
    g_assert_false(play(&script, 8, 0, &error));
    g_assert_error(error, META_ERROR, EFBIG);
    g_assert_cmpuint(script.taken, ==, PIECES + 4);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/in-order/pieces come in turn, with any threads and any room", test_order);
    g_test_add_func("/in-order/tasks run ahead of a slow one", test_running_ahead);
    g_test_add_func("/in-order/the first failure ends all, and is the one reported", test_failures);
    return g_test_run();
}
