#include "sketch/store/sweep.h"

#include "meta/commit/commit.h"
#include "meta/table/branch-search.h"
#include "sketch/store/entry.h"

/* The one before the last serves readers whose listing is a moment old, and a rollback. */
#define KEPT_ENTRIES 2

typedef enum { LEFTOVER, KEPT, SUPERSEDED } Verdict;

static gboolean has_branch(const MetaNames *branches, guint64 key)
{
    for (guint i = 0; branches != NULL && i < branches->names->len; i++)
        if (sketch_store_branch_key(branches->names->pdata[i]) == key)
            return TRUE;
    return key == sketch_store_branch_key(META_MAIN_BRANCH);
}

/* Verdicts by file name. */
static GHashTable *judge_entries(const SketchStore *store, MetaTable *table, GError **error)
{
    g_autoptr(GArray) entries = sketch_entries_list(store, error);
    if (entries == NULL)
        return NULL;
    /* Finding branches takes many requests, and most stores have only main's entries. */
    g_autoptr(MetaNames) branches = NULL;
    for (guint i = 0; branches == NULL && i < entries->len; i++)
        if (!has_branch(NULL, g_array_index(entries, SketchEntry, i).branch_key) &&
            (branches = meta_branches_names(table, error)) == NULL)
            return NULL;
    GHashTable *verdicts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) counts = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < entries->len; i++) {
        SketchEntry *entry = &g_array_index(entries, SketchEntry, i);
        guint later = GPOINTER_TO_UINT(g_hash_table_lookup(counts, &entry->branch_key));
        g_hash_table_insert(counts, &entry->branch_key, GUINT_TO_POINTER(later + 1));
        Verdict verdict = later >= KEPT_ENTRIES                     ? SUPERSEDED
                          : has_branch(branches, entry->branch_key) ? KEPT
                                                                    : LEFTOVER;
        g_hash_table_insert(verdicts, sketch_entry_name(entry), GUINT_TO_POINTER(verdict));
        g_hash_table_insert(verdicts, sketch_entry_sidecar_name(entry), GUINT_TO_POINTER(verdict));
    }
    return verdicts;
}

/* A name that this release does not write may be a later one's, or a user's. */
static gboolean is_leftover_name(const char *name, SketchSweep sweep)
{
    if (strchr(name, '.') != NULL)
        return strstr(name, META_TEMPORARY_MARK) != NULL;
    return g_str_has_prefix(name, META_SIDECAR_PREFIX) ||
           (sweep.takes_parts && g_str_has_prefix(name, META_PART_PREFIX));
}

static gboolean is_dead(const MetaDirEntry *file, GHashTable *verdicts, SketchSweep sweep)
{
    gpointer verdict = NULL;
    if (!g_hash_table_lookup_extended(verdicts, file->name, NULL, &verdict) &&
        !is_leftover_name(file->name, sweep))
        return FALSE;
    return GPOINTER_TO_UINT(verdict) == SUPERSEDED ||
           (GPOINTER_TO_UINT(verdict) == LEFTOVER && file->stat.mtime <= g_get_real_time() - sweep.age);
}

gboolean sketch_store_sweep(const SketchStore *store, MetaTable *table, SketchSweep sweep,
                            MetaCleanup *cleanup, GError **error)
{
    if (store->files == NULL)
        return TRUE;
    if (store->is_in_table && !sweep.dry_run && !meta_table_check_writable(table, error))
        return FALSE;
    /* Files before entries, so that one which is written in between does not lose its sidecar. */
    MetaStorage *storage = store->files->storage;
    g_autoptr(GPtrArray) files = meta_storage_list(storage, store->directory, META_LIST_STATS, error);
    if (files == NULL || files->len == 0)
        return files != NULL;
    g_autoptr(GHashTable) verdicts = judge_entries(store, table, error);
    if (verdicts == NULL)
        return FALSE;
    /* By name, an entry's statistics go before its sidecar. */
    for (guint i = 0; i < files->len; i++) {
        const MetaDirEntry *file = files->pdata[i];
        if (file->stat.is_directory || !is_dead(file, verdicts, sweep)) {
            cleanup->kept_count += !file->stat.is_directory;
            continue;
        }
        g_autofree char *path = sketch_store_path(store, file->name);
        if (!sweep.dry_run && !(meta_keep_going(error) && meta_storage_delete(storage, path, error)))
            return FALSE;
        g_autofree char *shown = sketch_store_shown_path(store, file->name);
        g_ptr_array_add(cleanup->removed, meta_dir_entry_new(shown, &file->stat));
    }
    return TRUE;
}
