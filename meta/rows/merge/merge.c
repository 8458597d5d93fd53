#include "meta/rows/merge/merge.h"

#include "meta/rows/merge/run.h"
#include "meta/rows/merge/sections.h"

/*
 * Every record starts out selected, and is dropped when it meets one that beats it. So runs need not all be
 * open at once: they are taken in teams of this many, and every two teams meet.
 */
#define TEAM_SIZE 24
/* In all threads together: an open run holds up to a few megabytes. */
#define MAX_OPEN_RUNS (4 * TEAM_SIZE)

typedef struct {
    guint64 prefix; /* of the run's current record */
    MetaRun *run;
} Head;

typedef struct {
    MetaRunShape shape;
    const MetaReadRules *rules;
    MetaSelection *rows;
    MetaSelection *suppliers;
    guint supplied_count;
    gboolean has_depths; /* several over 0, so that a record can hide another */

    /* The runs that have records left, by descending key: a run that moves on mostly moves a few places. */
    Head *heads;
    guint head_count;
} Merge;

static int compare_fields(const Merge *merge, const MetaRun *a, const MetaRun *b, guint first, guint end)
{
    int order = 0;
    for (guint i = first; order == 0 && i < end; i++) {
        const MetaValue *left = &a->values[i][a->at];
        const MetaValue *right = &b->values[i][b->at];
        order = meta_value_compare(&merge->shape.fields[i]->type, left, right);
        /* Nulls come first in either direction. */
        if (i >= merge->shape.key_count && merge->rules->sequence_descends && !left->is_null &&
            !right->is_null)
            order = -order;
    }
    return order;
}

static inline int compare_keys(const Merge *merge, Head a, Head b)
{
    if (a.prefix != b.prefix)
        return a.prefix < b.prefix ? -1 : 1;
    return merge->shape.prefix_is_key ? 0 : compare_fields(merge, a.run, b.run, 0, merge->shape.key_count);
}

/* For the current records of two runs, which have the same key. */
static inline gboolean is_older(const Merge *merge, const MetaRun *a, const MetaRun *b)
{
    const MetaRunShape *shape = &merge->shape;
    int order = shape->ordering_count > shape->key_count
                    ? compare_fields(merge, a, b, shape->key_count, shape->ordering_count)
                    : 0;
    if (order == 0)
        order = META_ORDER(a->sequences[a->at], b->sequences[b->at]);
    if (order == 0)
        order = meta_kind_retracts(b->kinds[b->at]) - meta_kind_retracts(a->kinds[a->at]);
    /* Java leaves a full tie to chance. Teams must agree on it, so the later file wins. */
    if (order == 0)
        order = META_ORDER(shape->unit->sources[a->source].file->order,
                           shape->unit->sources[b->source].file->order);
    return order < 0;
}

static inline void drop_row(Merge *merge, const MetaRun *run)
{
    meta_selection_drop(&merge->rows[run->source], run->rows[run->at]);
}

static inline gint64 kind_of(Head head)
{
    return head.run->kinds[head.run->at];
}

static void drop_value(Merge *merge, const MetaRun *run, guint field)
{
    meta_selection_drop(&merge->suppliers[run->source * merge->supplied_count + field], run->rows[run->at]);
}

static gboolean refuse_retract(const Merge *merge, Head head, GError **error)
{
    meta_fail(error, EINVAL,
              "it retracts a row, which Java refuses under merge-engine=%s without ignore-delete",
              merge->rules->engine == META_FIRST_ROW ? "first-row" : "partial-update");
    return meta_blame(error, head.run->reader->path);
}

/* Deduplicate and first-row. A retract is dropped already, but may still beat the others. */
static inline gboolean keep_one(Merge *merge, const Head *records, guint count, GError **error)
{
    gboolean wants_first = merge->rules->engine == META_FIRST_ROW;
    const MetaRun *winner = NULL;
    for (guint i = 0; i < count; i++) {
        const MetaRun *run = records[i].run;
        if (G_UNLIKELY(run->has_retracts) && meta_kind_retracts(kind_of(records[i]))) {
            if (merge->rules->ignores_retracts)
                continue;
            if (wants_first)
                return refuse_retract(merge, records[i], error);
        }
        if (winner == NULL) {
            winner = run;
            continue;
        }
        gboolean wins = is_older(merge, run, winner) == wants_first;
        drop_row(merge, wins ? winner : run);
        winner = wins ? run : winner;
    }
    return TRUE;
}

/* Sorts the records of a key, oldest first. */
static void sort_by_age(const Merge *merge, Head *records, guint count)
{
    for (guint i = 1; i < count; i++) {
        Head record = records[i];
        guint at = i;
        for (; at > 0 && is_older(merge, record.run, records[at - 1].run); at--)
            records[at] = records[at - 1];
        records[at] = record;
    }
}

/* Java seeds the row from its first record, or from the last delete that removed it, even if that retracts.
 */
static gboolean update_partially(Merge *merge, Head *records, guint count, GError **error)
{
    const MetaReadRules *rules = merge->rules;
    sort_by_age(merge, records, count);
    guint seed = 0;
    gboolean is_removed = FALSE;
    const Head *last_add = NULL;
    for (guint i = 0; i < count; i++) {
        if (!meta_kind_retracts(kind_of(records[i]))) {
            if (last_add != NULL)
                drop_row(merge, last_add->run);
            last_add = &records[i];
            is_removed = FALSE;
        } else if (count > 1 && !rules->ignores_retracts && !rules->removes_on_delete) {
            return refuse_retract(merge, records[i], error);
        } else if (rules->removes_on_delete && kind_of(records[i]) == META_RECORD_DELETE) {
            seed = i;
            is_removed = TRUE;
        }
    }
    if (is_removed && last_add != NULL)
        drop_row(merge, last_add->run);

    for (guint field = 0; field < merge->supplied_count; field++) {
        gboolean is_settled = is_removed || last_add == NULL;
        for (guint i = count; i-- > 0;) {
            const MetaRun *run = records[i].run;
            if (is_settled || i < seed || (i > seed && meta_kind_retracts(kind_of(records[i]))))
                drop_value(merge, run, field);
            else
                is_settled = !run->values[merge->shape.ordering_count + field][run->at].is_null;
        }
    }
    return TRUE;
}

static inline gint32 depth_of(const Merge *merge, Head head)
{
    return merge->shape.unit->sources[head.run->source].depth;
}

/* Drops the records of a key that a less deep one hides, and moves them last. Returns how many others there
 * are. */
static guint drop_hidden(Merge *merge, Head *records, guint count)
{
    gint32 least = G_MAXINT32;
    for (guint i = 0; i < count; i++)
        if (depth_of(merge, records[i]) > 0)
            least = MIN(least, depth_of(merge, records[i]));
    for (guint i = count; i-- > 0;) {
        Head record = records[i];
        if (depth_of(merge, record) <= least)
            continue;
        drop_row(merge, record.run);
        for (guint field = 0; field < merge->supplied_count; field++)
            drop_value(merge, record.run, field);
        records[i] = records[--count];
        records[count] = record;
    }
    return count;
}

static gboolean load(Merge *merge, MetaRun *run, GError **error)
{
    if (!meta_run_load(run, error))
        return FALSE;
    for (gsize i = 0; run->has_retracts && i < run->count; i++)
        if (meta_kind_retracts(run->kinds[i]))
            meta_selection_drop(&merge->rows[run->source], run->rows[i]);
    return TRUE;
}

/* Puts a run among the heads, unless it has ended. */
static inline gboolean enqueue(Merge *merge, MetaRun *run, GError **error)
{
    if (G_UNLIKELY(run->at == run->count)) {
        if (!load(merge, run, error))
            return FALSE;
        if (run->count == 0)
            return TRUE;
    }
    Head head = {run->prefixes[run->at], run};
    guint at = merge->head_count++;
    for (; at > 0 && compare_keys(merge, head, merge->heads[at - 1]) > 0; at--)
        merge->heads[at] = merge->heads[at - 1];
    merge->heads[at] = head;
    return TRUE;
}

/* Moves past the run's record, and past those after it that no other run can have: they stay selected. */
static inline void pass_unrivalled(const Merge *merge, MetaRun *run)
{
    gsize at = run->at + 1;
    if (merge->head_count == 0) {
        at = run->count;
    } else {
        guint64 rival = merge->heads[merge->head_count - 1].prefix;
        while (at < run->count && run->prefixes[at] < rival)
            at++;
    }
    run->at = at;
}

static gboolean merge_heads(Merge *merge, GError **error)
{
    gboolean is_partial = merge->rules->engine == META_PARTIAL_UPDATE;
    while (merge->head_count > 0) {
        guint end = merge->head_count--;
        Head least = merge->heads[merge->head_count];
        while (merge->head_count > 0 && compare_keys(merge, merge->heads[merge->head_count - 1], least) == 0)
            merge->head_count--;
        Head *records = &merge->heads[merge->head_count];
        guint count = end - merge->head_count;

        /* Under partial-update a lone retract must give up its values too. */
        if (count == 1 && !(is_partial && least.run->has_retracts)) {
            pass_unrivalled(merge, least.run);
            if (!enqueue(merge, least.run, error))
                return FALSE;
            continue;
        }
        guint seen = merge->has_depths ? drop_hidden(merge, records, count) : count;
        if (!(is_partial ? update_partially(merge, records, seen, error)
                         : keep_one(merge, records, seen, error)))
            return FALSE;
        for (guint i = 0; i < count; i++) {
            MetaRun *run = records[i].run;
            run->at++;
            if (!enqueue(merge, run, error))
                return FALSE;
        }
    }
    return TRUE;
}

static gboolean merge_teams(Merge *merge, guint run_count, guint team_size, guint one, guint other,
                            GError **error)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)meta_run_free);
    for (guint number = 0; number < run_count; number++) {
        if (number / team_size != one && number / team_size != other)
            continue;
        g_ptr_array_add(runs, meta_run_new(&merge->shape, number));
        if (!enqueue(merge, runs->pdata[runs->len - 1], error))
            return FALSE;
    }
    return merge_heads(merge, error);
}

static gboolean has_depths(const MetaUnit *unit)
{
    gint32 least = G_MAXINT32;
    gint32 greatest = 0;
    for (const MetaSource *source = unit->sources; source < unit->sources + unit->source_count; source++) {
        least = source->depth > 0 ? MIN(least, source->depth) : least;
        greatest = MAX(greatest, source->depth);
    }
    return least < greatest;
}

/*
 * What a retract does under partial-update, and whether a record is hidden, depends on all the records of its
 * key, not on any two.
 */
static gboolean needs_one_pass(const Merge *merge)
{
    gboolean may_retract = FALSE;
    for (guint i = 0; i < merge->shape.unit->source_count; i++) {
        const MetaDataFile *file = merge->shape.unit->sources[i].file;
        may_retract |= file->has_retracts || file->retracts_unknown;
    }
    return merge->has_depths || (may_retract && merge->rules->engine == META_PARTIAL_UPDATE);
}

static gboolean merge_in_passes(Merge *merge, guint run_count, guint open_count, GError **error)
{
    if (open_count == run_count)
        return merge_teams(merge, run_count, run_count, 0, 0, error);
    for (guint one = 1; one * TEAM_SIZE < run_count; one++)
        for (guint other = 0; other < one; other++)
            if (!merge_teams(merge, run_count, TEAM_SIZE, one, other, error))
                return FALSE;
    return TRUE;
}

/* Waits for room if `change` is positive. A merge that is over the limit by itself runs alone. */
static void count_open_runs(int change)
{
    static GMutex lock;
    static GCond changed;
    static int open_runs;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    /* NOLINTNEXTLINE(bugprone-infinite-loop): other threads change open_runs during the wait */
    while (change > 0 && open_runs > 0 && open_runs + change > MAX_OPEN_RUNS)
        g_cond_wait(&changed, &lock);
    open_runs += change;
    g_cond_broadcast(&changed);
}

static gboolean merge_runs(Merge *merge, guint run_count, GError **error)
{
    guint open_count = needs_one_pass(merge) ? run_count : MIN(run_count, 2 * TEAM_SIZE);
    g_autofree Head *heads = g_new(Head, open_count);
    merge->heads = heads;
    count_open_runs((int)open_count);
    gboolean done = merge_in_passes(merge, run_count, open_count, error);
    count_open_runs(-(int)open_count);
    return done;
}

static gboolean select_all(Merge *merge, MetaSelection *undeleted, GError **error)
{
    const MetaUnit *unit = merge->shape.unit;
    for (guint i = 0; i < unit->source_count; i++) {
        if (!meta_selection_load(&undeleted[i], merge->shape.plan->table, &unit->sources[i], error) ||
            !meta_selection_copy(&merge->rows[i], &undeleted[i], error))
            return FALSE;
        for (guint field = 0; field < merge->supplied_count; field++)
            if (!meta_selection_copy(&merge->suppliers[i * merge->supplied_count + field], &undeleted[i],
                                     error))
                return FALSE;
    }
    return TRUE;
}

gboolean meta_merge(const MetaReadPlan *plan, const MetaUnit *unit, const MetaField *const *fields,
                    guint field_count, MetaSelection *rows, MetaSelection *suppliers, GError **error)
{
    const GPtrArray *keys = plan->schema->trimmed_keys;
    g_autoptr(GPtrArray) needed = g_ptr_array_new();
    g_ptr_array_extend(needed, (GPtrArray *)keys, NULL, NULL);
    if (unit->source_count > 1)
        g_ptr_array_extend(needed, plan->rules.sequence_fields, NULL, NULL);
    for (guint i = 0; i < field_count; i++)
        g_ptr_array_add(needed, (gpointer)fields[i]);

    const MetaType *first_key = &((const MetaField *)keys->pdata[0])->type;
    g_autofree guint *runs = g_new(guint, unit->source_count);
    g_autoptr(GArray) undeleted = meta_selections_new(unit->source_count);
    Merge merge = {.shape = {.plan = plan,
                             .unit = unit,
                             .runs = runs,
                             .undeleted = meta_selections_at(undeleted, 0),
                             .fields = (const MetaField *const *)needed->pdata,
                             .key_count = keys->len,
                             .ordering_count = needed->len - field_count,
                             .field_count = needed->len,
                             .prefix_is_key = keys->len == 1 && !first_key->nullable &&
                                              meta_value_form(first_key) == META_FORM_INTEGERS},
                   .rules = &plan->rules,
                   .rows = rows,
                   .suppliers = suppliers,
                   .supplied_count = field_count,
                   .has_depths = has_depths(unit)};
    return select_all(&merge, meta_selections_at(undeleted, 0), error) &&
           merge_runs(&merge, meta_section_runs(unit->sources, unit->source_count, runs), error);
}
