/*
 * Which files check --data reads. One pass over the manifests learns the roots of each file, whatever levels
 * it has been at. A second gathers the files, a few thousand at a time, for all cores to read.
 */
#include "meta/base/parallel.h"
#include "meta/check/data.h"
#include "meta/check/key-ranges.h"
#include "meta/files/bucket-function.h"
#include "meta/manifest/scan.h"

#define BATCH_SIZE 4096

typedef struct {
    MetaHash key;
    MetaRootSet roots;
    MetaRootSet readers;
    gboolean is_live; /* in some root, and so more than a changelog */
    gboolean is_taken;
} Use;

/* The files of the batch that were written under one schema of one branch. */
typedef struct {
    MetaFileSet *files;
    gboolean bucket_key_was_retyped;
} Group;

typedef struct {
    const Group *group;
    guint index;
    const Use *use;
} Task;

typedef struct {
    MetaFindings *findings;
    MetaRootSet scope;
    GMutex lock; /* guards `uses` in the first pass, and `totals` */
    MetaPackedMap uses;
    gint64 record_count; /* of all the uses */
    MetaDataTotals *totals;
    GHashTable *groups; /* Group, by branch and schema id */
    GArray *tasks;
} Reading;

/* Entries that say the same of a file share a key. */
static MetaHash use_key(const MetaWalkEntry *at)
{
    const MetaEntry *entry = at->entry;
    MetaEntry any_level = *entry;
    any_level.level = 0;
    const gint64 numbers[] = {entry->row_count, entry->delete_row_count, entry->max_sequence,
                              entry->total_buckets, entry->schema_id};
    const MetaSlice claims[] = {{(const guint8 *)numbers, sizeof numbers},
                                entry->min_key,
                                entry->max_key,
                                entry->key_stats.min,
                                entry->key_stats.max,
                                entry->value_stats.min,
                                entry->value_stats.max,
                                entry->value_stats.null_counts.encoded};
    MetaHash key = meta_entry_identity(&any_level);
    for (gsize i = 0; i < G_N_ELEMENTS(claims); i++)
        key = meta_hash_extend(key, claims[i]);
    return key;
}

static MetaRootSet roots_in_scope(const Reading *reading, const MetaWalkEntry *at)
{
    return meta_set_and(at->walk->pool, meta_walk_dependents(at), reading->scope);
}

static gboolean note_use(gpointer user, const MetaWalkEntry *at, GError **error G_GNUC_UNUSED)
{
    Reading *reading = user;
    MetaSetPool *pool = at->walk->pool;
    MetaRootSet roots = roots_in_scope(reading, at);
    if (meta_set_is_empty(roots) || meta_file_name_is_packed(at->entry->file_name))
        return TRUE;
    MetaHash key = use_key(at);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&reading->lock);
    Use *use = meta_packed_map_get(&reading->uses, key, NULL);
    if (meta_set_is_empty(use->roots))
        reading->record_count = meta_add(reading->record_count, at->entry->row_count);
    use->roots = meta_set_or(pool, use->roots, roots);
    use->readers = meta_set_or(pool, use->readers, meta_reads_of_entry(reading->findings, at, roots));
    use->is_live |= !meta_set_is_empty(at->manifest->data.set);
    return TRUE;
}

static void group_free(gpointer group)
{
    meta_file_set_unref(((Group *)group)->files);
    g_free(group);
}

static Group *find_group(Reading *reading, MetaBranch *branch, MetaSchema *written)
{
    g_autofree char *key = g_strdup_printf("%" G_GINT64_FORMAT " %s", written->id, branch->name);
    Group *group = g_hash_table_lookup(reading->groups, key);
    if (group != NULL)
        return group;
    group = g_new(Group, 1);
    *group = (Group){meta_file_set_new(branch, written), meta_bucket_key_was_retyped(branch, written)};
    g_hash_table_insert(reading->groups, g_steal_pointer(&key), group);
    return group;
}

static gboolean add_task(gpointer user, const MetaWalkEntry *at, GError **error)
{
    Reading *reading = user;
    MetaRootSet roots = roots_in_scope(reading, at);
    Use *use = meta_set_is_empty(roots) ? NULL : meta_packed_map_find(&reading->uses, use_key(at));
    if (use == NULL || use->is_taken)
        return TRUE;
    MetaBranch *branch = meta_walk_last_branch(at->walk, roots);
    g_autoptr(MetaSchema) written = meta_schema_load(branch, at->entry->schema_id, NULL);
    /* A schema that cannot be read is a finding already. */
    if (written == NULL)
        return TRUE;
    Group *group = find_group(reading, branch, written);
    if (!meta_file_set_add(group->files, at->entry, error))
        return FALSE;
    Task task = {group, group->files->files->len - 1, use};
    /* The branch's present options say where it is, and not those of its own schema. */
    g_autofree char *directory = g_strndup(at->path, strlen(at->path) - at->entry->file_name.size);
    g_array_index(group->files->files, MetaDataFile, task.index).directory =
        g_string_chunk_insert_const(group->files->strings, directory);
    g_array_append_val(reading->tasks, task);
    use->is_taken = TRUE;
    return TRUE;
}

typedef struct {
    MetaInspection inspection;
    GError *failure; /* kept apart, as the manifest is not to blame for it */
} Visit;

static gboolean inspect_entry(gpointer user, const MetaEntry *entry, GError **error G_GNUC_UNUSED)
{
    Visit *visit = user;
    visit->inspection.entry = entry;
    meta_inspect(&visit->inspection, &visit->failure);
    return TRUE;
}

static gboolean run_task(gsize index, gpointer user, GError **error)
{
    Reading *reading = user;
    MetaFindings *findings = reading->findings;
    const Task *task = &g_array_index(reading->tasks, Task, index);
    const MetaDataFile *file = &g_array_index(task->group->files->files, MetaDataFile, task->index);
    g_autofree char *path = meta_file_finding_path(file);
    Visit visit = {.inspection = {.findings = findings,
                                  .file = file,
                                  .latest = meta_findings_schema(findings, meta_set_last(task->use->roots)),
                                  .path = path,
                                  .roots = task->use->roots,
                                  .readers = task->use->readers,
                                  .is_changelog = !task->use->is_live,
                                  .bucket_key_was_retyped = task->group->bucket_key_was_retyped}};
    g_autoptr(GError) failure = NULL;
    g_autofree char *manifest = meta_manifest_path(file->manifest);
    if (!meta_manifest_visit_at(findings->walk->table, &(MetaManifestRef){.name = file->manifest},
                                file->position, inspect_entry, &visit, &failure))
        return meta_findings_absorb(findings, manifest, "manifest", failure, task->use->roots, error);
    if (visit.failure != NULL)
        return meta_pass_on(&visit.failure, error);

    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&reading->lock);
    reading->totals->file_count += visit.inspection.is_read;
    reading->totals->record_count += visit.inspection.is_read ? file->row_count : 0;
    reading->totals->keys_are_in_place &=
        visit.inspection.keys_are_in_place || meta_set_is_empty(task->use->readers);
    return TRUE;
}

static gboolean run_tasks(Reading *reading, GError **error)
{
    gboolean ok = meta_parallel_for(reading->tasks->len, meta_core_count(), run_task, reading, error);
    g_array_set_size(reading->tasks, 0);
    g_hash_table_remove_all(reading->groups);
    return ok;
}

static gboolean read_files(Reading *reading, GError **error)
{
    MetaWalk *walk = reading->findings->walk;
    meta_progress_begin(walk->options.progress, reading->record_count, "rows");
    for (guint i = 0; i < meta_packed_map_count(&walk->manifests); i++) {
        const MetaWalkManifest *manifest = meta_packed_map_at(&walk->manifests, MetaWalkManifest, i);
        if (meta_set_meets(manifest->data.set, reading->scope) ||
            meta_set_meets(manifest->log.set, reading->scope))
            meta_walk_revisit_one(walk, manifest, add_task, reading);
        if (!meta_walk_keep_going(walk, error) ||
            (reading->tasks->len >= BATCH_SIZE && !run_tasks(reading, error)))
            return FALSE;
    }
    return run_tasks(reading, error);
}

gboolean meta_check_data(MetaFindings *findings, MetaRootSet scope, MetaDataTotals *totals, GError **error)
{
    *totals = (MetaDataTotals){.keys_are_in_place = TRUE};
    g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, group_free);
    g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(Task));
    Reading reading = {
        .findings = findings, .scope = scope, .totals = totals, .groups = groups, .tasks = tasks};
    g_mutex_init(&reading.lock);
    meta_packed_map_init(&reading.uses, sizeof(Use));
    gboolean ok =
        meta_walk_revisit(findings->walk, scope, note_use, &reading, error) && read_files(&reading, error);
    meta_packed_map_clear(&reading.uses);
    g_mutex_clear(&reading.lock);
    meta_check_faults(findings);
    return ok;
}
