#include "fs/tree/node.h"

#include "meta/base/name.h"

gboolean fs_no_such_name(GError **error)
{
    return meta_fail(error, ENOENT, "%s", g_strerror(ENOENT));
}

gboolean fs_fail_as_changed(GError **error)
{
    return meta_fail(error, ESTALE, "it has changed since it was looked up");
}

void fs_node_set_item(FsNode *node, const char *item)
{
    char *copy = g_strdup(item);
    g_free(node->item);
    node->item = copy;
}

gboolean fs_node_check_needs(const FsNode *node, GError **error)
{
    FsFlags flags = node->spec->flags;
    if ((flags & (FS_SHOWS_VALUES | FS_READS_ROWS)) && meta_table_hides_values(node->table->meta))
        return meta_fail(error, EACCES, META_QUERY_AUTH_REFUSAL);
    if (flags & FS_NEEDS_SCHEMA)
        return node->schema != NULL || meta_fail_as(node->failure, error);
    return !(flags & FS_NEEDS_SNAPSHOT) || node->snapshot != NULL || meta_fail_as(node->failure, error);
}

static void node_clear(gpointer data)
{
    FsNode *node = data;
    g_free(node->path);
    g_free(node->item);
    g_clear_pointer(&node->branch, meta_branch_unref);
    g_clear_pointer(&node->stored, meta_stored_unref);
    g_clear_pointer(&node->snapshot, meta_snapshot_unref);
    g_clear_pointer(&node->schema, meta_schema_unref);
    g_clear_error(&node->failure);
}

void fs_node_unref(FsNode *node)
{
    g_atomic_rc_box_release_full(node, node_clear);
}

static gpointer acquire(gpointer box)
{
    return box != NULL ? g_atomic_rc_box_acquire(box) : NULL;
}

/* The step from a table's root to what is read from the table. */
static gboolean enter_table(FsNode *node, GError **error)
{
    if (!fs_mount_refresh_table(node->mount, node->table, error))
        return FALSE;
    node->branch = meta_branch_new(node->table->meta, META_MAIN_BRANCH);
    return TRUE;
}

FsNode *fs_node_bind_child(const FsNode *parent, const FsSpec *spec, const char *name, const char *stem,
                           GError **error)
{
    g_autoptr(FsNode) node = g_atomic_rc_box_new(FsNode);
    *node = (FsNode){.spec = spec,
                     .path = meta_path_join(parent->path, name),
                     .size = -1,
                     .mount = parent->mount,
                     .table = parent->table,
                     .branch = acquire(parent->branch),
                     .version = parent->version,
                     .mtime = parent->mtime,
                     .item = g_strdup(parent->item),
                     .stored = acquire(parent->stored),
                     .snapshot = acquire(parent->snapshot),
                     .schema = acquire(parent->schema),
                     .reading = parent->reading,
                     .last_schema_id = parent->last_schema_id,
                     .failure = parent->failure != NULL ? g_error_copy(parent->failure) : NULL};
    gboolean enters = parent->spec->children == fs_table_root.children && !(spec->flags & FS_OWN);
    if ((enters && !enter_table(node, error)) || (spec->bind != NULL && !spec->bind(node, stem, error)))
        return NULL;
    if (node->branch != NULL && meta_table_hides_values(node->branch->table))
        node->version = meta_hash_extend(node->version, meta_slice_of_string("without values"));
    return g_steal_pointer(&node);
}

/* What `name` is without the row's suffix; NULL if the row cannot have that name. */
static char *stem_of(const FsSpec *spec, const char *name)
{
    if (spec->name != NULL)
        return g_str_equal(spec->name, name) ? g_strdup(name) : NULL;
    return g_str_has_suffix(name, spec->suffix) && strlen(name) > strlen(spec->suffix)
               ? g_strndup(name, strlen(name) - strlen(spec->suffix))
               : NULL;
}

/* TRUE with no `*child` if no row has the name. */
static gboolean find_child(const FsNode *parent, const FsSpec *rows, const char *name, FsNode **child,
                           GError **error)
{
    for (const FsSpec *spec = rows; fs_spec_is_row(spec) && *child == NULL; spec++) {
        if (spec->include != NULL) {
            if (!find_child(parent, spec->include, name, child, error))
                return FALSE;
            continue;
        }
        g_autofree char *stem = stem_of(spec, name);
        g_autoptr(GError) failure = NULL;
        *child = stem != NULL ? fs_node_bind_child(parent, spec, name, stem, &failure) : NULL;
        if (!meta_forgive_missing(failure, error))
            return FALSE;
    }
    return TRUE;
}

gboolean fs_node_check_directory(const FsNode *node, GError **error)
{
    if (node->spec->kind != FS_DIRECTORY)
        return meta_fail(error, ENOTDIR, "%s", g_strerror(ENOTDIR));
    return fs_node_check_needs(node, error) || meta_deny_absence(error);
}

static const FsSpec *root_spec(const FsMount *mount)
{
    return mount->is_catalog ? &fs_catalog_root : &fs_table_root;
}

static FsNode *root_new(FsMount *mount)
{
    FsNode *root = g_atomic_rc_box_new(FsNode);
    *root = (FsNode){.spec = root_spec(mount),
                     .path = g_strdup(""),
                     .size = -1,
                     .mount = mount,
                     .table = mount->top,
                     .mtime = mount->mtime};
    return root;
}

static const FsSpec *find_fixed_row(const FsSpec *rows, const char *name)
{
    const FsSpec *found = NULL;
    for (const FsSpec *spec = rows; fs_spec_is_row(spec) && found == NULL; spec++)
        if (spec->include != NULL)
            found = find_fixed_row(spec->include, name);
        else if (g_strcmp0(spec->name, name) == 0)
            found = spec;
    return found;
}

FsNode *fs_node_unbound(FsMount *mount, const char *path)
{
    const FsSpec *spec = find_fixed_row(root_spec(mount)->children, path);
    if (spec == NULL)
        return NULL;
    FsNode *node = root_new(mount);
    node->spec = spec;
    node->size = spec->kind == FS_LINK ? 0 : -1;
    g_free(node->path);
    node->path = g_strdup(path);
    return node;
}

FsNode *fs_node_resolve(FsMount *mount, const char *path, GError **error)
{
    return fs_node_resolve_checked(mount, path, NULL, NULL, error);
}

FsNode *fs_node_resolve_checked(FsMount *mount, const char *path, FsCheckFunc check, gpointer user,
                                GError **error)
{
    g_autoptr(FsNode) node = root_new(mount);
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    for (char **name = names; *name != NULL; name++) {
        FsNode *child = NULL;
        if (!fs_node_check_directory(node, error) || (check != NULL && !check(node, user, error)) ||
            !find_child(node, node->spec->children, *name, &child, error))
            return NULL;
        if (child == NULL) {
            fs_no_such_name(error);
            return NULL;
        }
        fs_node_unref(node);
        node = child;
    }
    return g_steal_pointer(&node);
}
