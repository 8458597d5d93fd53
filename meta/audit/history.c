#include "meta/audit/history.h"

#include "meta/audit/survey.h"
#include "meta/audit/walk-steps.h"
#include "meta/base/name.h"
#include "meta/storage/listing.h"

/* What one root's own commit did to the file. */
typedef struct {
    MetaHash key;
    guint32 root;
    gboolean did[2]; /* by MetaEntryKind */
    gint64 levels[2];
} Step;

typedef struct {
    MetaHistory *history;
    MetaTable *table;
    const char *name;

    GMutex lock;        /* guards the rest during the walk */
    GHashTable *places; /* the file's path in the table, to its URI or NULL */
    MetaPackedMap steps;
    gboolean passed_on; /* from commit to commit, until one removes it */
    gboolean in_lists;  /* it is a manifest list, or is reached through one */
} Search;

static gboolean has_name(const Search *search, const MetaNamedFile *file)
{
    return g_str_equal(meta_path_name(file->path), search->name);
}

static void note_place(Search *search, const MetaNamedFile *file)
{
    g_hash_table_insert(search->places, g_strdup(file->path), g_strdup(file->external));
    search->history->kind = meta_file_kind_name(file->kind);
    search->in_lists = file->kind == META_FILE_LIST || file->kind == META_FILE_MANIFEST ||
                       file->kind == META_FILE_DATA || file->kind == META_FILE_CHANGELOG ||
                       file->kind == META_FILE_EXTRA;
}

static void note_steps(Search *search, MetaRootSet roots, MetaEntryKind kind, gint64 level)
{
    META_SET_FOREACH (root, roots) {
        Step *step = meta_packed_map_get(&search->steps, (MetaHash){root, 0}, NULL);
        step->root = root;
        step->did[kind] = TRUE;
        step->levels[kind] = level;
    }
}

typedef struct {
    Search *search;
    const MetaWalkEntry *at;
} Sighting;

static gboolean note_entry_file(gpointer user, const MetaNamedFile *file, GError **error G_GNUC_UNUSED)
{
    Search *search = ((Sighting *)user)->search;
    const MetaWalkEntry *at = ((Sighting *)user)->at;
    /* A part of a joined changelog has a name of its own. */
    if (!has_name(search, file) &&
        (file->kind != META_FILE_CHANGELOG ||
         !meta_slice_equal(at->entry->file_name, meta_slice_of_string(search->name))))
        return TRUE;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&search->lock);
    note_place(search, file);
    note_steps(search, meta_set_or(at->walk->pool, at->manifest->delta.set, at->manifest->log.set),
               at->entry->kind, at->entry->level);
    search->passed_on |= !meta_set_is_empty(at->manifest->data.set);
    return TRUE;
}

static gboolean note_entry(gpointer user, const MetaWalkEntry *at, GError **error)
{
    return meta_walk_entry_files(at, note_entry_file, &(Sighting){user, at}, error);
}

/* No entry tells when such a file came or went, but two commits in a row do. */
static void note_changes(Search *search, const MetaWalk *walk, MetaRootSet holders)
{
    search->passed_on = TRUE;
    for (guint32 index = 0; index < walk->roots->len; index++) {
        const MetaRoot *root = meta_walk_root(walk, index);
        guint32 previous = root->series == META_SNAPSHOTS ? meta_walk_previous(walk, index) : META_NO_ROOT;
        gboolean holds = meta_set_has(holders, index);
        gboolean comparable = previous != META_NO_ROOT &&
                              !meta_set_meets(walk->incomplete, meta_set_of_run(previous, index + 1));
        if (comparable ? holds != meta_set_has(holders, previous) : holds && root->id == 1)
            note_steps(search, meta_set_of(index), holds ? META_ADD : META_DELETE, META_ABSENT);
    }
}

static void note_manifest(Search *search, const MetaWalk *walk)
{
    MetaRootSet data = META_NO_ROOTS;
    for (guint i = 0; i < meta_packed_map_count(&walk->manifests); i++) {
        const MetaWalkManifest *manifest = meta_packed_map_at(&walk->manifests, MetaWalkManifest, i);
        if (!g_str_equal(manifest->ref.name, search->name) &&
            !g_strv_contains((const char *const *)manifest->extra_files, search->name))
            continue;
        note_steps(search, meta_set_or(walk->pool, manifest->delta.set, manifest->log.set), META_ADD,
                   META_ABSENT);
        meta_walk_add(walk, data, manifest->data.set);
    }
    if (!meta_set_is_empty(data))
        note_changes(search, walk, data);
}

static void note_named_files(Search *search, const MetaWalk *walk)
{
    MetaRootSet inherited = META_NO_ROOTS;
    for (guint i = 0; i < meta_packed_map_count(&walk->files); i++) {
        const MetaWalkFile *named = meta_packed_map_at(&walk->files, MetaWalkFile, i);
        MetaFileKind kind = named->file.kind;
        if (kind == META_FILE_EXTRA || !has_name(search, &named->file))
            continue;
        note_place(search, &named->file);
        if (kind == META_FILE_MANIFEST || kind == META_FILE_MANIFEST_EXTRA)
            note_manifest(search, walk);
        else if (kind != META_FILE_ROOT && kind != META_FILE_LIST && kind != META_FILE_REASSIGN_PLAN)
            meta_walk_add(walk, inherited, named->holders);
        else if (kind != META_FILE_ROOT || !g_str_has_prefix(search->name, "tag-"))
            note_steps(search, meta_set_minus(walk->pool, named->holders, walk->unread), META_ADD,
                       META_ABSENT);
    }
    if (!meta_set_is_empty(inherited))
        note_changes(search, walk, inherited);
}

/* A tag repeats its snapshot's commit, and a branch the one that it started from. */
static gboolean has_event_for(const GArray *events, const MetaRoot *commit)
{
    for (guint i = 0; i < events->len; i++) {
        const MetaRoot *told = g_array_index(events, MetaEvent, i).commit;
        if (told->id == commit->id && told->time_millis == commit->time_millis &&
            g_strcmp0(told->commit_user, commit->commit_user) == 0)
            return TRUE;
    }
    return FALSE;
}

static int compare_events(gconstpointer left, gconstpointer right)
{
    const MetaRoot *a = ((const MetaEvent *)left)->commit;
    const MetaRoot *b = ((const MetaEvent *)right)->commit;
    int order = strcmp(a->branch->directory, b->branch->directory);
    return order != 0 ? order : META_ORDER(a->id, b->id);
}

static void collect_events(const Search *search, MetaHistory *history)
{
    for (guint32 root = 0; root < history->walk->roots->len; root++) {
        const Step *step = meta_packed_map_find(&search->steps, (MetaHash){root, 0});
        if (step == NULL || has_event_for(history->events, meta_walk_root(history->walk, root)))
            continue;
        MetaEvent event = {!step->did[META_DELETE] ? META_EVENT_ADDED
                           : step->did[META_ADD]   ? META_EVENT_MOVED
                                                   : META_EVENT_REMOVED,
                           meta_walk_root(history->walk, root),
                           {step->did[META_ADD] ? step->levels[META_ADD] : META_ABSENT,
                            step->did[META_DELETE] ? step->levels[META_DELETE] : META_ABSENT}};
        g_array_append_val(history->events, event);
    }
    g_array_sort(history->events, compare_events);
}

/* Whether the branch has a snapshot or a tag for each commit after `id`; META_ABSENT means its first. */
static gboolean has_commits_after(const MetaWalk *walk, const MetaWalkBranch *branch, gint64 id)
{
    MetaRootSet roots = meta_set_minus(walk->pool, branch->roots, walk->changelogs);
    META_SET_FOREACH (index, roots) {
        gint64 next = meta_walk_root(walk, index)->id;
        if (id != META_ABSENT && next > meta_add(id, 1))
            return FALSE;
        id = MAX(id, next);
    }
    return TRUE;
}

/* Unreadable statistics and index manifests hide what they name, but nothing that the lists lead to. */
static gboolean hides_history(const Search *search, const MetaFault *fault)
{
    return fault->hides && !meta_set_covers(search->history->walk->gone, fault->roots) &&
           !(search->in_lists &&
             (fault->kind == META_FILE_STATISTICS || fault->kind == META_FILE_INDEX_MANIFEST));
}

static gboolean is_complete(const Search *search, const MetaHistory *history)
{
    const MetaWalk *walk = history->walk;
    const MetaEvent *first = history->events->len > 0 ? &g_array_index(history->events, MetaEvent, 0) : NULL;
    for (guint i = 0; i < walk->faults->len; i++)
        if (hides_history(search, walk->faults->pdata[i]))
            return FALSE;
    if (first != NULL && first->kind != META_EVENT_ADDED)
        return FALSE;
    if (first != NULL && !search->passed_on)
        return TRUE;
    if (first == NULL && search->passed_on)
        return FALSE;
    for (guint i = 0; i < walk->branches->len; i++) {
        const MetaWalkBranch *branch = meta_walk_branch(walk, i);
        gboolean is_main = meta_branch_is_main(branch->branch);
        gint64 since = first == NULL
                           ? (is_main ? 0 : META_ABSENT)
                           : (first->commit->branch == branch->branch ? first->commit->id : META_ABSENT);
        if ((since != META_ABSENT || !is_main) && !has_commits_after(walk, branch, since))
            return FALSE;
    }
    return TRUE;
}

static void look_in_directory(gpointer user, const char *directory, const GPtrArray *entries)
{
    const Search *search = user;
    for (guint i = 0; i < entries->len; i++) {
        const MetaDirEntry *entry = entries->pdata[i];
        if (!entry->stat.is_directory && g_str_equal(entry->name, search->name))
            g_hash_table_insert(search->places, meta_path_join(directory, entry->name), NULL);
    }
}

static int compare_paths(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static gboolean look_at_places(Search *search, MetaHistory *history, GError **error)
{
    MetaWalk *walk = history->walk;
    if (g_hash_table_size(search->places) == 0 &&
        !meta_listing_run(walk->table->storage, &(MetaListing){.visit = look_in_directory}, search, error))
        return FALSE;
    GHashTableIter iter;
    gpointer path = NULL;
    gpointer external = NULL;
    for (g_hash_table_iter_init(&iter, search->places); g_hash_table_iter_next(&iter, &path, &external);) {
        const MetaHeld *held = meta_walk_find(walk, &(MetaNamedFile){.path = path, .external = external});
        meta_walk_add(walk, history->holders, held != NULL ? held->holders : META_NO_ROOTS);
        g_ptr_array_add(history->paths, g_strdup(external != NULL ? external : path));

        g_autofree char *inner = NULL;
        g_autoptr(MetaStorage) storage = meta_table_locate(walk->table, path, external, &inner, NULL);
        gboolean exists = FALSE;
        if (storage != NULL && !meta_storage_exists(storage, inner, &exists, error))
            return FALSE;
        if (history->exists != META_EXISTS && (exists || storage == NULL))
            history->exists = exists ? META_EXISTS : META_EXISTS_UNKNOWN;
    }
    history->holders = meta_set_minus(walk->pool, history->holders, walk->gone);
    g_ptr_array_sort(history->paths, compare_paths);
    return TRUE;
}

static gboolean search_table(Search *search, MetaHistory *history, GError **error)
{
    history->walk = meta_walk_run(
        search->table,
        &(MetaWalkOptions){.only_name = search->name, .visit_entry = note_entry, .user = search}, error);
    if (history->walk == NULL || !meta_walk_excuse_expired_faults(history->walk, 0, error))
        return FALSE;
    note_named_files(search, history->walk);
    collect_events(search, history);
    history->complete = is_complete(search, history);
    return look_at_places(search, history, error);
}

static gboolean attempt(gpointer user, GError **error)
{
    Search search = *(const Search *)user;
    meta_history_clear(search.history);
    *search.history = (MetaHistory){.paths = g_ptr_array_new_with_free_func(g_free),
                                    .events = g_array_new(FALSE, FALSE, sizeof(MetaEvent))};
    g_autoptr(GHashTable) places = search.places =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_mutex_init(&search.lock);
    meta_packed_map_init(&search.steps, sizeof(Step));
    gboolean ok = search_table(&search, search.history, error);
    meta_packed_map_clear(&search.steps);
    g_mutex_clear(&search.lock);
    return ok;
}

gboolean meta_history_load(MetaHistory *history, MetaTable *table, const char *name, GError **error)
{
    *history = (MetaHistory){0};
    return meta_walk_repeat(attempt, &(Search){.history = history, .table = table, .name = name}, error);
}

void meta_history_clear(MetaHistory *history)
{
    g_clear_pointer(&history->paths, g_ptr_array_unref);
    g_clear_pointer(&history->events, g_array_unref);
    g_clear_pointer(&history->walk, meta_walk_free);
}
