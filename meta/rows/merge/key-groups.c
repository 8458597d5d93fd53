#include "meta/rows/merge/key-groups.h"

#include "meta/rows/merge/sections.h"

/* Files whose keys follow each other. */
typedef struct {
    guint number;
    guint next_source;
    MetaFileCursor *cursor;
    MetaRecord record;
} Run;

struct MetaKeyGroups {
    MetaRead read;
    const MetaUnit *unit;
    GArray *ordering; /* guint: the columns of the keys, then those of the sequence fields */
    guint *run_of_source;
    Run *runs;
    guint run_count;
    Run **heap; /* of the runs that have a record, by key and then by age */
    guint heap_size;
    Run **taken; /* those whose records are in the group */
    guint taken_count;
    MetaRecord *records;
};

static GPtrArray *ordering_fields(const MetaReadPlan *plan)
{
    GPtrArray *fields = g_ptr_array_new();
    g_ptr_array_extend(fields, plan->schema->trimmed_keys, NULL, NULL);
    g_ptr_array_extend(fields, plan->rules.sequence_fields, NULL, NULL);
    return fields;
}

void meta_key_groups_add_fields(const MetaReadPlan *plan, GPtrArray *fields)
{
    g_autoptr(GPtrArray) needed = ordering_fields(plan);
    for (guint i = 0; i < needed->len; i++)
        if (!g_ptr_array_find(fields, needed->pdata[i], NULL))
            g_ptr_array_add(fields, needed->pdata[i]);
}

static int compare_columns(const MetaKeyGroups *groups, MetaRecord a, MetaRecord b, guint first, guint end)
{
    const MetaReadPlan *plan = groups->read.plan;
    int order = 0;
    for (guint i = first; order == 0 && i < end; i++) {
        guint column = g_array_index(groups->ordering, guint, i);
        const MetaValue *left = meta_record_value(a, column);
        const MetaValue *right = meta_record_value(b, column);
        order = meta_value_compare(&groups->read.fields[column]->type, left, right);
        /* Nulls come first in either direction. */
        if (i >= plan->schema->trimmed_keys->len && plan->rules.sequence_descends && !left->is_null &&
            !right->is_null)
            order = -order;
    }
    return order;
}

static gboolean comes_first(const MetaKeyGroups *groups, MetaRecord a, MetaRecord b)
{
    int order = compare_columns(groups, a, b, 0, groups->ordering->len);
    if (order == 0)
        order = META_ORDER(a.batch->sequences[a.at], b.batch->sequences[b.at]);
    if (order == 0)
        order = meta_kind_retracts(meta_record_kind(b)) - meta_kind_retracts(meta_record_kind(a));
    /* Java leaves a full tie to chance. Here the later file wins. */
    if (order == 0)
        order = META_ORDER(a.batch->source->file->order, b.batch->source->file->order);
    return order < 0;
}

static void push(MetaKeyGroups *groups, Run *run)
{
    guint at = groups->heap_size++;
    for (; at > 0 && comes_first(groups, run->record, groups->heap[(at - 1) / 2]->record); at = (at - 1) / 2)
        groups->heap[at] = groups->heap[(at - 1) / 2];
    groups->heap[at] = run;
}

static Run *pop(MetaKeyGroups *groups)
{
    Run **heap = groups->heap;
    Run *least = heap[0];
    Run *last = heap[--groups->heap_size];
    guint at = 0;
    for (guint child = 1; child < groups->heap_size; at = child, child = 2 * child + 1) {
        child += child + 1 < groups->heap_size &&
                 comes_first(groups, heap[child + 1]->record, heap[child]->record);
        if (!comes_first(groups, heap[child]->record, last->record))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return least;
}

/* Moves to the run's next record and puts it into the heap, unless it has ended. */
static gboolean advance(MetaKeyGroups *groups, Run *run, GError **error)
{
    const MetaUnit *unit = groups->unit;
    run->record.at++;
    while (run->cursor == NULL || run->record.at >= run->record.batch->count) {
        if (run->cursor == NULL) {
            while (run->next_source < unit->source_count &&
                   groups->run_of_source[run->next_source] != run->number)
                run->next_source++;
            if (run->next_source == unit->source_count)
                return TRUE;
            run->cursor = meta_file_cursor_open(&groups->read, &unit->sources[run->next_source++],
                                                META_CURSOR_SYSTEM_COLUMNS, error);
        }
        run->record = (MetaRecord){run->cursor != NULL ? meta_file_cursor_next(run->cursor, error) : NULL, 0};
        if (run->record.batch == NULL)
            return FALSE;
        if (run->record.batch->count == 0)
            g_clear_pointer(&run->cursor, meta_file_cursor_free);
    }
    push(groups, run);
    return TRUE;
}

MetaKeyGroups *meta_key_groups_open(const MetaRead *read, const MetaUnit *unit, GError **error)
{
    g_autoptr(MetaKeyGroups) groups = g_new0(MetaKeyGroups, 1);
    groups->read = *read;
    groups->unit = unit;
    groups->ordering = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autoptr(GPtrArray) fields = ordering_fields(read->plan);
    for (guint i = 0; i < fields->len; i++) {
        guint column = 0;
        while (read->fields[column] != fields->pdata[i])
            column++;
        g_array_append_val(groups->ordering, column);
    }
    groups->run_of_source = g_new(guint, unit->source_count);
    groups->run_count = meta_section_runs(unit->sources, unit->source_count, groups->run_of_source);
    groups->runs = g_new0(Run, groups->run_count);
    groups->heap = g_new(Run *, groups->run_count);
    groups->taken = g_new(Run *, groups->run_count);
    groups->records = g_new(MetaRecord, groups->run_count);
    for (guint i = 0; i < groups->run_count; i++) {
        groups->runs[i].number = i;
        if (!advance(groups, &groups->runs[i], error))
            return NULL;
    }
    return g_steal_pointer(&groups);
}

void meta_key_groups_free(MetaKeyGroups *groups)
{
    for (guint i = 0; i < groups->run_count; i++)
        g_clear_pointer(&groups->runs[i].cursor, meta_file_cursor_free);
    g_array_unref(groups->ordering);
    g_free(groups->run_of_source);
    g_free(groups->runs);
    g_free(groups->heap);
    g_free(groups->taken);
    g_free(groups->records);
    g_free(groups);
}

/* Of a key's records at depths over 0, only the least deep counts. */
static guint gather_visible(MetaKeyGroups *groups)
{
    gint32 least = G_MAXINT32;
    for (guint i = 0; i < groups->taken_count; i++) {
        gint32 depth = groups->taken[i]->record.batch->source->depth;
        least = depth > 0 ? MIN(least, depth) : least;
    }
    guint count = 0;
    for (guint i = 0; i < groups->taken_count; i++)
        if (groups->taken[i]->record.batch->source->depth <= least)
            groups->records[count++] = groups->taken[i]->record;
    return count;
}

gboolean meta_key_groups_next(MetaKeyGroups *groups, MetaKeyGroup *group, GError **error)
{
    for (; groups->taken_count > 0; groups->taken_count--)
        if (!advance(groups, groups->taken[groups->taken_count - 1], error))
            return FALSE;
    guint key_count = groups->read.plan->schema->trimmed_keys->len;
    while (groups->heap_size > 0 &&
           (groups->taken_count == 0 ||
            compare_columns(groups, groups->taken[0]->record, groups->heap[0]->record, 0, key_count) == 0)) {
        Run *run = pop(groups);
        groups->taken[groups->taken_count++] = run;
    }
    *group = (MetaKeyGroup){groups->records, gather_visible(groups)};
    return TRUE;
}
