/*
 * A binary heap of runs, by the key of each one's next record. The runs that have the least key are connected
 * to the root, so they are found without being taken out, and each sinks once when it moves on.
 */
#include "meta/rows/merge/key-groups.h"

#include "meta/rows/condition-part.h"
#include "meta/rows/merge/run.h"

/* For functions that are compiled once for integer keys, whose prefix is all of them, and once for others. */
#define SPECIALIZED static inline __attribute__((always_inline))

typedef struct {
    gint64 prefix;
    MetaRun *run;
} Head;

struct MetaKeyGroups {
    GPtrArray *fields;
    MetaCondition *key_condition;
    MetaRecordOrder order;
    MetaRuns runs;
    gboolean applies_depths;

    Head *heap;
    guint heap_size;
    guint *taken; /* the places in the heap of the group's runs, ascending */
    guint taken_count;
    MetaRecord *records;
    guint record_room;
};

SPECIALIZED gboolean precedes(const MetaKeyGroups *groups, gboolean by_prefix, Head a, Head b)
{
    if (by_prefix || a.prefix != b.prefix)
        return a.prefix < b.prefix;
    return meta_record_order_compare_keys(&groups->order, a.run->record, b.run->record) < 0;
}

SPECIALIZED void sink(MetaKeyGroups *groups, gboolean by_prefix, gsize at, Head head)
{
    Head *heap = groups->heap;
    gsize size = groups->heap_size;
    for (gsize child = 2 * at + 1; child < size; at = child, child = 2 * child + 1) {
        if (child + 1 < size)
            child += precedes(groups, by_prefix, heap[child + 1], heap[child]);
        if (!precedes(groups, by_prefix, heap[child], head))
            break;
        heap[at] = heap[child];
    }
    heap[at] = head;
}

/* From the bottom up, so that there is a heap below each run that sinks. */
SPECIALIZED gboolean move_on(MetaKeyGroups *groups, gboolean by_prefix, GError **error)
{
    for (guint i = groups->taken_count; i-- > 0;) {
        guint at = groups->taken[i];
        MetaRun *run = groups->heap[at].run;
        if (G_UNLIKELY(++run->record.at >= run->count) && !meta_runs_load(&groups->runs, run, error))
            return FALSE;
        sink(groups, by_prefix, at,
             G_LIKELY(run->count > 0) ? (Head){run->prefixes[run->record.at], run}
                                      : groups->heap[--groups->heap_size]);
    }
    return TRUE;
}

SPECIALIZED guint take_least(MetaKeyGroups *groups, gboolean by_prefix)
{
    const Head *heap = groups->heap;
    guint *restrict taken = groups->taken;
    guint size = groups->heap_size;
    guint count = size > 0;
    taken[0] = 0;
    for (guint i = 0; i < count; i++) {
        groups->records[i] = heap[taken[i]].run->record;
        for (guint child = 2 * taken[i] + 1, end = child + 2; child < end; child++) {
            /* A branch here could not be predicted. What lies past the heap's end is never taken. */
            taken[count] = child;
            count += by_prefix ? (child < size) & (heap[child].prefix == heap[0].prefix)
                               : child < size && !precedes(groups, FALSE, heap[0], heap[child]);
        }
    }
    return groups->taken_count = count;
}

/* Adds the key's further records from the runs that repeat keys. Returns how many the group has then. */
static guint take_repeats(MetaKeyGroups *groups)
{
    guint count = groups->taken_count;
    for (guint i = 0; i < groups->taken_count; i++) {
        MetaRun *run = groups->heap[groups->taken[i]].run;
        for (; run->repeats_keys && run->record.at + 1 < run->count; run->record.at++) {
            MetaRecord next = {run->record.batch, run->record.at + 1};
            if (meta_record_order_compare_keys(&groups->order, run->record, next) != 0)
                break;
            if (count == groups->record_room)
                groups->records = g_renew(MetaRecord, groups->records, groups->record_room *= 2);
            groups->records[count++] = next;
        }
    }
    return count;
}

MetaKeyGroup meta_key_group_of_visible(const MetaRecord *records, guint count, MetaRecord *visible)
{
    gint32 least = G_MAXINT32;
    for (const MetaRecord *record = records; record < records + count; record++)
        if (record->batch->source->depth > 0 && !record->batch->deleted[record->at])
            least = MIN(least, record->batch->source->depth);
    MetaKeyGroup group = {visible, 0, FALSE};
    for (const MetaRecord *record = records; record < records + count; record++) {
        if (record->batch->deleted[record->at])
            continue;
        if (record->batch->source->depth > least)
            group.hides_records = TRUE;
        else
            visible[group.count++] = *record;
    }
    return group;
}

SPECIALIZED gboolean next_group(MetaKeyGroups *groups, gboolean by_prefix, MetaKeyGroup *group,
                                GError **error)
{
    if (!move_on(groups, by_prefix, error))
        return FALSE;
    guint count = take_least(groups, by_prefix);
    if (groups->order.has_postponed)
        count = take_repeats(groups);
    *group = (MetaKeyGroup){groups->records, count, FALSE};
    if (group->count < 2)
        return TRUE;
    meta_record_order_sort(&groups->order, groups->records, group->count);
    if (groups->applies_depths)
        *group = meta_key_group_of_visible(groups->records, group->count, groups->records);
    return TRUE;
}

gboolean meta_key_groups_next(MetaKeyGroups *groups, MetaKeyGroup *group, GError **error)
{
    return groups->order.key_count == 0 ? next_group(groups, TRUE, group, error)
                                        : next_group(groups, FALSE, group, error);
}

gsize meta_key_groups_pass_lone_records(MetaKeyGroups *groups)
{
    const Head *heap = groups->heap;
    MetaRun *run = heap[0].run;
    gint64 rival = groups->heap_size > 1 ? heap[1].prefix : G_MAXINT64;
    if (groups->heap_size > 2)
        rival = MIN(rival, heap[2].prefix);
    const gint64 *kinds = run->record.batch->kinds;
    gsize first = run->record.at + 1;
    gsize end = first;
    while (!run->repeats_keys && end < run->count && run->prefixes[end] < rival &&
           !meta_kind_retracts(kinds[end]))
        end++;
    run->record.at = end - 1;
    return end - first;
}

/* A key's records all have the same values in these. A condition on others could drop the one that wins. */
static MetaCondition *condition_on_keys(const MetaRead *read)
{
    g_autoptr(GPtrArray) fields = g_ptr_array_new();
    g_ptr_array_extend(fields, read->plan->schema->trimmed_keys, NULL, NULL);
    g_ptr_array_extend(fields, read->plan->schema->partition_keys, NULL, NULL);
    return meta_condition_part(read->condition, fields);
}

MetaKeyGroups *meta_key_groups_open(const MetaRead *read, const MetaUnit *unit, MetaCursorFlags flags,
                                    GError **error)
{
    g_autoptr(MetaKeyGroups) groups = g_new(MetaKeyGroups, 1);
    *groups =
        (MetaKeyGroups){.fields = meta_read_copy_fields(read),
                        .key_condition = condition_on_keys(read),
                        .applies_depths = !(flags & META_CURSOR_MARK_DELETED) && meta_unit_has_depths(unit)};
    if (groups->key_condition != NULL)
        meta_condition_add_fields(groups->key_condition, groups->fields);
    meta_record_order_init(&groups->order, read->plan, unit, groups->fields);
    groups->runs = (MetaRuns){.read = meta_read_of(read->plan, groups->fields, groups->key_condition),
                              .flags = flags | META_CURSOR_SYSTEM_COLUMNS |
                                       (groups->order.key_count == 0 ? META_CURSOR_INTEGER_KEYS : 0),
                              .order = &groups->order};
    if (!meta_runs_open(&groups->runs, unit, error))
        return NULL;

    /* As if all runs were in a group, so that the first move loads them and makes the heap. */
    guint count = groups->heap_size = groups->taken_count = groups->runs.runs->len;
    groups->heap = g_new0(Head, 2 * count + 1);
    groups->taken = g_new(guint, count + 1);
    groups->records = g_new(MetaRecord, count);
    groups->record_room = count;
    for (guint i = 0; i < count; i++) {
        groups->heap[i].run = &g_array_index(groups->runs.runs, MetaRun, i);
        groups->taken[i] = i;
    }
    return g_steal_pointer(&groups);
}

void meta_key_groups_free(MetaKeyGroups *groups)
{
    meta_runs_clear(&groups->runs);
    meta_record_order_clear(&groups->order);
    g_clear_pointer(&groups->key_condition, meta_condition_free);
    g_ptr_array_unref(groups->fields);
    g_free(groups->heap);
    g_free(groups->taken);
    g_free(groups->records);
    g_free(groups);
}
