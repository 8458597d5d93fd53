/* A bound node's `item` is FROM/TO/VERSION, with an id in place of "latest". */
#include "fs/views/sides.h"

#include "fs/views/views.h"

#define SEPARATOR ".."
#define LATEST "latest"

void fs_sides_clear(FsSides *sides)
{
    g_clear_pointer(&sides->from, fs_node_unref);
    g_clear_pointer(&sides->to, fs_node_unref);
}

static FsNode *bind_side(const FsNode *node, const char *name, GError **error)
{
    static const FsSpec side = {.flags = FS_NEEDS_SCHEMA, .bind = fs_bind_version};
    return fs_node_bind_child(node, &side, name, name, error);
}

/* Puts the id in the place of "latest". */
static gboolean pin(FsNode *node, char **name, GError **error)
{
    gint64 id = 0;
    if (!g_str_equal(*name, LATEST))
        return TRUE;
    if (!meta_branch_latest_id(node->branch, META_SNAPSHOTS, &id, error))
        return FALSE;
    node->follows_tip = TRUE;
    g_free(*name);
    *name = g_strdup_printf("%" G_GINT64_FORMAT, id);
    return TRUE;
}

static gboolean bind_both(FsSides *sides, const FsNode *node, const char *from, const char *to,
                          GError **error)
{
    sides->from = bind_side(node, from, error);
    sides->to = sides->from != NULL ? bind_side(node, to, error) : NULL;
    return sides->to != NULL;
}

static MetaHash version_of(const FsSides *sides)
{
    return meta_hash_extend(sides->from->version,
                            (MetaSlice){(const guint8 *)&sides->to->version, sizeof(MetaHash)});
}

/* No name has a slash in it. */
static char *make_item(const FsSides *sides, const char *from, const char *to)
{
    g_autofree char *version = meta_hash_key("", version_of(sides));
    return g_strjoin("/", from, to, version, NULL);
}

/* A tag's name can hold the separator too, so each one is tried. */
gboolean fs_bind_sides(FsNode *node, const char *stem, GError **error)
{
    for (const char *at = strstr(stem, SEPARATOR); at != NULL; at = strstr(at + 1, SEPARATOR)) {
        g_autofree char *from = g_strndup(stem, at - stem);
        g_autofree char *to = g_strdup(at + strlen(SEPARATOR));
        g_autoptr(GError) failure = NULL;
        g_auto(FsSides) sides = {0};
        if (pin(node, &from, &failure) && pin(node, &to, &failure) &&
            bind_both(&sides, node, from, to, &failure)) {
            g_autofree char *item = make_item(&sides, from, to);
            fs_node_set_item(node, item);
            node->version = version_of(&sides);
            node->mtime = MAX(sides.from->mtime, sides.to->mtime);
            return TRUE;
        }
        if (!meta_forgive_missing(failure, error))
            return FALSE;
    }
    return fs_no_such_name(error);
}

gboolean fs_sides_load(FsSides *sides, const FsNode *node, GError **error)
{
    g_auto(GStrv) names = g_strsplit(node->item, "/", 3);
    g_autofree char *item =
        bind_both(sides, node, names[0], names[1], NULL) ? make_item(sides, names[0], names[1]) : NULL;
    if (g_strcmp0(item, node->item) != 0)
        return meta_fail(error, EIO, "one of the two snapshots has just expired or been replaced");
    return fs_node_check_needs(sides->from, error) && fs_node_check_needs(sides->to, error);
}
