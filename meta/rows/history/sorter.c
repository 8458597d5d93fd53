/* An item is its two sizes and then its bytes. A run in the file is a series of compressed blocks of items.
 */
#include "meta/rows/history/sorter.h"

#include "meta/base/descriptor.h"
#include "meta/base/out.h"

#include <glib/gstdio.h>
#include <zstd.h>

#define BLOCK_SIZE (64 << 10)

typedef struct {
    guint32 key;
    guint32 value;
} ItemSizes;

typedef struct {
    guint64 stored;
    guint64 inflated;
} BlockSizes;

typedef struct {
    gint64 offset; /* of its next block */
    gint64 end;
    GString *block;
    gsize next; /* in the block */
    MetaSortItem item;
} Run;

struct MetaSorter {
    gsize memory;
    GString *held;
    GArray *starts; /* gsize: of the items in `held` */
    gboolean is_reading;
    guint next_start;

    int fd;
    gint64 file_size;
    GPtrArray *runs; /* while reading, a heap of those that have an item */
    GString *stored;
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *inflater;
};

static void run_free(gpointer run)
{
    g_string_free(((Run *)run)->block, TRUE);
    g_free(run);
}

MetaSorter *meta_sorter_new(gsize memory)
{
    return g_memdup2(&(MetaSorter){.memory = memory,
                                   .held = g_string_new(NULL),
                                   .starts = g_array_new(FALSE, FALSE, sizeof(gsize)),
                                   .fd = -1,
                                   .runs = g_ptr_array_new_with_free_func(run_free),
                                   .stored = g_string_new(NULL)},
                     sizeof(MetaSorter));
}

void meta_sorter_free(MetaSorter *sorter)
{
    if (sorter->fd >= 0)
        close(sorter->fd);
    g_string_free(sorter->held, TRUE);
    g_string_free(sorter->stored, TRUE);
    g_array_unref(sorter->starts);
    g_ptr_array_unref(sorter->runs);
    ZSTD_freeCCtx(sorter->compressor);
    ZSTD_freeDCtx(sorter->inflater);
    g_free(sorter);
}

static MetaSortItem item_at(const GString *items, gsize start)
{
    ItemSizes sizes;
    memcpy(&sizes, items->str + start, sizeof sizes);
    const guint8 *key = (const guint8 *)items->str + start + sizeof sizes;
    return (MetaSortItem){{key, sizes.key}, {key + sizes.key, sizes.value}};
}

static gsize stored_size(MetaSortItem item)
{
    return sizeof(ItemSizes) + item.key.size + item.value.size;
}

static int compare_items(MetaSortItem a, MetaSortItem b)
{
    int order = meta_slice_compare(a.key, b.key);
    return order != 0 ? order : meta_slice_compare(a.value, b.value);
}

static int compare_starts(gconstpointer a, gconstpointer b, gpointer held)
{
    return compare_items(item_at(held, *(const gsize *)a), item_at(held, *(const gsize *)b));
}

static gboolean fail_on_file(int code, GError **error)
{
    return meta_fail(error, EIO,
                     "cannot sort the changed rows in %s: %s; set TMPDIR to a directory with room",
                     g_get_tmp_dir(), g_strerror(code));
}

static gboolean open_file(MetaSorter *sorter, GError **error)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "paimonfs-XXXXXX", NULL);
    sorter->fd = g_mkstemp(path);
    if (sorter->fd < 0)
        return fail_on_file(errno, error);
    g_unlink(path);
    sorter->compressor = ZSTD_createCCtx();
    sorter->inflater = ZSTD_createDCtx();
    return (sorter->compressor != NULL && sorter->inflater != NULL) || fail_on_file(ENOMEM, error);
}

static gboolean write_block(MetaSorter *sorter, GString *block, GError **error)
{
    gsize room = ZSTD_compressBound(block->len);
    char *stored = g_string_set_size(sorter->stored, sizeof(BlockSizes) + room)->str;
    BlockSizes sizes = {
        ZSTD_compressCCtx(sorter->compressor, stored + sizeof sizes, room, block->str, block->len, 1),
        block->len};
    if (ZSTD_isError(sizes.stored))
        return fail_on_file(ENOMEM, error);
    memcpy(stored, &sizes, sizeof sizes);
    g_string_truncate(block, 0);
    sorter->file_size += (gint64)(sizeof sizes + sizes.stored);
    return meta_write_all(sorter->fd, (MetaSlice){(const guint8 *)stored, sizeof sizes + sizes.stored})
               ? meta_keep_going(error)
               : fail_on_file(errno, error);
}

static gboolean write_run(MetaSorter *sorter, GError **error)
{
    if (sorter->fd < 0 && !open_file(sorter, error))
        return FALSE;
    g_array_sort_with_data(sorter->starts, compare_starts, sorter->held);
    Run *run = g_memdup2(&(Run){.offset = sorter->file_size, .block = g_string_new(NULL)}, sizeof(Run));
    g_ptr_array_add(sorter->runs, run);
    g_autoptr(GString) block = g_string_new(NULL);
    for (guint i = 0; i < sorter->starts->len; i++) {
        gsize start = g_array_index(sorter->starts, gsize, i);
        gsize size = stored_size(item_at(sorter->held, start));
        if (block->len > 0 && block->len + size >= BLOCK_SIZE && !write_block(sorter, block, error))
            return FALSE;
        meta_out_append(block, sorter->held->str + start, size);
    }
    if (block->len > 0 && !write_block(sorter, block, error))
        return FALSE;
    run->end = sorter->file_size;
    g_string_truncate(sorter->held, 0);
    g_array_set_size(sorter->starts, 0);
    return TRUE;
}

gboolean meta_sorter_add(MetaSorter *sorter, MetaSortItem item, GError **error)
{
    if (item.key.size > G_MAXUINT32 || item.value.size > G_MAXUINT32)
        return meta_fail(error, ENOTSUP, "a row of over 4 GB cannot be compared");
    gsize needed = sorter->held->len + stored_size(item) + sorter->starts->len * sizeof(gsize);
    if (needed > sorter->memory && sorter->starts->len > 0 && !write_run(sorter, error))
        return FALSE;
    g_array_append_val(sorter->starts, sorter->held->len);
    meta_out_append(sorter->held, &(ItemSizes){(guint32)item.key.size, (guint32)item.value.size},
                    sizeof(ItemSizes));
    meta_out_append(sorter->held, item.key.data, item.key.size);
    meta_out_append(sorter->held, item.value.data, item.value.size);
    return TRUE;
}

static gboolean read_run(const MetaSorter *sorter, Run *run, void *into, gsize size, GError **error)
{
    for (gsize done = 0; done < size;) {
        gssize count = pread(sorter->fd, (char *)into + done, size - done, run->offset);
        if (count == 0 || (count < 0 && errno != EINTR))
            return fail_on_file(count < 0 ? errno : EIO, error);
        done += MAX(count, 0);
        run->offset += MAX(count, 0);
    }
    return TRUE;
}

static gboolean read_block(MetaSorter *sorter, Run *run, GError **error)
{
    BlockSizes sizes = {0};
    if (!read_run(sorter, run, &sizes, sizeof sizes, error) ||
        !read_run(sorter, run, g_string_set_size(sorter->stored, sizes.stored)->str, sizes.stored, error))
        return FALSE;
    run->next = 0;
    return ZSTD_decompressDCtx(sorter->inflater, g_string_set_size(run->block, sizes.inflated)->str,
                               sizes.inflated, sorter->stored->str, sizes.stored) == sizes.inflated
               ? meta_keep_going(error)
               : fail_on_file(EIO, error);
}

static void take_item(Run *run)
{
    run->item = item_at(run->block, run->next);
    run->next += stored_size(run->item);
}

static int compare_runs(gconstpointer a, gconstpointer b)
{
    return compare_items((*(Run *const *)a)->item, (*(Run *const *)b)->item);
}

static gboolean start_merge(MetaSorter *sorter, GError **error)
{
    if (!write_run(sorter, error))
        return FALSE;
    for (guint i = 0; i < sorter->runs->len; i++) {
        if (!read_block(sorter, sorter->runs->pdata[i], error))
            return FALSE;
        take_item(sorter->runs->pdata[i]);
    }
    g_ptr_array_sort(sorter->runs, compare_runs);
    return TRUE;
}

/* Moves the run at the top of the heap on to its next item. */
static gboolean advance_merge(MetaSorter *sorter, GError **error)
{
    Run *top = sorter->runs->pdata[0];
    if (top->next == top->block->len && top->offset < top->end && !read_block(sorter, top, error))
        return FALSE;
    if (top->next < top->block->len)
        take_item(top);
    else
        g_ptr_array_remove_index_fast(sorter->runs, 0);
    gpointer *heap = sorter->runs->pdata;
    for (guint at = 0, child = 1; child < sorter->runs->len; at = child, child = 2 * child + 1) {
        child += child + 1 < sorter->runs->len && compare_runs(&heap[child + 1], &heap[child]) < 0;
        if (compare_runs(&heap[at], &heap[child]) <= 0)
            break;
        gpointer lower = heap[child];
        heap[child] = heap[at];
        heap[at] = lower;
    }
    return TRUE;
}

gboolean meta_sorter_next(MetaSorter *sorter, MetaSortItem *item, GError **error)
{
    gboolean is_first = !sorter->is_reading;
    sorter->is_reading = TRUE;
    *item = (MetaSortItem){0};
    if (sorter->fd < 0) {
        if (is_first)
            g_array_sort_with_data(sorter->starts, compare_starts, sorter->held);
        if (sorter->next_start < sorter->starts->len)
            *item = item_at(sorter->held, g_array_index(sorter->starts, gsize, sorter->next_start++));
        return TRUE;
    }
    if (sorter->runs->len > 0 && !(is_first ? start_merge : advance_merge)(sorter, error))
        return FALSE;
    if (sorter->runs->len > 0)
        *item = ((const Run *)sorter->runs->pdata[0])->item;
    return TRUE;
}
