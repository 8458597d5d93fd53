/*
 * A table with a primary key. One merge of all the files that a bucket has had gives every record that a key
 * has had. At each step in which one of them comes or goes, those that a read then sees are folded.
 */
#include "meta/rows/engines/fold.h"
#include "meta/rows/history/comparison.h"
#include "meta/rows/history/record-lives.h"

typedef struct {
    MetaDepthChange change;
    guint record; /* its place in the key's group */
} Event;

typedef struct {
    MetaChanges *changes;
    const MetaUnit *unit;
    const MetaRecordLives *lives; /* one for each source */
    MetaFold *fold;

    GArray *events;  /* of the key in hand, by step */
    GArray *seen;    /* Event: the last of each record that is seen, in the group's order */
    GArray *records; /* MetaRecord: those of them that are folded */
    MetaRowVersion before;
    MetaRowVersion after;
} Replay;

static void replay_clear(Replay *replay)
{
    meta_fold_free(replay->fold);
    g_array_unref(replay->events);
    g_array_unref(replay->seen);
    g_array_unref(replay->records);
    meta_row_version_clear(&replay->before);
    meta_row_version_clear(&replay->after);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Replay, replay_clear)

static int compare_steps(gconstpointer a, gconstpointer b)
{
    return META_ORDER(((const Event *)a)->change.step, ((const Event *)b)->change.step);
}

/* FALSE if nothing happens to the key after snapshot 0. */
static gboolean find_events(Replay *replay, const MetaKeyGroup *group)
{
    gboolean changes = FALSE;
    g_array_set_size(replay->events, 0);
    for (Event event = {0}; event.record < group->count; event.record++) {
        MetaRecord record = group->records[event.record];
        MetaRecordLifeIter iter = {.lives = &replay->lives[record.batch->source - replay->unit->sources],
                                   .position = record.batch->positions[record.at]};
        while (meta_record_life_next(&iter, &event.change)) {
            g_array_append_val(replay->events, event);
            changes |= event.change.step > 0;
        }
    }
    if (changes)
        g_array_sort(replay->events, compare_steps);
    return changes;
}

static void apply_event(GArray *seen, const Event *event)
{
    guint at = seen->len;
    while (at > 0 && g_array_index(seen, Event, at - 1).record >= event->record)
        at--;
    if (at < seen->len && g_array_index(seen, Event, at).record == event->record)
        g_array_remove_index(seen, at);
    if (event->change.depth != META_UNSEEN)
        g_array_insert_vals(seen, at, event, 1);
}

/* Of the records at depths over 0, only the least deep counts. */
static MetaKeyGroup choose_records(Replay *replay, const MetaKeyGroup *group)
{
    const GArray *seen = replay->seen;
    gint32 least = G_MAXINT32;
    for (guint i = 0; i < seen->len; i++) {
        gint32 depth = g_array_index(seen, Event, i).change.depth;
        least = depth > 0 ? MIN(least, depth) : least;
    }
    MetaRecord *records = (MetaRecord *)(void *)g_array_set_size(replay->records, seen->len)->data;
    guint count = 0;
    for (guint i = 0; i < seen->len; i++)
        if (g_array_index(seen, Event, i).change.depth <= least)
            records[count++] = group->records[g_array_index(seen, Event, i).record];
    return (MetaKeyGroup){.records = records, .count = count};
}

/* Makes what was `after` the `before`, and the row of the records that are seen the `after`. */
static gboolean fold_seen(Replay *replay, const MetaKeyGroup *group, GError **error)
{
    MetaKeyGroup chosen = choose_records(replay, group);
    MetaFoldedRow folded = {0};
    if (chosen.count > 0 && !meta_fold(replay->fold, &chosen, &folded, error))
        return FALSE;
    MetaRowVersion spare = replay->before;
    replay->before = replay->after;
    replay->after = spare;
    if (folded.exists && folded.picked != NULL)
        return meta_changes_keep_record(replay->changes, *folded.picked, &replay->after, error);
    meta_changes_keep(replay->changes, folded.exists ? folded.values : NULL, &replay->after);
    return TRUE;
}

static gboolean replay_key(Replay *replay, const MetaKeyGroup *group, GError **error)
{
    if (!find_events(replay, group))
        return TRUE;
    g_array_set_size(replay->seen, 0);
    replay->after.exists = FALSE;
    for (guint i = 0; i < replay->events->len; i++) {
        const Event *event = &g_array_index(replay->events, Event, i);
        guint step = event->change.step;
        apply_event(replay->seen, event);
        if (i + 1 < replay->events->len && event[1].change.step == step)
            continue;
        if (!fold_seen(replay, group, error) ||
            (step > 0 && !meta_changes_add(replay->changes, step, &replay->before, &replay->after, error)))
            return FALSE;
    }
    return TRUE;
}

gboolean meta_compare_keys(MetaChanges *changes, const MetaRead *read, const MetaUnit *unit,
                           const MetaRecordLives *lives, GError **error)
{
    g_autoptr(GPtrArray) fields = meta_read_copy_fields(read);
    g_auto(Replay) replay = {.changes = changes,
                             .unit = unit,
                             .lives = lives,
                             .fold = meta_fold_new(read->plan, fields),
                             .events = g_array_new(FALSE, FALSE, sizeof(Event)),
                             .seen = g_array_new(FALSE, FALSE, sizeof(Event)),
                             .records = g_array_new(FALSE, FALSE, sizeof(MetaRecord)),
                             .before = META_NO_ROW_VERSION,
                             .after = META_NO_ROW_VERSION};
    MetaCursorFlags flags = meta_fold_picks_records(&read->plan->rules) ? META_CURSOR_DEFER_FAILURES : 0;
    g_autoptr(MetaKeyGroups) groups = meta_key_groups_open(read, unit, flags, error);
    for (MetaKeyGroup group; groups != NULL && meta_key_groups_next(groups, &group, error);) {
        if (group.count == 0)
            return TRUE;
        if (!replay_key(&replay, &group, error))
            break;
    }
    return FALSE;
}
