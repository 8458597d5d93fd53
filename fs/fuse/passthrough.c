#include "fs/fuse/passthrough.h"

#include "fs/fuse/answers.h"

#include <linux/fuse.h>
#include <sys/ioctl.h>

/* From version 7.40 of the protocol, which older headers lack. */
typedef struct {
    gint32 fd;
    guint32 flags;
    guint64 padding;
} BackingMap;
#define BACKING_OPEN _IOW(FUSE_DEV_IOC_MAGIC, 1, BackingMap)
#define BACKING_CLOSE _IOW(FUSE_DEV_IOC_MAGIC, 2, guint32)

typedef struct {
    guint opens;
    gint32 backing_id; /* not positive where the kernel refused, or there is no temporary file */
} OpenInode;

struct FsPassthrough {
    int device;
    GMutex lock;        /* guards `inodes` */
    GHashTable *inodes; /* OpenInode, by node id */
};

FsPassthrough *fs_passthrough_new(struct fuse_session *session)
{
    FsPassthrough *passthrough = g_new(FsPassthrough, 1);
    *passthrough =
        (FsPassthrough){fuse_session_fd(session), .inodes = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    g_mutex_init(&passthrough->lock);
    return passthrough;
}

void fs_passthrough_free(FsPassthrough *passthrough)
{
    g_hash_table_unref(passthrough->inodes);
    g_mutex_clear(&passthrough->lock);
    g_free(passthrough);
}

void fs_passthrough_open(FsPassthrough *passthrough, fuse_ino_t id, int fd)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&passthrough->lock);
    OpenInode *inode = g_hash_table_lookup(passthrough->inodes, GSIZE_TO_POINTER(id));
    if (inode == NULL) {
        inode = g_new0(OpenInode, 1);
        inode->backing_id = fd >= 0 ? ioctl(passthrough->device, BACKING_OPEN, &(BackingMap){.fd = fd}) : 0;
        g_hash_table_insert(passthrough->inodes, GSIZE_TO_POINTER(id), inode);
    }
    inode->opens++;
    if (inode->backing_id > 0)
        fs_answers_amend_open(inode->backing_id);
}

void fs_passthrough_release(FsPassthrough *passthrough, fuse_ino_t id)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&passthrough->lock);
    OpenInode *inode = g_hash_table_lookup(passthrough->inodes, GSIZE_TO_POINTER(id));
    if (--inode->opens > 0)
        return;
    if (inode->backing_id > 0)
        ioctl(passthrough->device, BACKING_CLOSE, &inode->backing_id);
    g_hash_table_remove(passthrough->inodes, GSIZE_TO_POINTER(id));
}
