/* A warehouse: <database>/<table>/, each table with the tree that it would have as a mount of its own. */
#include "fs/views/items.h"
#include "fs/views/views.h"
#include "meta/base/name.h"

static const char readme[] =
    "This is an Apache Paimon warehouse, shown by paimonfs. Reading it never changes a table.\n"
    "\n"
    "  tables.jsonl       a line for each table\n"
    "  DATABASE/TABLE/    a table, with a README, a control file and an errors.jsonl of its own\n"
    "  errors.jsonl       failures outside any table\n"
    "\n"
    "From this directory, try:\n"
    "\n"
    "  jq -r '[.database, .table, .commitTime // .error] | @tsv' tables.jsonl\n"
    "  jq -r '[.fileSize, input_filename] | @tsv' */*/latest/summary.json | sort -rn | head\n";

static gboolean is_taken(const char *name)
{
    for (const FsSpec *row = fs_warehouse_root.children; row->name != NULL; row++)
        if (g_str_equal(row->name, name))
            return TRUE;
    return FALSE;
}

/* Those of the databases, or with `database` those of its tables. */
static MetaDirectories *directories_of(FsMount *mount, const char *database, GError **error)
{
    g_autofree char *stored = fs_mount_stored_path(database);
    return meta_table_directories(mount->top->meta, stored, error);
}

/* Whether the tree has "database" or "database/table", by the listing above it. ENOENT if nothing is there.
 */
static gboolean check_shown(const MetaDirectories *directories, const char *path, GError **error)
{
    g_autofree char *stored = fs_mount_stored_path(path);
    const char *name = meta_path_name(stored);
    if (!meta_names_contain(directories->all, name))
        return fs_no_such_name(error);
    if (meta_names_contain(directories->links, name))
        meta_fail(
            error, ELOOP,
            "it is a symbolic link, which a warehouse does not follow; mount a table behind it by itself");
    else if (is_taken(path))
        meta_fail(error, EEXIST, "the mount has a file of this name; mount each of its tables by itself");
    else
        return TRUE;
    return meta_blame(error, stored);
}

/* The name of the database with this directory, or NULL. */
static char *database_in(const char *directory)
{
    return g_str_has_suffix(directory, FS_DATABASE_SUFFIX)
               ? g_strndup(directory, strlen(directory) - strlen(FS_DATABASE_SUFFIX))
               : NULL;
}

static gboolean list_databases(const FsNode *root, MetaNameSink *stems, GError **error)
{
    g_autoptr(MetaDirectories) directories = directories_of(root->mount, "", error);
    for (guint i = 0; directories != NULL && i < directories->all->names->len; i++) {
        const char *name = directories->all->names->pdata[i];
        g_autofree char *database = database_in(name);
        if (database != NULL && !is_taken(database) && !meta_names_contain(directories->links, name))
            stems->add(stems, database);
    }
    return directories != NULL;
}

static gboolean list_tables(const FsNode *database, MetaNameSink *stems, GError **error)
{
    g_autoptr(MetaDirectories) tables = directories_of(database->mount, database->path, error);
    for (guint i = 0; tables != NULL && i < tables->all->names->len; i++)
        if (!meta_names_contain(tables->links, tables->all->names->pdata[i]))
            stems->add(stems, tables->all->names->pdata[i]);
    return tables != NULL;
}

static gboolean bind_database(FsNode *node, const char *stem G_GNUC_UNUSED, GError **error)
{
    g_autoptr(MetaDirectories) databases = directories_of(node->mount, "", error);
    return databases != NULL && check_shown(databases, node->path, error);
}

static gboolean bind_table(FsNode *node, const char *stem G_GNUC_UNUSED, GError **error)
{
    g_autofree char *database = g_path_get_dirname(node->path);
    g_autoptr(MetaDirectories) tables = directories_of(node->mount, database, error);
    if (tables == NULL || !check_shown(tables, node->path, error))
        return FALSE;
    node->table = fs_mount_open_table(node->mount, node->path, error);
    if (node->table == NULL)
        return FALSE;
    meta_branch_unref(node->branch);
    node->branch = meta_branch_new(node->table->meta, META_MAIN_BRANCH);
    node->mtime = node->table->meta->root.mtime;
    return TRUE;
}

/* What a line of tables.jsonl is about: a table, or a whole database whose tables are out of reach. */
typedef struct {
    char *database;
    char *table;
    GError *failure; /* if it is known already */
} Subject;

static void subject_clear(gpointer data)
{
    Subject *subject = data;
    g_free(subject->database);
    g_free(subject->table);
    g_clear_error(&subject->failure);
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
        return fs_fail_as_damage(error);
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
    const Subject *subject = &g_array_index(catalog->subjects, Subject, index);
    meta_out_string(line->text, "database", subject->database);
    meta_out_string(line->text, "table", subject->table);
    if (subject->failure != NULL) {
        g_propagate_error(error, g_error_copy(subject->failure));
        return FALSE;
    }
    g_autofree char *path = meta_path_join(subject->database, subject->table);
    FsTable *table = fs_mount_open_table(catalog->mount, path, error);
    if (table != NULL)
        meta_out_string(line->text, "location", table->meta->storage->location);
    return table != NULL && write_state(table, line, error);
}

static void add_subjects(const Catalog *catalog, const MetaDirectories *databases, const char *directory)
{
    g_autofree char *database = database_in(directory);
    if (database == NULL)
        return;
    GError *failure = NULL;
    g_autoptr(MetaDirectories) tables = check_shown(databases, database, &failure)
                                            ? directories_of(catalog->mount, database, &failure)
                                            : NULL;
    if (tables == NULL)
        g_array_append_vals(catalog->subjects, &(Subject){g_strdup(database), NULL, failure}, 1);
    for (guint i = 0; tables != NULL && i < tables->all->names->len; i++) {
        Subject subject = {g_strdup(database), g_strdup(tables->all->names->pdata[i]), NULL};
        g_autofree char *path = meta_path_join(database, subject.table);
        check_shown(tables, path, &subject.failure);
        g_array_append_val(catalog->subjects, subject);
    }
}

static gboolean render_tables(const FsNode *node, FsOutput *out, GError **error)
{
    g_autoptr(MetaDirectories) databases = directories_of(node->mount, "", error);
    if (databases == NULL)
        return FALSE;
    g_autoptr(GArray) subjects = g_array_new(FALSE, FALSE, sizeof(Subject));
    g_array_set_clear_func(subjects, subject_clear);
    const Catalog catalog = {node->mount, subjects};
    for (guint i = 0; i < databases->all->names->len; i++)
        add_subjects(&catalog, databases, databases->all->names->pdata[i]);
    return fs_render_items(node->table->meta->storage, subjects->len, write_table, &catalog, out, error);
}

static const FsSpec database_rows[] = {
    {.suffix = "",
     .kind = FS_DIRECTORY,
     .flags = FS_GUARDED,
     .list = list_tables,
     .bind = bind_table,
     .children = fs_table_rows},
    {0},
};

static const FsSpec warehouse_rows[] = {
    {.name = "README", .flags = FS_FIXED, .text = readme},
    {.name = "tables.jsonl", .flags = FS_OWNER_ONLY, .render = render_tables},
    {.name = "errors.jsonl", .flags = FS_OWNER_ONLY, .render = fs_render_errors},
    {.suffix = "",
     .kind = FS_DIRECTORY,
     .flags = FS_GUARDED,
     .list = list_databases,
     .bind = bind_database,
     .children = database_rows},
    {0},
};

const FsSpec fs_warehouse_root = {
    .name = "", .kind = FS_DIRECTORY, .flags = FS_GUARDED, .children = warehouse_rows};
