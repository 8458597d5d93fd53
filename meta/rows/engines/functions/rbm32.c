/* rbm32: the union of Roaring bitmaps in the portable format. */
#include "meta/rows/engines/functions/function.h"
#include "meta/rows/engines/functions/roaring-container.h"

#define COOKIE_WITHOUT_RUNS 12346
#define COOKIE_WITH_RUNS 12347
#define KEYS 65536

typedef struct {
    guint32 key; /* the high 16 bits */
    MetaContainer container;
} Part;

static gboolean has_offsets(gboolean has_runs, gsize count)
{
    return !has_runs || count >= 4;
}

static gboolean parse(MetaSlice bytes, GArray *parts)
{
    MetaCursor cursor = meta_cursor_of(bytes);
    guint64 cookie = 0;
    if (!meta_cursor_le(&cursor, 4, &cookie))
        return FALSE;
    gboolean has_runs = (cookie & 0xffff) == COOKIE_WITH_RUNS;
    guint64 count = (cookie >> 16) + 1;
    MetaSlice run_flags = {0};
    MetaSlice heads;
    MetaSlice offsets;
    if (!(has_runs ? meta_cursor_fixed(&cursor, (count + 7) / 8, &run_flags)
                   : cookie == COOKIE_WITHOUT_RUNS && meta_cursor_le(&cursor, 4, &count)) ||
        !meta_cursor_fixed(&cursor, 4 * count, &heads) ||
        !meta_cursor_fixed(&cursor, has_offsets(has_runs, count) ? 4 * count : 0, &offsets))
        return FALSE;
    for (gsize i = 0; i < count; i++) {
        Part part = {meta_load_le16(heads.data + 4 * i),
                     {META_CONTAINER_ARRAY, meta_load_le16(heads.data + 4 * i + 2) + 1U, {0}}};
        if (has_runs && (run_flags.data[i / 8] >> i % 8 & 1) != 0)
            part.container.form = META_CONTAINER_RUNS;
        else if (part.container.cardinality > META_CONTAINER_ARRAY_LIMIT)
            part.container.form = META_CONTAINER_BITS;
        if ((i > 0 && part.key <= g_array_index(parts, Part, i - 1).key) ||
            !meta_container_take(&cursor, &part.container))
            return FALSE;
        g_array_append_val(parts, part);
    }
    g_array_append_vals(parts, &(Part){.key = KEYS}, 1);
    return TRUE;
}

static void append_header(GString *out, const Part *parts, gsize count)
{
    g_autofree guint8 *run_flags = g_new0(guint8, count / 8 + 1);
    gboolean has_runs = FALSE;
    for (gsize i = 0; i < count; i++) {
        if (parts[i].container.form == META_CONTAINER_RUNS) {
            run_flags[i / 8] |= 1 << i % 8;
            has_runs = TRUE;
        }
    }
    if (has_runs) {
        meta_append_le(out, COOKIE_WITH_RUNS | (count - 1) << 16, 4);
        g_string_append_len(out, (const char *)run_flags, (gssize)(count + 7) / 8);
    } else {
        meta_append_le(out, COOKIE_WITHOUT_RUNS | (guint64)count << 32, 8);
    }
    for (gsize i = 0; i < count; i++)
        meta_append_le(out, parts[i].key | (parts[i].container.cardinality - 1) << 16, 4);
    gsize offset = out->len + 4 * count;
    for (gsize i = 0; has_offsets(has_runs, count) && i < count; offset += parts[i++].container.bytes.size)
        meta_append_le(out, offset, 4);
}

static gboolean add(MetaAggregator *self, MetaValue *total, const MetaValue *input, GError **error)
{
    /* Each ends with a part whose key is KEYS. */
    g_autoptr(GArray) of_total = g_array_new(FALSE, FALSE, sizeof(Part));
    g_autoptr(GArray) of_input = g_array_new(FALSE, FALSE, sizeof(Part));
    if (!parse(total->bytes, of_total) || !parse(input->bytes, of_input))
        return meta_damaged(error, "its value, or an earlier one of this key, is no 32-bit Roaring bitmap");

    g_autoptr(GArray) united = g_array_new(FALSE, FALSE, sizeof(Part));
    g_autoptr(GString) containers = g_string_new(NULL);
    const Part *a = (const Part *)of_total->data;
    const Part *b = (const Part *)of_input->data;
    for (guint32 key = MIN(a->key, b->key); key < KEYS; key = MIN(a->key, b->key)) {
        Part part = {key, meta_container_unite(a->key == key ? &a->container : &b->container,
                                               a->key == b->key ? &b->container : NULL, containers)};
        g_array_append_val(united, part);
        a += a->key == key;
        b += b->key == key;
    }
    GString *out = meta_aggregator_begin(self);
    append_header(out, (const Part *)united->data, united->len);
    g_string_append_len(out, containers->str, (gssize)containers->len);
    return meta_aggregator_finish(self, total, error);
}

const MetaAggregateFunction meta_function_rbm32 = {
    .name = "rbm32", .prepare = meta_aggregator_expect_bytes, .add = add, .skips_nulls = TRUE};
