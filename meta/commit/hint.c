#include "meta/commit/hint.h"

#include "meta/base/name.h"
#include "meta/commit/tip.h"

#include <sys/stat.h>

#define HINT "LATEST"
/* Time for a writer to move the hint after its commit, or for a rollback to begin deleting. */
#define SETTLING_TIME (100 * G_TIME_SPAN_MILLISECOND)
#define MAX_CORRECTIONS 3

static char *hint_path(const MetaBranch *branch)
{
    g_autofree char *directory = meta_branch_directory(branch, META_SNAPSHOTS);
    return meta_path_join(directory, HINT);
}

/* Writes `id` to `path`, with the owner and mode of the hint, or of `model` if there is none. */
static gboolean write_like_hint(const MetaSnapshot *model, const char *path, gint64 id, GError **error)
{
    MetaStorage *storage = model->branch->table->storage;
    g_autofree char *hint = hint_path(model->branch);
    g_autoptr(GError) failure = NULL;
    MetaStat like;
    if (!meta_storage_stat(storage, hint, &like, &failure)) {
        if (!meta_forgive_missing(failure, error))
            return FALSE;
        like = model->stored->stat;
        like.mode |= S_IWUSR;
    }
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, id);
    return meta_storage_replace(
        storage,
        &(MetaNewFile){
            .path = path, .bytes = meta_slice_of_string(text), .like = &like, .is_rewritten = TRUE},
        error);
}

gboolean meta_hint_check_access(const MetaSnapshot *latest, GError **error)
{
    g_autofree char *hint = hint_path(latest->branch);
    g_autofree char *scratch = meta_temporary_path(hint);
    gboolean written = write_like_hint(latest, scratch, latest->id, error);
    return meta_storage_delete(latest->branch->table->storage, scratch, written ? error : NULL) && written;
}

/* Our write can land after that of a later commit or a rollback, so it is corrected until it is true. */
gboolean meta_hint_update(const MetaSnapshot *model, GError **error)
{
    g_autofree char *path = hint_path(model->branch);
    gint64 written = META_ABSENT;
    for (int round = 0; round <= MAX_CORRECTIONS; round++) {
        g_autoptr(MetaIds) ids = meta_branch_ids(model->branch, META_SNAPSHOTS, error);
        if (ids == NULL)
            return FALSE;
        if (ids->count == 0 || ids->ids[ids->count - 1] == written)
            break;
        written = ids->ids[ids->count - 1];
        if (!write_like_hint(model, path, written, error))
            return FALSE;
    }
    return TRUE;
}

/* META_ABSENT unless the hint is behind `snapshot`; then it waits for a commit or rollback to go on. */
static gboolean read_lagging_hint(const MetaSnapshot *snapshot, gint64 *hinted, GError **error)
{
    if (!meta_branch_hint(snapshot->branch, META_SNAPSHOTS, HINT, hinted, NULL, error))
        return FALSE;
    if (*hinted >= snapshot->id)
        *hinted = META_ABSENT;
    if (*hinted != META_ABSENT)
        g_usleep(SETTLING_TIME);
    return TRUE;
}

/* Whether `later` is gone while `earlier` is there. Tested in this order, expiry never looks like that. */
static gboolean has_gap(MetaBranch *branch, gint64 earlier, gint64 later, gboolean *gap, GError **error)
{
    gboolean later_exists = FALSE;
    return meta_branch_has_snapshot(branch, later, &later_exists, error) &&
           (later_exists || meta_branch_has_snapshot(branch, earlier, gap, error));
}

gboolean meta_hint_shows_rollback(const MetaSnapshot *snapshot, gboolean *rolled_back, GError **error)
{
    gint64 hinted = META_ABSENT;
    *rolled_back = FALSE;
    return read_lagging_hint(snapshot, &hinted, error) &&
           (hinted == META_ABSENT || has_gap(snapshot->branch, hinted, snapshot->id, rolled_back, error));
}

gboolean meta_hint_catch_up(const MetaSnapshot *latest, GError **error)
{
    gint64 hinted = META_ABSENT;
    gboolean hidden = FALSE;
    if (meta_table_is_served(latest->branch->table))
        return TRUE;
    if (!read_lagging_hint(latest, &hinted, error))
        return FALSE;
    if (hinted == META_ABSENT)
        return TRUE;
    if (!has_gap(latest->branch, hinted, hinted + 1, &hidden, error) || !meta_tip_confirm(latest, error))
        return FALSE;
    if (hidden)
        return meta_damaged(error,
                            "snapshots are missing between %" G_GINT64_FORMAT
                            ", which Paimon takes for the latest "
                            "because the hint " HINT " says so, and %" G_GINT64_FORMAT,
                            hinted, latest->id);
    return meta_hint_update(latest, error);
}
