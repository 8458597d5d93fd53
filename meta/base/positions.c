#include "meta/base/positions.h"

/* A shorter run is added faster one by one. */
#define LONG_RUN 64

typedef struct {
    MetaRunFunc visit;
    gpointer user;
    gint64 end;
    gint64 first;
    gint64 last;
    guint64 count;
} Runs;

static bool extend_run(uint32_t position, void *user)
{
    Runs *runs = user;
    if (position <= runs->last || position >= runs->end)
        return false;
    if (position > runs->last + 1) {
        if (runs->count > 0)
            runs->visit(runs->user, runs->first, runs->last);
        runs->first = position;
    }
    runs->last = position;
    runs->count++;
    return true;
}

/* FALSE unless the positions ascend, stay below `end`, and are as many as the bitmap claims. */
static gboolean visit_sound_runs(const MetaPositions *positions, gint64 end, MetaRunFunc visit, gpointer user)
{
    Runs runs = {visit, user, end, .last = -1};
    if (!roaring_iterate(positions, extend_run, &runs))
        return FALSE;
    if (runs.count > 0)
        visit(user, runs.first, runs.last);
    return runs.count == roaring_bitmap_get_cardinality(positions);
}

void meta_positions_visit_runs(const MetaPositions *positions, MetaRunFunc visit, gpointer user)
{
    visit_sound_runs(positions, G_MAXINT64, visit, user);
}

static void add_run(gpointer positions, gint64 first, gint64 last)
{
    if (last - first >= LONG_RUN)
        roaring_bitmap_add_range_closed(positions, first, last);
    else
        for (; first <= last; first++)
            roaring_bitmap_add(positions, first);
}

MetaPositions *meta_positions_take(MetaSlice *bytes, gint64 end)
{
    /* Unlike the call after it, this one is silent about bad input. */
    gsize size = roaring_bitmap_portable_deserialize_size((const char *)bytes->data, bytes->size);
    if (size == 0 || size > bytes->size)
        return NULL;
    g_autoptr(MetaPositions) stored =
        roaring_bitmap_portable_deserialize_safe((const char *)bytes->data, size);
    *bytes = (MetaSlice){bytes->data + size, bytes->size - size};
    /* CRoaring checks the sizes alone, and its operations then rely on each container's order and count. */
    g_autoptr(MetaPositions) sound = roaring_bitmap_create();
    return stored != NULL && visit_sound_runs(stored, end, add_run, sound) ? g_steal_pointer(&sound) : NULL;
}
