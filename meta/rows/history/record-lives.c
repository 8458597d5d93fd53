#include "meta/rows/history/record-lives.h"

#define NO_STEP G_MAXUINT32

static guint64 make_flip(guint64 position, guint32 step)
{
    return position << 32 | step;
}

static guint64 word_of(const MetaSelection *selection, gint64 word)
{
    return selection->bits != NULL ? selection->bits[word] : G_MAXUINT64;
}

static void add_flips(GArray *flips, const MetaSelection *old, const MetaSelection *new, guint32 step)
{
    for (gint64 word = 0; word * 64 < new->row_count; word++)
        for (guint64 bits = word_of(old, word) ^ word_of(new, word); bits != 0; bits &= bits - 1)
            g_array_append_vals(flips, &(guint64){make_flip(word * 64 + __builtin_ctzll(bits), step)}, 1);
}

static int compare_flips(gconstpointer a, gconstpointer b)
{
    return META_ORDER(*(const guint64 *)a, *(const guint64 *)b);
}

gboolean meta_record_lives_load(MetaRecordLives *lives, const MetaTimeline *timeline,
                                const MetaDataFile *file, GError **error)
{
    const MetaFileLife *life = meta_timeline_life(timeline, file);
    *lives = (MetaRecordLives){life, {file->row_count, NULL}, g_array_new(FALSE, FALSE, sizeof(guint64))};
    MetaSelection old = lives->first;
    g_autofree guint64 *old_bits = NULL;
    for (guint i = 0; i < life->vectors->len; i++) {
        const MetaVectorChange *change = &g_array_index(life->vectors, MetaVectorChange, i);
        MetaSource source = {.file = file, .deletions = change->ref.path != NULL ? &change->ref : NULL};
        MetaSelection new;
        if (!meta_keep_going(error) || !meta_selection_load(&new, timeline->branch->table, &source, error))
            return FALSE;
        if (change->step == g_array_index(life->depths, MetaDepthChange, 0).step) {
            lives->first = new;
        } else {
            add_flips(lives->flips, &old, &new, change->step);
            g_free(old_bits);
            old_bits = new.bits;
        }
        old = new;
    }
    g_array_sort(lives->flips, compare_flips);
    return TRUE;
}

void meta_record_lives_clear(MetaRecordLives *lives)
{
    g_free(lives->first.bits);
    g_clear_pointer(&lives->flips, g_array_unref);
}

gboolean meta_record_lives_change(const MetaRecordLives *lives)
{
    const GArray *depths = lives->life->depths;
    return lives->flips->len > 0 || g_array_index(depths, MetaDepthChange, depths->len - 1).step > 0;
}

static void start(MetaRecordLifeIter *iter)
{
    const MetaRecordLives *lives = iter->lives;
    for (guint end = lives->flips->len; iter->next_flip < end;) {
        guint middle = iter->next_flip + (end - iter->next_flip) / 2;
        if ((gint64)(g_array_index(lives->flips, guint64, middle) >> 32) < iter->position)
            iter->next_flip = middle + 1;
        else
            end = middle;
    }
    iter->has_started = TRUE;
    iter->is_deleted = lives->first.bits != NULL && !meta_selection_has(&lives->first, iter->position);
    iter->file_depth = iter->depth = META_UNSEEN;
}

static guint32 step_of_next_flip(const MetaRecordLifeIter *iter)
{
    const GArray *flips = iter->lives->flips;
    if (iter->next_flip == flips->len)
        return NO_STEP;
    guint64 flip = g_array_index(flips, guint64, iter->next_flip);
    return (gint64)(flip >> 32) == iter->position ? (guint32)flip : NO_STEP;
}

gboolean meta_record_life_next(MetaRecordLifeIter *iter, MetaDepthChange *change)
{
    if (!iter->has_started)
        start(iter);
    const GArray *depths = iter->lives->life->depths;
    do {
        MetaDepthChange of_file = iter->next_depth < depths->len
                                      ? g_array_index(depths, MetaDepthChange, iter->next_depth)
                                      : (MetaDepthChange){.step = NO_STEP};
        guint32 flip_step = step_of_next_flip(iter);
        change->step = MIN(of_file.step, flip_step);
        if (change->step == NO_STEP)
            return FALSE;
        if (of_file.step == change->step) {
            iter->file_depth = of_file.depth;
            iter->next_depth++;
        }
        if (flip_step == change->step) {
            iter->is_deleted = !iter->is_deleted;
            iter->next_flip++;
        }
        change->depth = iter->is_deleted ? META_UNSEEN : iter->file_depth;
    } while (change->depth == iter->depth);
    iter->depth = change->depth;
    return TRUE;
}
