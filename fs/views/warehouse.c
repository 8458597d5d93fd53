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

static gboolean find_databases(const FsNode *root, GPtrArray *names, GError **error)
{
    g_autoptr(MetaNames) directories = meta_table_directories(root->table->meta, "", "", error);
    for (guint i = 0; directories != NULL && i < directories->names->len; i++) {
        const char *name = directories->names->pdata[i];
        g_autofree char *stem = g_str_has_suffix(name, FS_DATABASE_SUFFIX)
                                    ? g_strndup(name, strlen(name) - strlen(FS_DATABASE_SUFFIX))
                                    : NULL;
        if (stem != NULL && !is_taken(stem))
            g_ptr_array_add(names, g_steal_pointer(&stem));
    }
    return directories != NULL;
}

static gboolean list_databases(const FsNode *root, MetaNameSink *stems, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    gboolean ok = find_databases(root, names, error);
    for (guint i = 0; i < names->len; i++)
        stems->add(stems, names->pdata[i]);
    return ok;
}

static MetaNames *tables_of(FsMount *mount, const char *database, GError **error)
{
    g_autofree char *stored = fs_mount_stored_path(database);
    return meta_table_directories(mount->top->meta, stored, "", error);
}

static gboolean list_tables(const FsNode *database, MetaNameSink *stems, GError **error)
{
    return fs_list_names(tables_of(database->mount, database->path, error), stems);
}

static gboolean bind_database(FsNode *node, const char *stem, GError **error)
{
    g_autofree char *stored = fs_mount_stored_path(stem);
    g_autoptr(MetaNames) directories = meta_table_directories(node->table->meta, "", "", error);
    return directories != NULL && (meta_names_contain(directories, stored) || fs_no_such_name(error));
}

static gboolean bind_table(FsNode *node, const char *stem, GError **error)
{
    g_autofree char *database = g_path_get_dirname(node->path);
    g_autoptr(MetaNames) tables = tables_of(node->mount, database, error);
    if (tables == NULL || !(meta_names_contain(tables, stem) || fs_no_such_name(error)))
        return FALSE;
    node->table = fs_mount_open_table(node->mount, node->path, error);
    if (node->table == NULL)
        return FALSE;
    meta_branch_unref(node->branch);
    node->branch = meta_branch_new(node->table->meta, META_MAIN_BRANCH);
    node->mtime = node->table->meta->root.mtime;
    return TRUE;
}

typedef struct {
    FsMount *mount;
    GPtrArray *paths; /* "database/table"; or "database" alone, if that could not be listed */
} Catalog;

static gboolean write_state(FsTable *table, FsItem *line, GError **error)
{
    g_autoptr(MetaBranch) branch = meta_branch_new(table->meta, META_MAIN_BRANCH);
    g_autoptr(MetaSchema) schema = meta_schema_load_latest(branch, error);
    g_autoptr(MetaSnapshot) latest = NULL;
    if (schema == NULL || !meta_snapshot_load_latest(branch, &latest, error))
        return fs_fail_as_damage(error);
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
    const char *path = catalog->paths->pdata[index];
    g_auto(GStrv) names = g_strsplit(path, "/", 2);
    meta_out_string(line->text, "database", names[0]);
    meta_out_string(line->text, "table", names[1]);
    if (names[1] == NULL) {
        g_autoptr(MetaNames) tables = tables_of(catalog->mount, path, error);
        return tables != NULL &&
               meta_fail(error, EIO, "listing the database failed once; read this file again");
    }
    FsTable *table = fs_mount_open_table(catalog->mount, path, error);
    if (table != NULL)
        meta_out_string(line->text, "location", table->meta->storage->location);
    return table != NULL && write_state(table, line, error);
}

static gboolean render_tables(const FsNode *node, FsOutput *out, GError **error)
{
    g_autoptr(GPtrArray) databases = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (!find_databases(node, databases, error))
        return FALSE;
    for (guint i = 0; i < databases->len; i++) {
        g_autoptr(MetaNames) tables = tables_of(node->mount, databases->pdata[i], NULL);
        if (tables == NULL)
            g_ptr_array_add(paths, g_strdup(databases->pdata[i]));
        for (guint j = 0; tables != NULL && j < tables->names->len; j++)
            g_ptr_array_add(paths, meta_path_join(databases->pdata[i], tables->names->pdata[j]));
    }
    return fs_render_items(node->table->meta->storage, paths->len, write_table,
                           &(Catalog){node->mount, paths}, out, error);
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
