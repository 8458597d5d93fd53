/* merge_map keeps the last value of each key; merge_map_with_keytime, the one with the greatest time. */
#include "meta/rows/engines/functions/function.h"

typedef struct {
    MetaJavaKey id;
    MetaValue key;
    MetaValue value;
} Pair;

static gboolean next_pair(MetaNestedIter *items, Pair *pair)
{
    if (!meta_nested_next(items, &pair->key))
        return FALSE;
    pair->id = meta_java_key(&items->member->type, &pair->key);
    return meta_nested_next(items, &pair->value);
}

static void put(MetaJavaMap *map, const Pair *pair)
{
    MetaJavaEntry *entry = meta_java_map_put(map, pair->id);
    entry->key = pair->key;
    entry->value = pair->value;
}

static void put_all(const MetaAggregator *self, MetaJavaMap *map, const MetaValue *pairs)
{
    Pair pair;
    for (MetaNestedIter items = meta_aggregator_items(self, pairs); next_pair(&items, &pair);)
        put(map, &pair);
}

static gboolean add(MetaAggregator *self, MetaValue *total, const MetaValue *input, GError **error)
{
    g_autoptr(MetaJavaMap) map = meta_java_map_new();
    put_all(self, map, total);
    put_all(self, map, input);
    return meta_aggregator_finish_entries(self, total, map, error);
}

static gboolean retract(MetaAggregator *self, MetaValue *total, const MetaValue *input, GError **error)
{
    if (total->is_null || input->is_null || input->bytes.size == 0)
        return TRUE;
    g_autoptr(MetaJavaMap) retracted = meta_java_map_new();
    g_autoptr(MetaJavaMap) kept = meta_java_map_new();
    put_all(self, retracted, input);
    Pair pair;
    for (MetaNestedIter items = meta_aggregator_items(self, total); next_pair(&items, &pair);)
        if (meta_java_map_get(retracted, pair.id) == NULL)
            put(kept, &pair);
    return meta_aggregator_finish_entries(self, total, kept, error);
}

/* By UTF-16 code units, which put what is beyond U+FFFF before U+E000. */
static int compare_as_java_strings(MetaSlice a, MetaSlice b)
{
    gsize at = 0;
    while (at < MIN(a.size, b.size) && a.data[at] == b.data[at])
        at++;
    gboolean is_reversed = at < MIN(a.size, b.size) && MIN(a.data[at], b.data[at]) >= 0xee &&
                           (a.data[at] >= 0xf0) != (b.data[at] >= 0xf0);
    return is_reversed ? meta_slice_compare(b, a) : meta_slice_compare(a, b);
}

static gboolean add_by_time(MetaAggregator *self, MetaValue *total, const MetaValue *input, GError **error)
{
    const MetaType *row_type = &self->field->type.members[1].type;
    guint time_member = g_array_index(self->order_members, guint, 0);
    g_autoptr(MetaJavaMap) map = meta_java_map_new();
    put_all(self, map, total);
    Pair pair;
    for (MetaNestedIter items = meta_aggregator_items(self, input); next_pair(&items, &pair);) {
        if (pair.value.is_null) {
            meta_java_map_remove(map, pair.id);
            continue;
        }
        const MetaJavaEntry *held = meta_java_map_get(map, pair.id);
        MetaValue time = meta_nested_row_field(row_type, &pair.value, time_member);
        MetaValue held_time = held != NULL && !held->value.is_null
                                  ? meta_nested_row_field(row_type, &held->value, time_member)
                                  : (MetaValue){.is_null = TRUE};
        if (time.is_null)
            continue;
        if (!held_time.is_null &&
            !meta_aggregator_expect(self, meta_type_is_text(&row_type->members[time_member].type),
                                    "times that are strings", error))
            return FALSE;
        if (held_time.is_null || compare_as_java_strings(time.bytes, held_time.bytes) > 0)
            put(map, &pair);
    }
    return meta_aggregator_finish_entries(self, total, map, error);
}

static gboolean prepare(MetaAggregator *self, const MetaSchema *schema G_GNUC_UNUSED, GError **error)
{
    return meta_aggregator_expect(self, self->field->type.kind == META_MAP, "MAP", error);
}

static gboolean prepare_by_time(MetaAggregator *self, const MetaSchema *schema, GError **error)
{
    const MetaType *type = &self->field->type;
    const MetaType *row = type->kind == META_MAP ? &type->members[1].type : NULL;
    if (row == NULL || row->kind != META_ROW || row->member_count < 2)
        return meta_aggregator_expect(self, FALSE, "a MAP of ROWs with two fields or more", error);
    const char *time =
        meta_aggregator_option(self, schema, "ts-field", row->members[row->member_count - 1].name);
    return meta_aggregator_find_member(row, time, self->order_members, error);
}

const MetaAggregateFunction meta_function_merge_map = {
    .name = "merge_map", .prepare = prepare, .add = add, .retract = retract, .skips_nulls = TRUE};
const MetaAggregateFunction meta_function_merge_map_with_keytime = {
    .name = "merge_map_with_keytime", .prepare = prepare_by_time, .add = add_by_time, .skips_nulls = TRUE};
