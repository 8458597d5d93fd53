/*
 * A witness is a file that shows that a snapshot has existed: the hint LATEST, or a tag. It is read before
 * the snapshots are listed, since a commit adds its snapshot first. If it is ahead of them it is read again,
 * since a rollback takes a moment to reach every witness.
 */
#include "meta/commit/loss.h"

#include "meta/base/parallel.h"
#include "meta/table/served.h"

#define SETTLING_TIME (100 * G_TIME_SPAN_MILLISECOND)

/* Sets `*id` to the snapshot that it names, or META_ABSENT. `name` is a tag's, or NULL for the hint. */
static gboolean read_witness(MetaBranch *branch, const char *name, gint64 *id, GError **error)
{
    if (name == NULL)
        return meta_branch_hint(branch, META_SNAPSHOTS, "LATEST", id, NULL, error);
    g_autoptr(GError) failure = NULL;
    g_autoptr(MetaSnapshot) tag = meta_snapshot_load_named(branch, META_TAGS, name, &failure);
    *id = tag != NULL ? tag->id : META_ABSENT;
    return meta_forgive_loss(failure, error);
}

static gboolean find_lost(MetaBranch *branch, const char *name, gint64 *id, GError **error)
{
    gint64 latest = META_ABSENT;
    if (!read_witness(branch, name, id, error) ||
        !meta_branch_latest_id(branch, META_SNAPSHOTS, &latest, error))
        return FALSE;
    if (*id <= MAX(latest, 0))
        *id = META_ABSENT;
    return TRUE;
}

static gboolean check_witness(MetaBranch *branch, const char *name, GError **error)
{
    gint64 first = META_ABSENT;
    gint64 second = META_ABSENT;
    if (!find_lost(branch, name, &first, error))
        return FALSE;
    if (first == META_ABSENT)
        return TRUE;
    g_usleep(SETTLING_TIME);
    if (!find_lost(branch, name, &second, error))
        return FALSE;
    if (second != first)
        return TRUE;
    const char *kind = name != NULL ? "tag" : "hint";
    meta_damaged(
        error,
        "the %s %s names this snapshot, and it is lost; restore it, or to give up its commit, delete the %s",
        kind, name != NULL ? name : "LATEST", kind);
    g_autofree char *path = meta_branch_id_path(branch, META_SNAPSHOTS, first);
    return meta_blame(error, path);
}

gboolean meta_loss_check_hint(MetaBranch *branch, GError **error)
{
    return meta_table_is_served(branch->table) || check_witness(branch, NULL, error);
}

typedef struct {
    MetaBranch *branch;
    const MetaNames *names;
    gint64 latest_id;
} Tags;

static gboolean check_tag(gsize index, gpointer user, GError **error)
{
    const Tags *tags = user;
    const char *name = tags->names->names->pdata[index];
    gint64 id = META_ABSENT;
    return read_witness(tags->branch, name, &id, error) &&
           (id <= tags->latest_id || check_witness(tags->branch, name, error));
}

gboolean meta_loss_check(MetaBranch *branch, GError **error)
{
    if (meta_table_is_served(branch->table))
        return meta_served_check_no_stray(branch, error);
    gint64 hinted = META_ABSENT;
    if (!read_witness(branch, NULL, &hinted, error))
        return FALSE;
    if (hinted != META_ABSENT)
        return meta_loss_check_hint(branch, error);
    g_autoptr(MetaNames) names = meta_branch_names(branch, META_TAGS, error);
    Tags tags = {branch, names, META_ABSENT};
    return names != NULL &&
           (names->names->len == 0 ||
            (meta_branch_latest_id(branch, META_SNAPSHOTS, &tags.latest_id, error) &&
             meta_parallel_for(names->names->len, meta_storage_parallelism(branch->table->storage), check_tag,
                               &tags, error)));
}
