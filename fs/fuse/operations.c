/*
 * The FUSE handlers. Names are hardly ever cached by the kernel: the daemon's own caches decide how fresh
 * they are. `lookup` holds its directory's lock, so it renders nothing; `getattr` and `open` do.
 */
#include "fs/fuse/control.h"
#include "fs/fuse/directory.h"
#include "fs/fuse/handle.h"
#include "fs/fuse/interrupt.h"
#include "fs/fuse/parallel-lookups.h"
#include "fs/fuse/request.h"
#include "fs/fuse/sharing.h"
#include "fs/fuse/stall.h"
#include "fs/tree/content.h"
#include "meta/base/name.h"

#include <fcntl.h>

/* Seconds. A node id stands for one version of a file, so what is known of it stays true. */
#define SETTLED_TIMEOUT 86400.0
/* Long enough for all who waited on one lookup to share its answer, and not each repeat it in turn. */
#define UNBOUND_TIMEOUT 1.0

static void on_init(void *user G_GNUC_UNUSED, struct fuse_conn_info *connection)
{
    /* Not FUSE_CAP_CACHE_SYMLINKS: with that, all who read a link wait for the first. */
    connection->want |= connection->capable & FUSE_CAP_SPLICE_WRITE;
    connection->want &= ~(unsigned)(FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_SPLICE_READ);
    /* With the default of 12, that many stuck reads would hold up every other, those of errors.jsonl too. */
    connection->max_background = G_MAXUINT16;
    fs_parallel_lookups_request(connection);
}

/* Fills in `status`, and returns for how many seconds the kernel may keep it. */
static double describe(FsDaemon *daemon, fuse_ino_t id, struct stat *status)
{
    gboolean settled = fs_inodes_stat(daemon->inodes, id, status);
    fs_sharing_describe(daemon, fs_inodes_get(daemon->inodes, id), status);
    if (S_ISDIR(status->st_mode))
        return (double)daemon->mount->config.refresh / G_USEC_PER_SEC;
    return settled ? SETTLED_TIMEOUT : 0;
}

/* Work on `path`, which does not wait for a silent store if it is part of listing the root. */
static FsInterruptible *begin_work(fuse_req_t request, const char *path)
{
    FsInterruptible *work = fs_interruptible_begin(request);
    if (strchr(path, '/') == NULL &&
        fs_stall_is_lister(fs_daemon_of(request)->stall, fuse_req_ctx(request)->pid))
        fs_interruptible_limit(work, FS_LONG_SILENCE);
    return work;
}

/* For a link, it also sets `*target`. */
static FsNode *resolve(fuse_req_t request, const char *path, char **target, GError **error)
{
    g_autoptr(FsNode) node = fs_request_resolve(request, path, error);
    if (node != NULL && node->spec->kind == FS_LINK &&
        (*target = fs_content_link_target(node, error)) == NULL)
        return NULL;
    return g_steal_pointer(&node);
}

/*
 * The kernel makes all who want a name wait for the first one's lookup, `ls -l` included. So while the store
 * is silent, a fixed name in the root is taken on trust, and it is the caller's next request that waits.
 */
static FsNode *look_up(fuse_req_t request, const char *path, char **target, double *timeout, GError **error)
{
    g_autoptr(FsNode) unbound = fs_node_unbound(fs_daemon_of(request)->mount, path);
    g_autoptr(FsInterruptible) work = begin_work(request, path);
    if (unbound != NULL)
        fs_interruptible_limit(work, FS_LONG_SILENCE);
    FsNode *node = resolve(request, path, target, error);
    if (node != NULL || !fs_interruptible_explain(work, error))
        return node;
    *timeout = UNBOUND_TIMEOUT;
    return g_steal_pointer(&unbound);
}

static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    FsDaemon *daemon = fs_daemon_of(request);
    const char *directory = fs_inodes_get(daemon->inodes, parent)->path;
    if (!fs_sharing_admit(request, directory, FALSE))
        return;
    g_autofree char *path = meta_path_join(directory, name);
    g_autofree char *target = NULL;
    g_autoptr(GError) error = NULL;
    struct fuse_entry_param entry = {0};
    g_autoptr(FsNode) node = look_up(request, path, &target, &entry.entry_timeout, &error);
    if (node == NULL) {
        fs_request_fail(request, path, error);
        return;
    }
    entry.ino = fs_inodes_remember(daemon->inodes, parent, node, target);
    entry.attr_timeout = describe(daemon, entry.ino, &entry.attr);
    /* A copy passes through a backup's directories for each file, whose own lookup checks the whole path. */
    if (node->spec->kind == FS_DIRECTORY && (node->spec->flags & FS_COPYABLE))
        entry.entry_timeout = entry.attr_timeout;
    if (fuse_reply_entry(request, &entry) != 0)
        fs_inodes_forget(daemon->inodes, entry.ino, 1);
}

static void on_forget(fuse_req_t request, fuse_ino_t id, uint64_t lookups)
{
    fs_inodes_forget(fs_daemon_of(request)->inodes, id, lookups);
    fuse_reply_none(request);
}

/* ESTALE, which makes the kernel look the path up again, if it no longer leads to this version. */
static MetaFile *open_content(fuse_req_t request, fuse_ino_t id, GError **error)
{
    FsDaemon *daemon = fs_daemon_of(request);
    const FsInode *inode = fs_inodes_get(daemon->inodes, id);
    g_autoptr(FsInterruptible) work = begin_work(request, inode->path);
    g_autoptr(FsNode) node = fs_request_resolve(request, inode->path, error);
    if (node == NULL && !meta_error_is_missing(*error))
        return NULL;
    /* A query can take longer than the table stays the same, and its result is still that of the lookup. */
    if (node != NULL && node->spec == inode->spec &&
        (!(node->spec->flags & FS_FIXED) || (node->spec->flags & FS_READS_ROWS) ||
         meta_hash_equal(node->version, inode->version))) {
        g_autoptr(MetaFile) content = fs_content_open(node, inode->version, error);
        if (content == NULL) {
            fs_interruptible_explain(work, error);
            meta_deny_absence(error);
            return NULL;
        }
        if (fs_inodes_settle(daemon->inodes, id, &content->stat))
            return g_steal_pointer(&content);
    }
    g_clear_error(error);
    fs_fail_as_changed(error);
    return NULL;
}

static void on_getattr(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file G_GNUC_UNUSED)
{
    FsDaemon *daemon = fs_daemon_of(request);
    struct stat status;
    if (!fs_inodes_stat(daemon->inodes, id, &status)) {
        /* A file that cannot be produced still has attributes; it is `open` that fails, and says why. */
        g_autoptr(GError) error = NULL;
        g_autoptr(MetaFile) content = open_content(request, id, &error);
        if (g_error_matches(error, META_ERROR, ECANCELED) || g_error_matches(error, META_ERROR, ESTALE)) {
            fs_request_fail(request, NULL, error);
            return;
        }
    }
    double timeout = describe(daemon, id, &status);
    fuse_reply_attr(request, &status, timeout);
}

static char *resolve_target(fuse_req_t request, const char *path, GError **error)
{
    g_autoptr(FsInterruptible) work = begin_work(request, path);
    char *target = NULL;
    g_autoptr(FsNode) node = resolve(request, path, &target, error);
    fs_interruptible_explain(work, error);
    return target;
}

static void on_readlink(fuse_req_t request, fuse_ino_t id)
{
    const FsInode *link = fs_request_inode(request, id);
    g_autoptr(GError) error = NULL;
    g_autofree char *target =
        link->target != NULL ? g_strdup(link->target) : resolve_target(request, link->path, &error);
    if (target != NULL)
        fuse_reply_readlink(request, target);
    else
        fs_request_fail(request, link->path, error);
}

static gboolean is_control(fuse_req_t request, fuse_ino_t id)
{
    return (fs_request_inode(request, id)->spec->flags & FS_TAKES_COMMANDS) != 0;
}

static void on_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    if (((file->flags & O_ACCMODE) != O_RDONLY || (file->flags & O_TRUNC)) && !is_control(request, id)) {
        fuse_reply_err(request, EROFS);
        return;
    }
    FsDaemon *daemon = fs_daemon_of(request);
    const FsInode *inode = fs_request_inode(request, id);
    struct stat status;
    gboolean was_size_known = fs_inodes_stat(daemon->inodes, id, &status);
    g_autoptr(GError) error = NULL;
    g_autoptr(MetaFile) content = open_content(request, id, &error);
    if (content == NULL) {
        fs_content_forget_failure(daemon->mount, inode->path, inode->version);
        fs_request_fail(request, inode->path, error);
        return;
    }
    /* The kernel has a placeholder size, at which sendfile() would stop. ESTALE makes it ask again. */
    if (!was_size_known) {
        fuse_reply_err(request, ESTALE);
        return;
    }
    /* After the work, so that the files which it has read count. */
    g_autofree char *directory =
        g_strndup(inode->path, MAX(meta_path_name(inode->path) - inode->path - 1, 0));
    if (!fs_sharing_admit(request, directory, FALSE))
        return;
    if (is_control(request, id)) {
        fs_control_open(request, fs_mount_table_of(daemon->mount, inode->path), g_steal_pointer(&content),
                        file);
        return;
    }
    file->noflush = TRUE;
    file->keep_cache = TRUE;
    fs_handle_reply(request, file, g_steal_pointer(&content), (GDestroyNotify)meta_file_unref);
}

/* Splicing would pass a stored file that has shrunk off as one that ends there. */
static gboolean can_splice(const MetaFile *content)
{
    struct stat now;
    return content->fd >= 0 && fstat(content->fd, &now) == 0 && now.st_size >= content->stat.size;
}

static gboolean read_content(fuse_req_t request, MetaFile *content, off_t offset, size_t size, char *buffer,
                             GError **error)
{
    g_autoptr(FsInterruptible) work = fs_interruptible_begin(request);
    /* The kernel does not interrupt its read-ahead, and asks again if someone else still wants the bytes. */
    if (fs_daemon_of(request)->mount->is_remote)
        fs_interruptible_watch_caller(work);
    return meta_file_read(content, offset, size, buffer, error);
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
    if (read_content(request, content, offset, size, buffer, &error)) {
        fuse_reply_buf(request, buffer, size);
        return;
    }
    meta_deny_absence(&error);
    fs_request_fail(request, fs_request_inode(request, id)->path, error);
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
    fs_handle_release(request, file);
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
    .opendir = fs_directory_open,
    .readdir = fs_directory_read,
    .releasedir = fs_directory_release,
    .mknod = refuse_mknod,
    .mkdir = refuse_mkdir,
    .unlink = refuse_removal,
    .rmdir = refuse_removal,
    .symlink = refuse_symlink,
    .rename = refuse_rename,
    .link = refuse_link,
};
