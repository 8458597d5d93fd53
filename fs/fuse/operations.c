/*
 * The FUSE handlers. Names are hardly ever cached by the kernel: the daemon's own caches decide how fresh
 * they are. `lookup` holds its directory's lock, so it renders nothing; `getattr` and `open` do.
 */
#include "fs/fuse/answers.h"
#include "fs/fuse/control.h"
#include "fs/fuse/handle.h"
#include "fs/fuse/inode.h"
#include "fs/fuse/interrupt.h"
#include "fs/fuse/passthrough.h"
#include "fs/tree/content.h"
#include "fs/tree/error-log.h"
#include "fs/tree/listing.h"
#include "meta/base/name.h"

#include <fcntl.h>

/* Seconds. A node id stands for one version of a file, so what is known of it stays true. */
#define SETTLED_TIMEOUT 86400.0

static FsDaemon *daemon_of(fuse_req_t request)
{
    return fuse_req_userdata(request);
}

/* The one place where a failure is logged and becomes an errno. ENOENT is for a name that the tree lacks. */
static void reply_failure(fuse_req_t request, const char *path, const GError *error)
{
    int code = meta_error_errno(error);
    if (code != ENOENT && code != ESTALE && code != ECANCELED) {
        fs_error_log_add(fs_mount_table_of(daemon_of(request)->mount, path)->errors, path, error);
        code = EIO;
    }
    fuse_reply_err(request, code == ECANCELED ? EINTR : code);
}

static void on_init(void *user G_GNUC_UNUSED, struct fuse_conn_info *connection)
{
    connection->want |= connection->capable & (FUSE_CAP_SPLICE_WRITE | FUSE_CAP_CACHE_SYMLINKS);
    connection->want &= ~(unsigned)(FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_SPLICE_READ);
    fs_answers_amend_init(connection);
}

/* Other users get no further here than in the stored directory; and nowhere if that cannot be looked at. */
static void guard(MetaTable *top, const char *path, struct stat *status)
{
    g_autofree char *stored = fs_mount_stored_path(path);
    MetaStat directory = {.uid = status->st_uid, .gid = status->st_gid, .mode = S_IRUSR | S_IXUSR};
    meta_table_stat(top, stored, &directory, NULL);
    status->st_uid = directory.uid;
    status->st_gid = directory.gid;
    status->st_mode = S_IFDIR | directory.mode;
}

/* The timeout for what it has put in `status`. */
static double describe(FsDaemon *daemon, fuse_ino_t id, struct stat *status)
{
    const FsInode *inode = fs_inodes_get(daemon->inodes, id);
    MetaTable *top = daemon->mount->top->meta;
    gboolean settled = fs_inodes_stat(daemon->inodes, id, status);
    if (daemon->shared && (inode->spec->flags & FS_OWNER_ONLY))
        status->st_mode &= ~(mode_t)(S_IRWXG | S_IRWXO);
    if (daemon->shared && (inode->spec->flags & FS_GUARDED) && !top->storage->remote)
        guard(top, inode->path, status);
    if (S_ISDIR(status->st_mode))
        return (double)top->config->refresh / G_USEC_PER_SEC;
    return settled ? SETTLED_TIMEOUT : 0;
}

static FsNode *resolve(fuse_req_t request, const char *path, GError **error)
{
    g_autoptr(FsInterruptible) work = fs_interruptible_begin(request);
    return fs_node_resolve(daemon_of(request)->mount, path, error);
}

static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    FsDaemon *daemon = daemon_of(request);
    g_autofree char *path = meta_path_join(fs_inodes_get(daemon->inodes, parent)->path, name);
    g_autoptr(GError) error = NULL;
    g_autoptr(FsNode) node = resolve(request, path, &error);
    g_autofree char *target =
        node != NULL && node->spec->kind == FS_LINK ? fs_content_link_target(node, &error) : NULL;
    if (node == NULL || error != NULL) {
        reply_failure(request, path, error);
        return;
    }
    struct fuse_entry_param entry = {.ino = fs_inodes_remember(daemon->inodes, parent, node, target)};
    entry.attr_timeout = describe(daemon, entry.ino, &entry.attr);
    /* A copy passes through a backup's directories for each file, whose own lookup checks the whole path. */
    if (node->spec->kind == FS_DIRECTORY && (node->spec->flags & FS_COPYABLE))
        entry.entry_timeout = entry.attr_timeout;
    if (fuse_reply_entry(request, &entry) != 0)
        fs_inodes_forget(daemon->inodes, entry.ino, 1);
}

static void on_forget(fuse_req_t request, fuse_ino_t id, uint64_t lookups)
{
    fs_inodes_forget(daemon_of(request)->inodes, id, lookups);
    fuse_reply_none(request);
}

/* ESTALE, which makes the kernel look the path up again, if it no longer leads to this version. */
static MetaFile *open_content(fuse_req_t request, fuse_ino_t id, GError **error)
{
    FsDaemon *daemon = daemon_of(request);
    const FsInode *inode = fs_inodes_get(daemon->inodes, id);
    g_autoptr(FsInterruptible) work = fs_interruptible_begin(request);
    g_autoptr(FsNode) node = fs_node_resolve(daemon->mount, inode->path, error);
    if (node == NULL && !meta_error_is_missing(*error))
        return NULL;
    if (node != NULL && node->spec == inode->spec &&
        (!(node->spec->flags & FS_FIXED) || meta_hash_equal(node->version, inode->version))) {
        g_autoptr(MetaFile) content = fs_content_open(node, inode->version, error);
        if (content == NULL) {
            fs_fail_as_damage(error);
            return NULL;
        }
        if (fs_inodes_settle(daemon->inodes, id, &content->stat))
            return g_steal_pointer(&content);
    }
    g_clear_error(error);
    meta_fail(error, ESTALE, "it has changed since it was looked up");
    return NULL;
}

static void on_getattr(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file G_GNUC_UNUSED)
{
    FsDaemon *daemon = daemon_of(request);
    struct stat status;
    if (!fs_inodes_stat(daemon->inodes, id, &status)) {
        /* A file that cannot be produced still has attributes; it is `open` that fails, and says why. */
        g_autoptr(GError) error = NULL;
        g_autoptr(MetaFile) content = open_content(request, id, &error);
        if (g_error_matches(error, META_ERROR, ECANCELED) || g_error_matches(error, META_ERROR, ESTALE)) {
            reply_failure(request, NULL, error);
            return;
        }
    }
    double timeout = describe(daemon, id, &status);
    fuse_reply_attr(request, &status, timeout);
}

static void on_readlink(fuse_req_t request, fuse_ino_t id)
{
    fuse_reply_readlink(request, fs_inodes_get(daemon_of(request)->inodes, id)->target);
}

static gboolean is_control(fuse_req_t request, fuse_ino_t id)
{
    return (fs_inodes_get(daemon_of(request)->inodes, id)->spec->flags & FS_TAKES_COMMANDS) != 0;
}

static void on_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    if (((file->flags & O_ACCMODE) != O_RDONLY || (file->flags & O_TRUNC)) && !is_control(request, id)) {
        fuse_reply_err(request, EROFS);
        return;
    }
    g_autoptr(GError) error = NULL;
    MetaFile *content = open_content(request, id, &error);
    if (content == NULL) {
        reply_failure(request, fs_inodes_get(daemon_of(request)->inodes, id)->path, error);
        return;
    }
    FsDaemon *daemon = daemon_of(request);
    if (is_control(request, id)) {
        fs_control_open(request, fs_mount_table_of(daemon->mount, fs_inodes_get(daemon->inodes, id)->path),
                        content, file);
        return;
    }
    file->noflush = TRUE;
    file->keep_cache = TRUE;
    gboolean is_rendered = fs_inodes_get(daemon->inodes, id)->spec->open == NULL;
    fs_passthrough_open(daemon->passthrough, id, is_rendered ? content->fd : -1);
    if (!fs_handle_reply(request, file, content, (GDestroyNotify)meta_file_unref))
        fs_passthrough_release(daemon->passthrough, id);
}

/* Splicing would pass a stored file that has shrunk off as one that ends there. */
static gboolean can_splice(const MetaFile *content)
{
    struct stat now;
    return content->fd >= 0 && fstat(content->fd, &now) == 0 && now.st_size >= content->stat.size;
}

static void on_read(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset, struct fuse_file_info *file)
{
    MetaFile *content = is_control(request, id) ? fs_control_usage(file) : fs_handle_of(file);
    offset = MIN(offset, content->stat.size);
    size = MIN(size, (gsize)(content->stat.size - offset));
    if (can_splice(content)) {
        struct fuse_bufvec source = FUSE_BUFVEC_INIT(size);
        source.buf[0] = (struct fuse_buf){.size = size,
                                          .flags = FUSE_BUF_IS_FD | FUSE_BUF_FD_SEEK | FUSE_BUF_FD_RETRY,
                                          .fd = content->fd,
                                          .pos = offset};
        fuse_reply_data(request, &source, 0);
        return;
    }
    g_autoptr(GError) error = NULL;
    g_autofree char *buffer = g_malloc(size);
    if (meta_file_read(content, offset, size, buffer, &error)) {
        fuse_reply_buf(request, buffer, size);
        return;
    }
    fs_fail_as_damage(&error);
    reply_failure(request, fs_inodes_get(daemon_of(request)->inodes, id)->path, error);
}

/* Only `control` can be opened for writing. */
static void on_write(fuse_req_t request, fuse_ino_t id G_GNUC_UNUSED, const char *bytes, size_t size,
                     off_t offset G_GNUC_UNUSED, struct fuse_file_info *file)
{
    fs_control_write(request, (MetaSlice){(const guint8 *)bytes, size}, file);
}

static void on_flush(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    if (is_control(request, id))
        fs_control_flush(request, file);
    else
        fuse_reply_err(request, 0);
}

/* Some writers truncate `control` after opening it. That changes nothing, and must not fail. */
static void on_setattr(fuse_req_t request, fuse_ino_t id, struct stat *wanted G_GNUC_UNUSED, int which,
                       struct fuse_file_info *file)
{
    if (is_control(request, id) && (which & FUSE_SET_ATTR_SIZE))
        on_getattr(request, id, file);
    else
        fuse_reply_err(request, EROFS);
}

static void on_release(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    if (is_control(request, id))
        fs_control_end(request, file);
    else
        fs_passthrough_release(daemon_of(request)->passthrough, id);
    fs_handle_release(request, file);
}

static void on_releasedir(fuse_req_t request, fuse_ino_t id G_GNUC_UNUSED, struct fuse_file_info *file)
{
    fs_handle_release(request, file);
}

static MetaFile *list_directory(fuse_req_t request, const char *path, GError **error)
{
    g_autoptr(FsInterruptible) work = fs_interruptible_begin(request);
    g_autoptr(FsNode) node = fs_node_resolve(daemon_of(request)->mount, path, error);
    return node != NULL ? fs_listing_open(node, error) : NULL;
}

static void on_opendir(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    const char *path = fs_inodes_get(daemon_of(request)->inodes, id)->path;
    g_autoptr(GError) error = NULL;
    MetaFile *listing = list_directory(request, path, &error);
    if (listing == NULL)
        reply_failure(request, path, error);
    else
        fs_handle_reply(request, file, listing, (GDestroyNotify)meta_file_unref);
}

/* "." and ".." have the first offsets, and those in the listing follow. */
#define DOT_COUNT 2

typedef struct {
    fuse_req_t request;
    const char *directory;
    char *buffer;
    gsize size;
    gsize used;
} Page;

static gboolean add_to_page(Page *page, const FsEntry *entry, const char *path)
{
    struct stat status = {.st_ino = fs_inode_number(path), .st_mode = fs_inode_type(entry->kind)};
    gsize left = page->size - page->used;
    gsize needed = fuse_add_direntry(page->request, page->buffer + page->used, left, entry->name, &status,
                                     entry->next + DOT_COUNT);
    page->used += needed <= left ? needed : 0;
    return needed <= left;
}

static gboolean add_child(gpointer page, const FsEntry *entry)
{
    g_autofree char *path = meta_path_join(((Page *)page)->directory, entry->name);
    return add_to_page(page, entry, path);
}

static void on_readdir(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                       struct fuse_file_info *file)
{
    const char *directory = fs_inodes_get(daemon_of(request)->inodes, id)->path;
    const char *slash = strrchr(directory, '/');
    g_autofree char *parent = g_strndup(directory, slash != NULL ? slash - directory : 0);
    g_autofree char *buffer = g_malloc(size);
    Page page = {request, directory, buffer, size, 0};
    gboolean has_room = (offset > 0 || add_to_page(&page, &(FsEntry){FS_DIRECTORY, ".", -1}, directory)) &&
                        (offset > 1 || add_to_page(&page, &(FsEntry){FS_DIRECTORY, "..", 0}, parent));
    g_autoptr(GError) error = NULL;
    if (has_room &&
        !fs_listing_read(fs_handle_of(file), MAX(offset - DOT_COUNT, 0), add_child, &page, &error))
        reply_failure(request, directory, error);
    else
        fuse_reply_buf(request, buffer, page.used);
}

/* The mount is not read-only to the kernel, because of `control`; unanswered, these would be ENOSYS. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define REFUSE(name, ...)                             \
    static void name(fuse_req_t request, __VA_ARGS__) \
    {                                                 \
        fuse_reply_err(request, EROFS);               \
    }
REFUSE(refuse_mknod, fuse_ino_t parent, const char *name, mode_t mode, dev_t device)
REFUSE(refuse_mkdir, fuse_ino_t parent, const char *name, mode_t mode)
REFUSE(refuse_removal, fuse_ino_t parent, const char *name)
REFUSE(refuse_symlink, const char *target, fuse_ino_t parent, const char *name)
REFUSE(refuse_rename, fuse_ino_t parent, const char *name, fuse_ino_t new_parent, const char *new_name,
       unsigned flags)
REFUSE(refuse_link, fuse_ino_t id, fuse_ino_t new_parent, const char *new_name)

const struct fuse_lowlevel_ops fs_operations = {
    .init = on_init,
    .lookup = on_lookup,
    .forget = on_forget,
    .getattr = on_getattr,
    .readlink = on_readlink,
    .open = on_open,
    .read = on_read,
    .write = on_write,
    .flush = on_flush,
    .setattr = on_setattr,
    .release = on_release,
    .opendir = on_opendir,
    .readdir = on_readdir,
    .releasedir = on_releasedir,
    .mknod = refuse_mknod,
    .mkdir = refuse_mkdir,
    .unlink = refuse_removal,
    .rmdir = refuse_removal,
    .symlink = refuse_symlink,
    .rename = refuse_rename,
    .link = refuse_link,
};
