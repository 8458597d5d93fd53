/* An item in the sorter is its key's size, its key (the step and the row's identity), flags and the row. */
#include "meta/rows/history/changes.h"

#include "meta/base/out.h"
#include "meta/base/sorter.h"
#include "meta/rows/history/sortable.h"
#include "meta/types/nested.h"

/* A Bloom filter that is too full only lets more rows into the sorter. */
#define BLOOM_BITS (G_GUINT64_CONSTANT(1) << 25)

typedef enum { BEFORE, AFTER } Side;
enum { ITEM_IS_AFTER = 1 << 0, ITEM_MATCHES = 1 << 1 };
enum { STEP_HAS_HALVES = 1 << 0, STEP_HAS_MATCH = 1 << 1 };

struct MetaChanges {
    const MetaSchema *schema;
    MetaRowFilter *filter;
    GPtrArray *fields;
    MetaType row_type;
    MetaSorter *sorter;
    guint8 *steps;
    guint8 *matching_keys; /* a Bloom filter */
    gboolean matches_are_closed;
    MetaValue *values[AFTER + 1];
    GString *key;
    GString *item;
};

static MetaSlice key_of(MetaSlice item)
{
    return (MetaSlice){item.data + sizeof(guint32), meta_load_le32(item.data)};
}

static MetaSlice value_of(MetaSlice item)
{
    gsize start = sizeof(guint32) + key_of(item).size;
    return (MetaSlice){item.data + start, item.size - start};
}

static int compare_items(MetaSlice a, MetaSlice b, gpointer user G_GNUC_UNUSED)
{
    int order = meta_slice_compare(key_of(a), key_of(b));
    return order != 0 ? order : meta_slice_compare(value_of(a), value_of(b));
}

MetaChanges *meta_changes_new(MetaCache *cache, const MetaSchema *schema, MetaRowFilter *filter,
                              guint step_count)
{
    guint width = schema->fields->len;
    MetaMember *members = g_new0(MetaMember, width);
    for (guint i = 0; i < width; i++)
        members[i].type = ((const MetaField *)schema->fields->pdata[i])->type;
    GPtrArray *fields = g_ptr_array_new();
    g_ptr_array_extend(fields, schema->fields, NULL, NULL);
    if (schema->primary_keys->len == 0 && meta_schema_flag(schema, "row-tracking.enabled", FALSE))
        g_ptr_array_add(fields, (gpointer)&meta_row_id_field);
    return g_memdup2(&(MetaChanges){.schema = schema,
                                    .fields = fields,
                                    .filter = filter,
                                    .row_type = {.kind = META_ROW, .members = members, .member_count = width},
                                    .sorter = meta_sorter_new(cache, compare_items, NULL),
                                    .steps = g_new0(guint8, step_count),
                                    .matching_keys = g_malloc0(BLOOM_BITS / 8),
                                    .values = {g_new(MetaValue, width + 1), g_new(MetaValue, width + 1)},
                                    .key = g_string_new(NULL),
                                    .item = g_string_new(NULL)},
                     sizeof(MetaChanges));
}

void meta_changes_free(MetaChanges *changes)
{
    g_free((gpointer)changes->row_type.members);
    g_ptr_array_unref(changes->fields);
    meta_sorter_free(changes->sorter);
    g_free(changes->steps);
    g_free(changes->matching_keys);
    g_free(changes->values[BEFORE]);
    g_free(changes->values[AFTER]);
    g_string_free(changes->key, TRUE);
    g_string_free(changes->item, TRUE);
    g_free(changes);
}

const GPtrArray *meta_changes_fields(const MetaChanges *changes)
{
    return changes->fields;
}

gboolean meta_changes_go_by_row_id(const MetaChanges *changes)
{
    return changes->fields->len > changes->row_type.member_count;
}

void meta_changes_keep(MetaChanges *changes, const MetaValue *values, MetaRowVersion *version)
{
    guint width = changes->row_type.member_count;
    version->exists = values != NULL;
    version->matches = values != NULL && meta_row_filter_matches(changes->filter, values);
    if (values == NULL)
        return;
    version->row_id = meta_changes_go_by_row_id(changes) ? values[width] : (MetaValue){.is_null = TRUE};
    g_string_truncate(version->packed, 0);
    for (guint i = 0; i < width; i++)
        meta_nested_append(version->packed, &changes->row_type.members[i].type, &values[i]);
}

gboolean meta_changes_keep_record(MetaChanges *changes, MetaRecord record, MetaRowVersion *version,
                                  GError **error)
{
    if (!meta_record_check_casts(record, error))
        return FALSE;
    for (guint i = 0; i < changes->fields->len; i++)
        changes->values[AFTER][i] = *meta_record_value(record, i);
    meta_changes_keep(changes, changes->values[AFTER], version);
    return TRUE;
}

static const MetaValue *unpack(MetaChanges *changes, MetaSlice packed, Side side)
{
    MetaNestedIter iter = {.type = &changes->row_type, .rest = packed};
    for (MetaValue *value = changes->values[side]; meta_nested_next(&iter, value);)
        value++;
    return changes->values[side];
}

static GString *append_sortable_row(MetaChanges *changes, GString *out, MetaSlice packed)
{
    MetaNestedIter iter = {.type = &changes->row_type, .rest = packed};
    for (MetaValue value; meta_nested_next(&iter, &value);)
        meta_sortable_append(out, &iter.member->type, &value);
    return out;
}

/* A compaction can reorder the entries of a map. */
static gboolean have_same_values(MetaChanges *changes, MetaSlice before, MetaSlice after)
{
    return meta_slice_equal(before, after) ||
           (before.size == after.size &&
            g_string_equal(append_sortable_row(changes, g_string_truncate(changes->key, 0), before),
                           append_sortable_row(changes, g_string_truncate(changes->item, 0), after)));
}

static MetaSlice make_key(MetaChanges *changes, guint step, const MetaRowVersion *version)
{
    GString *key = g_string_truncate(changes->key, 0);
    const GPtrArray *primary_keys = changes->schema->primary_keys;
    MetaSlice packed = meta_slice_of_text(version->packed);
    meta_out_append(key, &(guint32){GUINT32_TO_BE(step)}, sizeof(guint32));
    if (primary_keys->len > 0) {
        const MetaValue *values = unpack(changes, packed, BEFORE);
        for (guint i = 0; i < primary_keys->len; i++) {
            const MetaField *field = primary_keys->pdata[i];
            meta_sortable_append(key, &field->type, &values[field->position]);
        }
        return meta_slice_of_text(key);
    }
    meta_sortable_append(key, &meta_row_id_field.type, &version->row_id);
    if (version->row_id.is_null)
        append_sortable_row(changes, key, packed);
    return meta_slice_of_text(key);
}

static void note_match(MetaChanges *changes, guint step, MetaSlice key)
{
    MetaHash hash = meta_hash(key);
    changes->matching_keys[hash.low % BLOOM_BITS / 8] |= 1U << hash.low % 8;
    changes->matching_keys[hash.high % BLOOM_BITS / 8] |= 1U << hash.high % 8;
    changes->steps[step] |= STEP_HAS_MATCH;
}

static gboolean may_have_match(const MetaChanges *changes, MetaSlice key)
{
    MetaHash hash = meta_hash(key);
    return changes->matching_keys[hash.low % BLOOM_BITS / 8] >> hash.low % 8 &
           changes->matching_keys[hash.high % BLOOM_BITS / 8] >> hash.high % 8 & 1;
}

void meta_changes_expect_halves(MetaChanges *changes, guint step)
{
    changes->steps[step] |= STEP_HAS_HALVES;
}

void meta_changes_announce(MetaChanges *changes, guint step, const MetaRowVersion *version)
{
    if (version->matches)
        note_match(changes, step, make_key(changes, step, version));
}

void meta_changes_close_matches(MetaChanges *changes)
{
    changes->matches_are_closed = TRUE;
}

gboolean meta_changes_lack_halves(const MetaChanges *changes, guint step)
{
    return changes->steps[step] == (STEP_HAS_HALVES | STEP_HAS_MATCH);
}

static gboolean add_item(MetaChanges *changes, MetaSlice key, const MetaRowVersion *version, Side side,
                         GError **error)
{
    if (key.size + version->packed->len > G_MAXINT32)
        return meta_fail(error, ENOTSUP, "a row of over 2 GB cannot be compared");
    GString *item = g_string_truncate(changes->item, 0);
    meta_out_append(item, &(guint32){GUINT32_TO_LE(key.size)}, sizeof(guint32));
    meta_out_append(item, key.data, key.size);
    g_string_append_c(item, (side == AFTER ? ITEM_IS_AFTER : 0) | (version->matches ? ITEM_MATCHES : 0));
    meta_out_append(item, version->packed->str, version->packed->len);
    return meta_sorter_add(changes->sorter, meta_slice_of_text(item), error);
}

static gboolean add_half(MetaChanges *changes, guint step, const MetaRowVersion *version, Side side,
                         GError **error)
{
    gboolean has_halves = changes->steps[step] & STEP_HAS_HALVES;
    if (!version->matches && !has_halves)
        return TRUE;
    MetaSlice key = make_key(changes, step, version);
    if (version->matches && has_halves)
        note_match(changes, step, key);
    return (!version->matches && changes->matches_are_closed && !may_have_match(changes, key)) ||
           add_item(changes, key, version, side, error);
}

gboolean meta_changes_add(MetaChanges *changes, guint step, const MetaRowVersion *before,
                          const MetaRowVersion *after, GError **error)
{
    gboolean existed = before != NULL && before->exists;
    gboolean exists = after != NULL && after->exists;
    if (existed != exists)
        return add_half(changes, step, exists ? after : before, exists ? AFTER : BEFORE, error);
    if (!exists || !(before->matches || after->matches) ||
        have_same_values(changes, meta_slice_of_text(before->packed), meta_slice_of_text(after->packed)))
        return TRUE;
    MetaSlice key = make_key(changes, step, after);
    return add_item(changes, key, before, BEFORE, error) && add_item(changes, key, after, AFTER, error);
}

/* Equal items, of which a table without keys can have any number. */
typedef struct {
    gsize start; /* of their packed row in the group's `bytes` */
    gsize size;
    guint8 flags;
    gint64 count;
} Copies;

/* The items of one key. */
typedef struct {
    MetaChanges *changes;
    MetaStepChangeFunc visit;
    gpointer user;

    GString *key;
    GString *bytes;
    GArray *sides[AFTER + 1]; /* Copies */
} Group;

static void group_clear(Group *group)
{
    g_string_free(group->key, TRUE);
    g_string_free(group->bytes, TRUE);
    g_array_unref(group->sides[BEFORE]);
    g_array_unref(group->sides[AFTER]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Group, group_clear)

static MetaSlice packed_row(const Group *group, const Copies *copies)
{
    return (MetaSlice){(const guint8 *)group->bytes->str + copies->start, copies->size};
}

static void group_add(Group *group, MetaSlice value)
{
    guint8 flags = value.data[0];
    MetaSlice packed = {value.data + 1, value.size - 1};
    GArray *side = group->sides[flags & ITEM_IS_AFTER ? AFTER : BEFORE];
    if (side->len == 0 ||
        !meta_slice_equal(packed_row(group, &g_array_index(side, Copies, side->len - 1)), packed)) {
        g_array_append_vals(side, &(Copies){group->bytes->len, packed.size, flags, 0}, 1);
        meta_out_append(group->bytes, packed.data, packed.size);
    }
    g_array_index(side, Copies, side->len - 1).count++;
}

static void cancel_unchanged(Group *group)
{
    MetaChanges *changes = group->changes;
    for (guint i = 0; i < group->sides[BEFORE]->len; i++) {
        for (guint j = 0; j < group->sides[AFTER]->len; j++) {
            Copies *before = &g_array_index(group->sides[BEFORE], Copies, i);
            Copies *after = &g_array_index(group->sides[AFTER], Copies, j);
            gint64 count = MIN(before->count, after->count);
            if (count > 0 && have_same_values(changes, packed_row(group, before), packed_row(group, after))) {
                before->count -= count;
                after->count -= count;
            }
        }
    }
}

/* Takes one row of a side; NULL if it has none left. */
static const MetaValue *take_row(Group *group, Side side, gboolean *matches)
{
    for (GArray *rest = group->sides[side]; rest->len > 0; g_array_set_size(rest, rest->len - 1)) {
        Copies *copies = &g_array_index(rest, Copies, rest->len - 1);
        if (copies->count-- > 0) {
            *matches |= (copies->flags & ITEM_MATCHES) != 0;
            return unpack(group->changes, packed_row(group, copies), side);
        }
    }
    return NULL;
}

/* Leaves the group empty. */
static gboolean visit_group(Group *group, GError **error)
{
    cancel_unchanged(group);
    for (;;) {
        gboolean matches = FALSE;
        const MetaValue *before = take_row(group, BEFORE, &matches);
        const MetaValue *after = take_row(group, AFTER, &matches);
        if (before == NULL && after == NULL)
            break;
        if (matches &&
            !group->visit(group->user, meta_load_be32((const guint8 *)group->key->str), before, after, error))
            return FALSE;
    }
    g_string_truncate(group->bytes, 0);
    return TRUE;
}

static gboolean take_item(gpointer user, MetaSlice item, GError **error)
{
    Group *group = user;
    MetaSlice key = key_of(item);
    if (!meta_slice_equal(key, meta_slice_of_text(group->key))) {
        if (!visit_group(group, error))
            return FALSE;
        meta_out_append(g_string_truncate(group->key, 0), key.data, key.size);
    }
    group_add(group, value_of(item));
    return TRUE;
}

gboolean meta_changes_visit(MetaChanges *changes, MetaStepChangeFunc visit, gpointer user, GError **error)
{
    g_auto(Group) group = {
        changes,
        visit,
        user,
        g_string_new(NULL),
        g_string_new(NULL),
        {g_array_new(FALSE, FALSE, sizeof(Copies)), g_array_new(FALSE, FALSE, sizeof(Copies))}};
    return meta_sorter_finish(changes->sorter, take_item, &group, error) && visit_group(&group, error);
}
