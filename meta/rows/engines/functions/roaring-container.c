#include "meta/rows/engines/functions/roaring-container.h"

#define VALUES 65536
#define BITS_SIZE (VALUES / 8)

/* The values from `start` to before `end`. */
typedef struct {
    guint32 start;
    guint32 end;
} Run;

static const Run no_run = {G_MAXUINT32, G_MAXUINT32};

typedef struct {
    const MetaContainer *container;
    gsize at; /* a bit of a bit set; else an item */
} RunIter;

/* The first bit from `at` on that is set after an exclusive or with `flip`; VALUES if there is none. */
static guint32 find_bit(const guint8 *bits, gsize at, guint64 flip)
{
    for (; at < VALUES; at = at / 64 * 64 + 64) {
        guint64 word = (meta_load_le64(bits + at / 64 * 8) ^ flip) >> at % 64;
        if (word != 0)
            return (guint32)at + (guint32)__builtin_ctzll(word);
    }
    return VALUES;
}

/* Runs may touch. */
static Run next_run(RunIter *iter)
{
    if (iter->container == NULL)
        return no_run;
    MetaSlice bytes = iter->container->bytes;
    if (iter->container->form == META_CONTAINER_BITS) {
        guint32 start = find_bit(bytes.data, iter->at, 0);
        iter->at = find_bit(bytes.data, start, G_MAXUINT64);
        return start < VALUES ? (Run){start, (guint32)iter->at} : no_run;
    }
    gboolean is_array = iter->container->form == META_CONTAINER_ARRAY;
    gsize offset = is_array ? 2 * iter->at : 2 + 4 * iter->at;
    if (offset >= bytes.size)
        return no_run;
    iter->at++;
    guint32 start = meta_load_le16(bytes.data + offset);
    return (Run){start, start + 1 + (is_array ? 0 : meta_load_le16(bytes.data + offset + 2))};
}

gboolean meta_container_take(MetaCursor *cursor, MetaContainer *container)
{
    gsize size = container->form == META_CONTAINER_BITS ? BITS_SIZE : 2 * (gsize)container->cardinality;
    if (container->form == META_CONTAINER_RUNS)
        size = 2 + (meta_cursor_left(cursor) >= 2 ? 4 * (gsize)meta_load_le16(cursor->at) : 0);
    if (!meta_cursor_fixed(cursor, size, &container->bytes))
        return FALSE;
    RunIter iter = {container, 0};
    guint32 end = 0;
    guint32 count = 0;
    for (Run run = next_run(&iter); run.start < VALUES; run = next_run(&iter)) {
        if (run.start < end || run.end > VALUES)
            return FALSE;
        end = run.end;
        count += run.end - run.start;
    }
    return count == container->cardinality;
}

static GArray *merge_runs(const MetaContainer *a, const MetaContainer *b)
{
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(Run));
    RunIter iters[] = {{a, 0}, {b, 0}};
    Run heads[] = {next_run(&iters[0]), next_run(&iters[1])};
    while (MIN(heads[0].start, heads[1].start) < VALUES) {
        gsize side = heads[1].start < heads[0].start;
        Run *last = runs->len > 0 ? &g_array_index(runs, Run, runs->len - 1) : NULL;
        if (last != NULL && heads[side].start <= last->end)
            last->end = MAX(last->end, heads[side].end);
        else
            g_array_append_val(runs, heads[side]);
        heads[side] = next_run(&iters[side]);
    }
    return runs;
}

/* Java keeps runs that it has at a size at which it would not make them. */
static MetaContainerForm choose_form(gsize run_count, guint32 cardinality, gboolean had_runs)
{
    gsize runs_size = 2 + 4 * run_count;
    gsize array_size = 2 * (gsize)cardinality;
    if (runs_size < BITS_SIZE && (had_runs ? runs_size <= array_size + 2 : runs_size < array_size))
        return META_CONTAINER_RUNS;
    return cardinality > META_CONTAINER_ARRAY_LIMIT ? META_CONTAINER_BITS : META_CONTAINER_ARRAY;
}

static void append_runs(GString *out, MetaContainerForm form, const Run *runs, gsize count)
{
    gsize start = out->len;
    if (form == META_CONTAINER_RUNS)
        meta_append_le(out, count, 2);
    if (form == META_CONTAINER_BITS)
        memset(g_string_set_size(out, start + BITS_SIZE)->str + start, 0, BITS_SIZE);
    for (const Run *run = runs; run < runs + count; run++) {
        if (form == META_CONTAINER_RUNS) {
            meta_append_le(out, run->start | (run->end - run->start - 1) << 16, 4);
            continue;
        }
        for (guint32 value = run->start; value < run->end; value++) {
            if (form == META_CONTAINER_ARRAY)
                meta_append_le(out, value, 2);
            else
                ((guint8 *)out->str)[start + value / 8] |= 1 << value % 8;
        }
    }
}

MetaContainer meta_container_unite(const MetaContainer *a, const MetaContainer *b, GString *out)
{
    g_autoptr(GArray) runs = merge_runs(a, b);
    MetaContainer united = {0};
    for (guint i = 0; i < runs->len; i++)
        united.cardinality += g_array_index(runs, Run, i).end - g_array_index(runs, Run, i).start;
    united.form =
        choose_form(runs->len, united.cardinality,
                    a->form == META_CONTAINER_RUNS || (b != NULL && b->form == META_CONTAINER_RUNS));
    gsize start = out->len;
    append_runs(out, united.form, (const Run *)runs->data, runs->len);
    united.bytes = (MetaSlice){(const guint8 *)out->str + start, out->len - start};
    return united;
}
