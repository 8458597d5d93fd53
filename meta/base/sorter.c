#include "meta/base/sorter.h"

#include "meta/base/out.h"
#include "meta/base/reservation.h"
#include "meta/base/spool.h"

#define RUN_SIZE ((gsize)3 << 19)
G_STATIC_ASSERT(RUN_SIZE + META_SPOOL_MEMORY < META_SMALL_RESERVATION);
#define RECORDS_BETWEEN_CHECKS 4096

/* Where a record is in `unsorted`. */
typedef struct {
    guint32 offset;
    guint32 size;
} Place;

typedef struct {
    MetaSpoolReader reader;
    MetaSlice next;
} Run;

struct MetaSorter {
    MetaRecordOrder order;
    gpointer user;
    MetaReservation reservation;

    GString *unsorted;
    GArray *places;
    MetaSpool spool;
    GArray *runs; /* oldest first */

    GPtrArray *queue; /* the runs with a record left, the least last; NULL until the merge */
    Run *current;     /* of the record that was given out last; it is not in the queue */
    gsize given;
};

static void run_clear(gpointer run)
{
    meta_spool_reader_clear(&((Run *)run)->reader);
}

MetaSorter *meta_sorter_new(MetaCache *cache, MetaRecordOrder order, gpointer user)
{
    MetaSorter *sorter = g_new(MetaSorter, 1);
    *sorter = (MetaSorter){.order = order,
                           .user = user,
                           .reservation.cache = cache,
                           .unsorted = g_string_new(NULL),
                           .places = g_array_new(FALSE, FALSE, sizeof(Place)),
                           .spool = meta_spool_new(),
                           .runs = g_array_new(FALSE, FALSE, sizeof(Run))};
    g_array_set_clear_func(sorter->runs, run_clear);
    return sorter;
}

void meta_sorter_free(MetaSorter *sorter)
{
    g_string_free(sorter->unsorted, TRUE);
    g_array_unref(sorter->places);
    g_array_unref(sorter->runs);
    g_clear_pointer(&sorter->queue, g_ptr_array_unref);
    meta_spool_clear(&sorter->spool);
    meta_reservation_clear(&sorter->reservation);
    g_free(sorter);
}

static MetaSlice record_at(const MetaSorter *sorter, const Place *place)
{
    return (MetaSlice){(const guint8 *)sorter->unsorted->str + place->offset, place->size};
}

static int compare_places(gconstpointer a, gconstpointer b, gpointer data)
{
    const MetaSorter *sorter = data;
    return sorter->order(record_at(sorter, a), record_at(sorter, b), sorter->user);
}

static gboolean end_run(MetaSorter *sorter, GError **error)
{
    Run run = {.reader = {.spool = &sorter->spool, .offset = meta_spool_size(&sorter->spool)}};
    g_array_sort_with_data(sorter->places, compare_places, sorter);
    for (guint i = 0; i < sorter->places->len; i++)
        if (!meta_spool_append(&sorter->spool, record_at(sorter, &g_array_index(sorter->places, Place, i)),
                               error))
            return FALSE;
    run.reader.end = meta_spool_size(&sorter->spool);
    g_array_append_val(sorter->runs, run);
    g_array_set_size(sorter->places, 0);
    g_string_truncate(sorter->unsorted, 0);
    return TRUE;
}

gboolean meta_sorter_add(MetaSorter *sorter, MetaSlice record, GError **error)
{
    Place place = {(guint32)sorter->unsorted->len, (guint32)record.size};
    g_array_append_val(sorter->places, place);
    meta_out_append(sorter->unsorted, record.data, record.size);
    return sorter->unsorted->len + sorter->places->len * sizeof place < RUN_SIZE ||
           (meta_reservation_resize(&sorter->reservation, RUN_SIZE + META_SPOOL_MEMORY, 0, error) &&
            end_run(sorter, error));
}

static gboolean comes_before(const MetaSorter *sorter, const Run *a, const Run *b)
{
    int order = sorter->order(a->next, b->next, sorter->user);
    return order < 0 || (order == 0 && a < b);
}

/* Reads the run's next record, and if it has one puts the run in the queue. */
static gboolean advance(const MetaSorter *sorter, Run *run, GError **error)
{
    GPtrArray *queue = sorter->queue;
    if (!meta_spool_read(&run->reader, &run->next, error))
        return FALSE;
    if (run->next.data == NULL)
        return TRUE;
    guint low = 0;
    for (guint high = queue->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (comes_before(sorter, run, queue->pdata[middle]))
            low = middle + 1;
        else
            high = middle;
    }
    g_ptr_array_insert(queue, (int)low, run);
    return TRUE;
}

static gboolean start_merging(MetaSorter *sorter, GError **error)
{
    sorter->queue = g_ptr_array_new();
    if (!end_run(sorter, error) || !meta_spool_finish(&sorter->spool, error))
        return FALSE;
    for (guint i = 0; i < sorter->runs->len; i++)
        if (!advance(sorter, &g_array_index(sorter->runs, Run, i), error))
            return FALSE;
    return TRUE;
}

gboolean meta_sorter_next(MetaSorter *sorter, MetaSlice *record, GError **error)
{
    if ((sorter->queue == NULL && !start_merging(sorter, error)) ||
        (sorter->current != NULL && !advance(sorter, sorter->current, error)))
        return FALSE;
    GPtrArray *queue = sorter->queue;
    sorter->current = queue->len > 0 ? g_ptr_array_steal_index_fast(queue, queue->len - 1) : NULL;
    *record = sorter->current != NULL ? sorter->current->next : (MetaSlice){0};
    return sorter->given++ % RECORDS_BETWEEN_CHECKS != 0 || meta_keep_going(error);
}

gboolean meta_sorter_finish(MetaSorter *sorter, MetaSortedFunc visit, gpointer user, GError **error)
{
    MetaSlice record;
    while (meta_sorter_next(sorter, &record, error)) {
        if (record.data == NULL)
            return TRUE;
        if (!visit(user, record, error))
            break;
    }
    return FALSE;
}
