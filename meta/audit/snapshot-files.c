#include "meta/audit/snapshot-files.h"

#include "meta/audit/walk-steps.h"

const char *meta_file_kind_name(MetaFileKind kind)
{
    static const char *const names[] = {[META_FILE_ROOT] = "snapshot file",
                                        [META_FILE_SCHEMA] = "schema",
                                        [META_FILE_LIST] = "manifest list",
                                        [META_FILE_MANIFEST] = "manifest",
                                        [META_FILE_MANIFEST_EXTRA] = "manifest sidecar",
                                        [META_FILE_REASSIGN_PLAN] = "row id reassignment plan",
                                        [META_FILE_INDEX_MANIFEST] = "index manifest",
                                        [META_FILE_INDEX] = "index file",
                                        [META_FILE_STATISTICS] = "statistics file",
                                        [META_FILE_SIDECAR] = "statistics sidecar",
                                        [META_FILE_DATA] = "data file",
                                        [META_FILE_CHANGELOG] = "changelog file",
                                        [META_FILE_EXTRA] = "extra file",
                                        [META_FILE_BLOB_PACK] = "blob pack"};
    return names[kind];
}

typedef struct {
    MetaNamedFileFunc visit;
    gpointer user;

    MetaHashSet deleted; /* the identities of the files that an ADD names and a DELETE cancels */

    GMutex lock; /* guards the visits and `error` */
    GError *error;
} Visit;

/* The caller's failure is kept apart, or it would be blamed on a manifest. */
static gboolean visit_file(gpointer user, const MetaNamedFile *file, GError **error G_GNUC_UNUSED)
{
    Visit *visit = user;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&visit->lock);
    if (visit->error == NULL)
        visit->visit(visit->user, file, &visit->error);
    return TRUE;
}

static gboolean visit_entry(gpointer user, const MetaWalkEntry *at, GError **error)
{
    const Visit *visit = user;
    gboolean needed = at->entry->kind == META_ADD && (!meta_set_is_empty(at->manifest->log.set) ||
                                                      !meta_hash_set_contains(&visit->deleted, at->identity));
    return !needed || meta_walk_entry_files(at, visit_file, user, error);
}

/* Gives up the walk's record of every file, since the caller is about to make one of its own. */
static gboolean keep_only_deleted(MetaWalk *walk, MetaHashSet *deleted, GError **error)
{
    meta_packed_map_clear(&walk->held);
    meta_packed_map_init(&walk->held, sizeof(MetaHeld));
    for (guint i = 0; i < meta_packed_map_count(&walk->identities); i++) {
        const MetaIdentity *identity = meta_packed_map_at(&walk->identities, MetaIdentity, i);
        if (meta_set_is_empty(meta_walk_live(walk, identity->key)))
            meta_hash_set_add(deleted, identity->key);
    }
    meta_packed_map_clear(&walk->identities);
    return meta_walk_reserve(walk, error);
}

gboolean meta_snapshot_visit_files(const MetaSnapshot *snapshot, MetaNamedFileFunc visit, gpointer user,
                                   GError **error)
{
    g_autoptr(MetaWalk) walk =
        meta_walk_run(snapshot->branch->table, &(MetaWalkOptions){.only_root = snapshot}, error);
    if (walk == NULL || !meta_walk_require_no_fault(walk, FALSE, error))
        return FALSE;
    Visit state = {.visit = visit, .user = user};
    g_mutex_init(&state.lock);
    for (guint i = 0; i < meta_packed_map_count(&walk->files); i++) {
        const MetaWalkFile *named = meta_packed_map_at(&walk->files, MetaWalkFile, i);
        if (!meta_set_is_empty(named->holders))
            visit_file(&state, &named->file, NULL);
    }
    gboolean ok = keep_only_deleted(walk, &state.deleted, error) &&
                  meta_walk_revisit(walk, meta_set_of(0), visit_entry, &state, error) &&
                  meta_walk_require_no_fault(walk, FALSE, error);
    g_mutex_clear(&state.lock);
    meta_hash_set_clear(&state.deleted);
    if (state.error == NULL)
        return ok;
    g_propagate_error(ok ? error : NULL, state.error);
    return FALSE;
}
