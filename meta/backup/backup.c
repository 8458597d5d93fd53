/*
 * A copy has no EARLIEST or LATEST hint. Paimon does without, and rsync --link-dest would take one that has
 * the same size and second for unchanged.
 */
#include "meta/backup/backup.h"

#include "meta/base/name.h"
#include "meta/base/out.h"
#include "meta/base/reservation.h"

#define SCHEMA_PREFIX "schema/schema-"
#define STRING_BLOCK_SIZE 16384
#define RESERVE_INTERVAL 1024

/* A file's value in the index. */
typedef struct {
    gint64 size;
    gint64 kind; /* MetaFileKind */
} Stored;

typedef struct {
    MetaSnapshot *snapshot;
    gint64 last_schema_id;
    gint64 current_schema_id; /* the latest of the branch */
    MetaBackup *backup;
    gsize cost;
    MetaReservation *reservation;
} Building;

static const char *keep(Building *building, const char *text)
{
    building->cost += strlen(text) + 1;
    return g_string_chunk_insert(building->backup->strings, text);
}

static gboolean add_file(Building *building, MetaFileKind kind, const char *path, gint64 size, GError **error)
{
    return meta_path_index_add(building->backup->paths, path, &(Stored){size, kind}, error);
}

static gboolean add_schema(Building *building, gint64 id, GError **error)
{
    g_autofree char *path = g_strdup_printf(SCHEMA_PREFIX "%" G_GINT64_FORMAT, id);
    building->last_schema_id = MAX(building->last_schema_id, id);
    return add_file(building, META_FILE_SCHEMA, path, META_ABSENT, error);
}

static gboolean add_external(Building *building, const MetaNamedFile *file, GError **error)
{
    GArray *external = building->backup->external;
    MetaNamedFile kept = {file->kind, keep(building, file->path), keep(building, file->external), file->size};
    g_array_append_val(external, kept);
    building->cost += sizeof kept;
    /* Sorting takes a second array. */
    return external->len % RESERVE_INTERVAL != 0 ||
           meta_reservation_resize(building->reservation, building->cost + external->len * sizeof kept,
                                   external->len, error);
}

static gboolean add_named_file(gpointer user, const MetaNamedFile *file, GError **error)
{
    Building *building = user;
    gint64 id = 0;
    if (file->external != NULL)
        return add_external(building, file, error);
    if (file->kind == META_FILE_SCHEMA && meta_name_parse_id(meta_path_name(file->path), "schema-", &id))
        return add_schema(building, id, error);
    return file->kind == META_FILE_ROOT || add_file(building, file->kind, file->path, file->size, error);
}

static gboolean add_older_schemas(Building *building, GError **error)
{
    g_autoptr(MetaIds) ids = meta_branch_ids(building->snapshot->branch, META_SCHEMAS, error);
    for (gsize i = 0; ids != NULL && i < ids->count && ids->ids[i] <= building->last_schema_id; i++)
        if (!add_schema(building, ids->ids[i], error))
            return FALSE;
    return ids != NULL;
}

static gboolean add_ties(Building *building, GError **error)
{
    static const char *const options[] = {
        "branch",
        "scan.fallback-branch",
        "scan.primary-branch",
        "scan.fallback-snapshot-branch",
        "scan.fallback-delta-branch",
        "data-file.external-paths",
        "global-index.external-path",
    };
    g_autoptr(MetaSchema) schema =
        meta_schema_load(building->snapshot->branch, building->last_schema_id, error);
    /* Paimon reads even an old snapshot under today's options, and so with today's other branches. */
    g_autoptr(MetaSchema) current =
        meta_schema_load(building->snapshot->branch, building->current_schema_id, NULL);
    for (gsize i = 0; schema != NULL && i < G_N_ELEMENTS(options); i++) {
        const char *value = meta_schema_option(schema, options[i], "");
        if (*value == '\0' && current != NULL && g_str_has_prefix(options[i], "scan."))
            value = meta_schema_option(current, options[i], "");
        if (*value == '\0' || (g_str_equal(options[i], "branch") && g_str_equal(value, META_MAIN_BRANCH)))
            continue;
        MetaBackupTie tie = {options[i], keep(building, value)};
        g_array_append_val(building->backup->ties, tie);
    }
    return schema != NULL;
}

/* A tag names the changelog of its snapshot without keeping it. As a snapshot it would promise it. */
static GBytes *snapshot_json(const MetaSnapshot *snapshot)
{
    if (snapshot->series != META_TAGS || snapshot->lists[META_CHANGELOG_LIST].name == NULL)
        return g_bytes_ref(snapshot->stored->bytes);
    g_autoptr(MetaJson) json = meta_json_copy(snapshot->json);
    meta_json_remove(json, "changelogManifestList");
    meta_json_remove(json, "changelogManifestListSize");
    meta_json_remove(json, "changelogRecordCount");
    GString *text = g_string_new(NULL);
    meta_out_json(text, NULL, json);
    meta_out_indent(text);
    return g_string_free_to_bytes(text);
}

static int compare_external(gconstpointer a, gconstpointer b)
{
    return strcmp(((const MetaNamedFile *)a)->path, ((const MetaNamedFile *)b)->path);
}

static void sort_without_repeats(GArray *external)
{
    g_array_sort(external, compare_external);
    MetaNamedFile *files = (MetaNamedFile *)(void *)external->data;
    guint count = 0;
    for (guint i = 0; i < external->len; i++)
        if (count == 0 || compare_external(&files[count - 1], &files[i]) != 0)
            files[count++] = files[i];
    g_array_set_size(external, count);
}

static gpointer load_backup(gpointer user, gsize *cost, GError **error)
{
    Building *building = user;
    const MetaSnapshot *snapshot = building->snapshot;
    MetaCache *cache = snapshot->branch->table->config->cache;
    g_autoptr(MetaBackup) backup = g_atomic_rc_box_new(MetaBackup);
    *backup = (MetaBackup){.branch = g_atomic_rc_box_acquire(snapshot->branch),
                           .paths = meta_path_index_new(cache, sizeof(Stored)),
                           .external = g_array_new(FALSE, FALSE, sizeof(MetaNamedFile)),
                           .ties = g_array_new(FALSE, FALSE, sizeof(MetaBackupTie)),
                           .snapshot_json = snapshot_json(snapshot),
                           .strings = g_string_chunk_new(STRING_BLOCK_SIZE)};
    building->backup = backup;
    g_autofree char *root = g_strdup_printf("snapshot/snapshot-%" G_GINT64_FORMAT, snapshot->id);
    g_auto(MetaReservation) reservation = {.cache = cache};
    building->reservation = &reservation;
    if (!add_file(building, META_FILE_ROOT, root, META_ABSENT, error) ||
        !meta_snapshot_visit_files(snapshot, add_named_file, building, error) ||
        !add_older_schemas(building, error) || !add_ties(building, error))
        return NULL;
    sort_without_repeats(backup->external);
    *cost = building->cost + STRING_BLOCK_SIZE + g_bytes_get_size(backup->snapshot_json);
    return meta_path_index_finish(backup->paths, cost, error) ? g_steal_pointer(&backup) : NULL;
}

MetaBackup *meta_backup_load(MetaSnapshot *snapshot, gint64 last_schema_id, GError **error)
{
    static const MetaCacheKind kind = {load_backup, (GDestroyNotify)meta_backup_unref};
    Building building = {.snapshot = snapshot, .last_schema_id = last_schema_id};
    if (!meta_branch_latest_id(snapshot->branch, META_SCHEMAS, &building.current_schema_id, error))
        return NULL;
    g_autofree char *name = g_strdup_printf("%s/%" G_GINT64_FORMAT "/%" G_GINT64_FORMAT, snapshot->path,
                                            last_schema_id, building.current_schema_id);
    g_autofree char *key = meta_hash_key(name, snapshot->stored->hash);
    return meta_table_cached(snapshot->branch->table, &kind, key, META_FOREVER, &building, error);
}

static void backup_clear(gpointer data)
{
    MetaBackup *backup = data;
    meta_branch_unref(backup->branch);
    meta_path_index_free(backup->paths);
    g_array_unref(backup->external);
    g_array_unref(backup->ties);
    g_bytes_unref(backup->snapshot_json);
    g_string_chunk_free(backup->strings);
}

void meta_backup_unref(MetaBackup *backup)
{
    g_atomic_rc_box_release_full(backup, backup_clear);
}

gboolean meta_backup_check_stands_alone(const MetaBackup *backup, GError **error)
{
    if (backup->external->len > 0)
        return meta_fail(error, EOPNOTSUPP,
                         "a copy would not stand alone: %u of its files are named by full URI, such as %s",
                         backup->external->len, g_array_index(backup->external, MetaNamedFile, 0).external);
    if (backup->ties->len == 0)
        return TRUE;
    const MetaBackupTie *tie = &g_array_index(backup->ties, MetaBackupTie, 0);
    return meta_fail(error, EOPNOTSUPP, "a copy would not stand alone: the table has the option %s=%s",
                     tie->option, tie->value);
}

gboolean meta_backup_find(const MetaBackup *backup, const char *path, MetaBackupFile *file, GError **error)
{
    Stored stored;
    if (!meta_path_index_find(backup->paths, META_INDEXED_FILE, path, &stored, error))
        return FALSE;
    *file = (MetaBackupFile){path, stored.size, stored.kind};
    return TRUE;
}

typedef struct {
    MetaStorage *storage;
    const char *directory;
    MetaNameSink *names;
} Listing;

static gboolean list_file(gpointer user, const char *name, gconstpointer value, GError **error)
{
    const Listing *listing = user;
    Stored stored;
    memcpy(&stored, value, sizeof stored);
    gboolean exists = TRUE;
    /* An orphan cleanup that does not know of these deletes them, and a table is whole without them. */
    if (stored.kind == META_FILE_SIDECAR || stored.kind == META_FILE_MANIFEST_EXTRA ||
        stored.kind == META_FILE_REASSIGN_PLAN) {
        g_autofree char *path = meta_path_join(listing->directory, name);
        if (!meta_storage_exists(listing->storage, path, &exists, error))
            return FALSE;
    }
    if (exists)
        listing->names->add(listing->names, name);
    return TRUE;
}

gboolean meta_backup_list_files(const MetaBackup *backup, const char *path, MetaNameSink *names,
                                GError **error)
{
    return meta_path_index_visit(backup->paths, META_INDEXED_FILE, path, list_file,
                                 &(Listing){backup->branch->table->storage, path, names}, error);
}

/* A branch's schemas move to the top of the copy; everything else is shared, and keeps its place. */
static char *source_path(const MetaBackup *backup, const MetaBackupFile *file)
{
    return meta_path_join(file->kind == META_FILE_SCHEMA ? backup->branch->directory : "", file->path);
}

static gboolean check_size(const MetaBackupFile *file, const char *source, gint64 size, GError **error)
{
    if (file->size == META_ABSENT ? size > 0 : size == file->size)
        return TRUE;
    if (size == 0)
        meta_damaged(error, "it is empty");
    else
        meta_damaged(error, "it has %" G_GINT64_FORMAT " bytes, but the metadata says %" G_GINT64_FORMAT,
                     size, file->size);
    return meta_blame(error, source);
}

gboolean meta_backup_stat(const MetaBackup *backup, const MetaBackupFile *file, MetaStat *stat,
                          GError **error)
{
    g_autofree char *source = source_path(backup, file);
    return meta_table_stat(backup->branch->table, source, stat, error) &&
           check_size(file, source, stat->size, error);
}

MetaFile *meta_backup_open(const MetaBackup *backup, const MetaBackupFile *file, GError **error)
{
    g_autofree char *source = source_path(backup, file);
    g_autoptr(MetaFile) opened = meta_storage_open(backup->branch->table->storage, source, error);
    return opened != NULL && check_size(file, source, opened->stat.size, error) ? g_steal_pointer(&opened)
                                                                                : NULL;
}
