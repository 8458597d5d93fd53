/*
 * rbm64: the union of bitmaps as Java's Roaring64Bitmap stores them, which is not the portable format: a
 * radix tree, and then the array of containers that its leaves point into, unused places included.
 */
#include "meta/rows/engines/functions/function.h"
#include "meta/rows/engines/functions/radix-tree.h"
#include "meta/rows/engines/functions/roaring-container.h"

#include <stdlib.h>

#define NOT_TRIMMED 0xfe

typedef struct {
    gboolean is_used;
    MetaContainer container;
    const MetaContainer *added; /* to be united with it, or NULL */
} Place;

typedef struct {
    MetaRadixNode *tree; /* NULL if the bitmap is empty */
    GArray *leaves;      /* MetaRadixLeaf: the tree's when it was read */
    GArray *places;      /* Place */
    guint64 key_count;
    guint64 container_count;
    guint64 next_place;
} Bitmap;

static void bitmap_clear(Bitmap *bitmap)
{
    g_clear_pointer(&bitmap->tree, meta_radix_free);
    g_clear_pointer(&bitmap->leaves, g_array_unref);
    g_clear_pointer(&bitmap->places, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bitmap, bitmap_clear)

static Place *place_at(const Bitmap *bitmap, guint64 number)
{
    return &g_array_index(bitmap->places, Place, number);
}

static gboolean take_place(MetaCursor *cursor, Place *place)
{
    guint64 is_used = 0;
    guint64 head = 0;
    if (!meta_cursor_le(cursor, 1, &is_used) || is_used > 1 || !meta_cursor_le(cursor, 5 * is_used, &head) ||
        (head & 0xff) > META_CONTAINER_ARRAY)
        return FALSE;
    *place = (Place){.is_used = is_used != 0, .container = {head & 0xff, (guint32)(head >> 8), {0}}};
    return !place->is_used || meta_container_take(cursor, &place->container);
}

/* Java starts a second array only after two billion containers. */
static gboolean take_places(MetaCursor *cursor, Bitmap *bitmap)
{
    guint64 arrays = 0;
    guint64 head = 0;
    if (!meta_cursor_le(cursor, 4, &arrays) || arrays != 1 || !meta_cursor_le(cursor, 5, &head))
        return FALSE;
    for (Place place; bitmap->places->len < head >> 8; g_array_append_val(bitmap->places, place))
        if (!take_place(cursor, &place))
            return FALSE;
    guint64 last = 0;
    if (!meta_cursor_le(cursor, 8, &bitmap->container_count) || !meta_cursor_le(cursor, 8, &last))
        return FALSE;
    bitmap->next_place = (last >> 32) + 1;
    return (guint32)last == 0 && bitmap->next_place <= bitmap->places->len;
}

static gboolean parse(MetaSlice bytes, Bitmap *bitmap)
{
    bitmap->leaves = g_array_new(FALSE, FALSE, sizeof(MetaRadixLeaf));
    bitmap->places = g_array_new(FALSE, TRUE, sizeof(Place));
    MetaCursor cursor = meta_cursor_of(bytes);
    guint64 has_values = 0;
    if (!meta_cursor_le(&cursor, 1, &has_values) || has_values > 1)
        return FALSE;
    if (has_values == 0)
        return TRUE;
    if (meta_cursor_le(&cursor, 8, &bitmap->key_count))
        bitmap->tree = meta_radix_take(&cursor, bitmap->leaves);
    if (bitmap->tree == NULL || !take_places(&cursor, bitmap))
        return FALSE;
    for (guint i = 0; i < bitmap->leaves->len; i++) {
        guint64 number = g_array_index(bitmap->leaves, MetaRadixLeaf, i).container;
        if (number >= bitmap->next_place || !place_at(bitmap, number)->is_used)
            return FALSE;
    }
    return TRUE;
}

static int compare_keys(const void *a, const void *b)
{
    return memcmp(((const MetaRadixLeaf *)a)->key, ((const MetaRadixLeaf *)b)->key, META_RADIX_KEY_SIZE);
}

static void add_container(Bitmap *bitmap, MetaRadixLeaf leaf, const MetaContainer *container)
{
    const MetaRadixLeaf *held =
        bitmap->leaves->len > 0
            ? bsearch(&leaf, bitmap->leaves->data, bitmap->leaves->len, sizeof leaf, compare_keys)
            : NULL;
    if (held != NULL) {
        place_at(bitmap, held->container)->added = container;
        return;
    }
    guint size = bitmap->places->len;
    if (bitmap->next_place == size)
        g_array_set_size(bitmap->places, size + MAX(size / 2, 1));
    leaf.container = bitmap->next_place++;
    *place_at(bitmap, leaf.container) = (Place){.is_used = TRUE, .container = *container};
    bitmap->tree = meta_radix_insert(bitmap->tree, &leaf);
    bitmap->key_count++;
    bitmap->container_count++;
}

static void append_container(GString *out, const Place *place, GString *scratch)
{
    MetaContainer united =
        meta_container_unite(&place->container, place->added, g_string_truncate(scratch, 0));
    /* In a 64-bit bitmap, runOptimize() only ever changes a container into runs. */
    if (place->added == NULL && united.form != META_CONTAINER_RUNS)
        united = place->container;
    meta_append_le(out, united.form | (guint64)united.cardinality << 8, 5);
    g_string_append_len(out, (const char *)united.bytes.data, (gssize)united.bytes.size);
}

static void append_bitmap(GString *out, const Bitmap *bitmap)
{
    meta_append_le(out, bitmap->tree != NULL, 1);
    if (bitmap->tree == NULL)
        return;
    meta_append_le(out, bitmap->key_count, 8);
    meta_radix_append(out, bitmap->tree);
    meta_append_le(out, 1, 4);
    meta_append_le(out, NOT_TRIMMED | (guint64)bitmap->places->len << 8, 5);
    g_autoptr(GString) scratch = g_string_new(NULL);
    for (guint i = 0; i < bitmap->places->len; i++) {
        meta_append_le(out, place_at(bitmap, i)->is_used != FALSE, 1);
        if (place_at(bitmap, i)->is_used)
            append_container(out, place_at(bitmap, i), scratch);
    }
    meta_append_le(out, bitmap->container_count, 8);
    meta_append_le(out, (bitmap->next_place - 1) << 32, 8);
}

static gboolean add(MetaAggregator *self, MetaValue *total, const MetaValue *input, GError **error)
{
    g_auto(Bitmap) united = {0};
    g_auto(Bitmap) added = {0};
    if (!parse(total->bytes, &united) || !parse(input->bytes, &added))
        return meta_damaged(error, "its value, or an earlier one of this key, is no 64-bit Roaring bitmap");
    for (guint i = 0; i < added.leaves->len; i++) {
        MetaRadixLeaf leaf = g_array_index(added.leaves, MetaRadixLeaf, i);
        add_container(&united, leaf, &place_at(&added, leaf.container)->container);
    }
    append_bitmap(meta_aggregator_begin(self), &united);
    return meta_aggregator_finish(self, total, error);
}

const MetaAggregateFunction meta_function_rbm64 = {
    .name = "rbm64", .prepare = meta_aggregator_expect_bytes, .add = add, .skips_nulls = TRUE};
