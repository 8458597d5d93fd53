#include "fs/tree/content.h"

#include "fs/tree/renderers.h"

#include <fcntl.h>

#define PIECE_SIZE (4 * META_MIB)
/* Each cached file that has spilled holds a descriptor. */
#define MAX_SPILLED_FILES 128

static gboolean render(const FsNode *node, FsOutput *out, GError **error)
{
    if (node->spec->text != NULL)
        g_string_append(out->text, node->spec->text);
    else if (!node->spec->render(node, out, error))
        return FALSE;
    if (node->spec->flags & FS_INDENT)
        meta_out_indent(out->text);
    return TRUE;
}

static MetaFile *render_file(const FsNode *node, GError **error)
{
    g_auto(FsOutput) out = fs_output_new(-1);
    out.mtime = node->mtime;
    return render(node, &out, error) ? fs_output_finish(&out, node->path, error) : NULL;
}

static gsize shares_of(gint64 size, gint64 budget)
{
    return size < budget ? (gsize)((double)size / (double)budget * (double)FS_CONTENT_SHARES)
                         : FS_CONTENT_SHARES;
}

typedef struct {
    const FsNode *node;
    MetaHash version;
    const char *key;
} Wanted;

static gpointer load_content(gpointer user, gsize *cost, GError **error)
{
    const gint64 bookkeeping = 1024;
    const Wanted *wanted = user;
    const FsNode *node = wanted->node;
    const FsOptions *options = node->mount->options;
    if ((node->spec->flags & FS_FIXED) && !node->follows_tip &&
        !meta_hash_equal(node->version, wanted->version)) {
        fs_fail_as_changed(error);
        return NULL;
    }
    MetaFile *file = node->spec->flags & FS_READS_ROWS ? fs_renderers_run(node, wanted->key, error)
                                                       : render_file(node, error);
    if (file != NULL)
        *cost = file->fd >= 0 ? MAX(shares_of(file->stat.size, options->spill_size),
                                    FS_CONTENT_SHARES / MAX_SPILLED_FILES)
                              : shares_of(file->stat.size + bookkeeping, FS_CONTENT_MEMORY(options));
    return file;
}

static const MetaCacheKind content_kind = {load_content, (GDestroyNotify)meta_file_unref};

MetaFile *fs_content_open(const FsNode *node, MetaHash version, GError **error)
{
    if (!fs_node_check_needs(node, error))
        return NULL;
    if (node->spec->open != NULL)
        return node->spec->open(node, error);
    g_autofree char *key = meta_hash_key(node->path, version);
    return meta_cache_get(node->mount->contents, &content_kind, key, META_FOREVER,
                          &(Wanted){node, version, key}, error);
}

void fs_content_forget(FsMount *mount, const char *path, MetaHash version)
{
    g_autofree char *key = meta_hash_key(path, version);
    meta_cache_forget(mount->contents, &content_kind, key);
}

void fs_content_forget_failure(FsMount *mount, const char *path, MetaHash version)
{
    g_autofree char *key = meta_hash_key(path, version);
    fs_renderers_forget_failure(mount->renderers, key);
}

static gboolean copy_stored(const FsNode *node, FsOutput *out, GError **error)
{
    g_autoptr(MetaFile) file = node->spec->open(node, error);
    for (gint64 offset = 0; file != NULL && offset < file->stat.size; offset += PIECE_SIZE) {
        g_autoptr(GBytes) piece =
            meta_file_read_bytes(file, offset, MIN(PIECE_SIZE, (gsize)(file->stat.size - offset)), error);
        if (piece == NULL || !fs_output_write(out, meta_slice_of_bytes(piece), error))
            return FALSE;
    }
    return file != NULL;
}

gboolean fs_content_stream(const FsNode *node, int fd, gint64 limit, GError **error)
{
    g_auto(FsOutput) out = fs_output_new(fd);
    out.limit = limit;
    /* A pipe's default 64 kB would make the threads wait for each other; anything else ignores this. */
    fcntl(fd, F_SETPIPE_SZ, (int)META_MIB);
    return fs_node_check_needs(node, error) &&
           (node->spec->open != NULL ? copy_stored : render)(node, &out, error) &&
           fs_output_flush(&out, error);
}

char *fs_content_link_target(const FsNode *link, GError **error)
{
    g_auto(FsOutput) out = fs_output_new(-1);
    return render(link, &out, error) ? g_strdup(out.text->str) : NULL;
}
