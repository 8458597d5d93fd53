#include "fs/programs/browse.h"

#include "fs/tree/content.h"
#include "fs/tree/listing.h"
#include "meta/base/name.h"

#include <stdio.h>
#include <unistd.h>

static FsNode *follow(FsMount *mount, const char *from, const char *path, GError **error)
{
    g_autoptr(FsNode) node = fs_node_resolve(mount, from, error);
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    for (char **name = names; node != NULL && *name != NULL; name++) {
        g_autofree char *parent = g_strdup(node->path);
        g_autofree char *joined = meta_path_join(parent, *name);
        g_autofree char *absolute = g_canonicalize_filename(joined, "/");
        fs_node_unref(node);
        node = fs_node_resolve(mount, absolute + 1, error);
        if (node != NULL && node->spec->kind == FS_LINK) {
            g_autofree char *target = fs_content_link_target(node, error);
            fs_node_unref(node);
            node = target != NULL ? follow(mount, parent, target, error) : NULL;
        }
    }
    return g_steal_pointer(&node);
}

static gboolean fail_at(const char *path, GError **error)
{
    g_prefix_error(error, "%s: ", path);
    return FALSE;
}

static gboolean print_entry(gpointer user G_GNUC_UNUSED, const FsEntry *entry)
{
    return puts(entry->name) != EOF;
}

gboolean fs_browse_list(FsMount *mount, const char *path, GError **error)
{
    g_autoptr(FsNode) node = follow(mount, "", path, error);
    if (node == NULL)
        return fail_at(path, error);
    g_autoptr(MetaFile) listing = node->spec->kind == FS_DIRECTORY ? fs_listing_open(node, error) : NULL;
    if (node->spec->kind != FS_DIRECTORY)
        (void)puts(path);
    else if (listing == NULL || !fs_listing_read(listing, 0, print_entry, NULL, error))
        return fail_at(path, error);
    return (fflush(stdout) == 0 && !ferror(stdout)) || meta_fail_errno(error, errno, "standard output");
}

gboolean fs_browse_print(FsMount *mount, const char *path, GError **error)
{
    g_autoptr(FsNode) node = follow(mount, "", path, error);
    if (node != NULL && node->spec->kind == FS_DIRECTORY)
        return meta_fail_errno(error, EISDIR, path);
    return (node != NULL && fs_content_stream(node, STDOUT_FILENO, error)) || fail_at(path, error);
}
