/* A catalog or a warehouse: <database>/<table>/, each with the tree of a table's own mount. */
#include "fs/views/catalog.h"

#include "fs/views/health.h"
#include "fs/views/items.h"
#include "fs/views/views.h"
#include "meta/base/name.h"
#include "meta/base/parallel.h"

static const char readme[] =
    "This is an Apache Paimon catalog, shown by paimonfs. Reading it never changes a table.\n"
    "\n"
    "  tables.jsonl       a line for each table\n"
    "  health.jsonl       what ails each table, and the cure (not listed: it reads every table)\n"
    "  metrics.prom       the same for Prometheus, with sizes and counts (not listed)\n"
    "  DATABASE/TABLE/    a table, with a README, a control file and an errors.jsonl of its own\n"
    "  errors.jsonl       failures outside any table\n"
    "\n"
    "From this directory, try:\n"
    "\n"
    "  jq -r '[.database, .table, .commitTime // .error] | @tsv' tables.jsonl\n"
    "  jq -r '[.fileSize, input_filename] | @tsv' */*/latest/summary.json | sort -rn | head\n";

/* Whether the tree can show the table under its own name; or the database, if `table` is NULL. */
static gboolean check_has_place(const char *database, const char *table, GError **error)
{
    for (const FsSpec *row = fs_catalog_root.children; table == NULL && row->name != NULL; row++)
        if (g_str_equal(row->name, database))
            return meta_fail(error, EEXIST,
                             "%s" META_DATABASE_SUFFIX
                             ": the mount has a file of this name; mount each of its tables by itself",
                             database);
    return meta_name_is_plain(meta_slice_of_string(table != NULL ? table : database)) ||
           meta_fail(error, EINVAL, "no directory can have this name; open the table with -o table=");
}

static gboolean list_names(const FsNode *parent, MetaNameSink *stems, GError **error)
{
    const char *database = *parent->path != '\0' ? parent->path : NULL;
    g_autoptr(MetaCatalogListing) listing = meta_catalog_list(parent->mount->catalog, database, error);
    for (guint i = 0; listing != NULL && i < listing->names->names->len; i++) {
        const char *name = listing->names->names->pdata[i];
        if (check_has_place(database != NULL ? database : name, database != NULL ? name : NULL, NULL) &&
            !meta_names_contain(listing->links, name))
            stems->add(stems, name);
    }
    if (listing != NULL && database != NULL)
        fs_mount_note_listing(parent->mount, database);
    return listing != NULL;
}

/* A database with a table in use is known to be there, even while the catalog is down. */
static gboolean bind_database(FsNode *node, const char *stem, GError **error)
{
    g_autoptr(GError) failure = NULL;
    return meta_catalog_check_listed(node->mount->catalog, stem, NULL, &failure) ||
           (node->mount->is_remote && !meta_error_is_missing(failure) && meta_keep_going(NULL) &&
            fs_mount_uses_database(node->mount, stem)) ||
           meta_pass_on(&failure, error);
}

static gboolean bind_table(FsNode *node, const char *stem, GError **error)
{
    g_autofree char *database = g_path_get_dirname(node->path);
    node->table = fs_mount_find_table(node->mount, database, stem, error);
    if (node->table != NULL && !node->mount->is_remote)
        node->mtime = node->table->meta->root.mtime;
    return node->table != NULL;
}

static void subject_clear(gpointer data)
{
    FsSubject *subject = data;
    g_free(subject->database);
    g_free(subject->table);
    g_clear_error(&subject->failure);
}

FsTable *fs_subject_open(FsMount *mount, const FsSubject *subject, GError **error)
{
    if (subject->failure == NULL)
        return fs_mount_open_table(mount, subject->database, subject->table, error);
    meta_fail_as(subject->failure, error);
    return NULL;
}

guint fs_subjects_parallelism(const FsMount *mount)
{
    return mount->is_remote ? META_REMOTE_PARALLELISM : meta_core_count();
}

typedef struct {
    FsMount *mount;
    GArray *subjects;
} Catalog;

static gboolean write_state(FsTable *table, FsItem *line, GError **error)
{
    g_autoptr(MetaBranch) branch = meta_branch_open(table->meta, NULL, error);
    g_autoptr(MetaSchema) schema = branch != NULL ? meta_schema_load_latest(branch, error) : NULL;
    g_autoptr(MetaSnapshot) latest = NULL;
    if (schema == NULL || !meta_snapshot_load_latest(branch, &latest, error))
        return meta_deny_absence(error);
    meta_out_string(line->text, "branch", branch->name);
    fs_write_schema_keys(line->text, schema);
    meta_out_optional(line->text, "latestSnapshotId", latest != NULL ? latest->id : META_ABSENT);
    meta_out_instant(line->text, "commitTime", latest != NULL ? latest->time_millis : META_ABSENT);
    meta_out_optional(line->text, "totalRecordCount",
                      latest != NULL ? latest->total_record_count : META_ABSENT);
    line->mtime = MAX(schema->stored->stat.mtime, latest != NULL ? latest->stored->stat.mtime : 0);
    return TRUE;
}

static gboolean write_table(gconstpointer user, gsize index, FsItem *line, GError **error)
{
    const Catalog *catalog = user;
    const FsSubject *subject = &g_array_index(catalog->subjects, FsSubject, index);
    meta_out_string(line->text, "database", subject->database);
    meta_out_string(line->text, "table", subject->table);
    FsTable *table = fs_subject_open(catalog->mount, subject, error);
    if (table != NULL)
        meta_out_string(line->text, "location", table->meta->storage->location);
    return table != NULL && write_state(table, line, error);
}

static void add_subjects(const Catalog *catalog, const char *database)
{
    GError *failure = NULL;
    g_autoptr(MetaCatalogListing) tables =
        meta_catalog_check_listed(catalog->mount->catalog, database, NULL, &failure) &&
                check_has_place(database, NULL, &failure)
            ? meta_catalog_list(catalog->mount->catalog, database, &failure)
            : NULL;
    if (tables == NULL)
        g_array_append_vals(catalog->subjects, &(FsSubject){g_strdup(database), NULL, failure}, 1);
    for (guint i = 0; tables != NULL && i < tables->names->names->len; i++) {
        FsSubject subject = {g_strdup(database), g_strdup(tables->names->names->pdata[i]), NULL};
        check_has_place(database, subject.table, &subject.failure);
        g_array_append_val(catalog->subjects, subject);
    }
}

GArray *fs_subjects_list(FsMount *mount, GError **error)
{
    g_autoptr(MetaCatalogListing) databases = meta_catalog_list(mount->catalog, NULL, error);
    if (databases == NULL)
        return NULL;
    const Catalog catalog = {mount, g_array_new(FALSE, FALSE, sizeof(FsSubject))};
    g_array_set_clear_func(catalog.subjects, subject_clear);
    for (guint i = 0; i < databases->names->names->len; i++)
        add_subjects(&catalog, databases->names->names->pdata[i]);
    return catalog.subjects;
}

static gboolean render_tables(const FsNode *node, FsOutput *out, GError **error)
{
    g_autoptr(GArray) subjects = fs_subjects_list(node->mount, error);
    return subjects != NULL && fs_render_items(fs_subjects_parallelism(node->mount), subjects->len,
                                               write_table, &(Catalog){node->mount, subjects}, out, error);
}

static const FsSpec database_rows[] = {
    {.suffix = "",
     .kind = FS_DIRECTORY,
     .flags = FS_GUARDED,
     .list = list_names,
     .bind = bind_table,
     .children = fs_table_rows},
    {0},
};

static const FsSpec catalog_rows[] = {
    {.name = "README", .flags = FS_FIXED, .text = readme},
    {.name = "tables.jsonl", .flags = FS_OWNER_ONLY, .render = render_tables},
    {.name = "health.jsonl", .flags = FS_OWNER_ONLY | FS_UNLISTED, .render = fs_render_catalog_health},
    {.name = "metrics.prom", .flags = FS_OWNER_ONLY | FS_UNLISTED, .render = fs_render_catalog_metrics},
    {.name = "errors.jsonl", .flags = FS_OWNER_ONLY, .render = fs_render_errors},
    {.suffix = "",
     .kind = FS_DIRECTORY,
     .flags = FS_GUARDED,
     .list = list_names,
     .bind = bind_database,
     .children = database_rows},
    {0},
};

const FsSpec fs_catalog_root = {
    .name = "", .kind = FS_DIRECTORY, .flags = FS_GUARDED, .children = catalog_rows};
