#include "fs/fuse/inode.h"

#include "fs/tree/content.h"

#include <unistd.h>

/* An inode takes about 300 bytes here. Dropping a directory upsets getcwd() in it, so they get more room. */
#define MAX_FILES 16384
#define MAX_DIRECTORIES 65536

typedef struct {
    FsInode public;
    /* Under the table's lock. */
    fuse_ino_t parent;
    guint64 lookups;
    gint64 size; /* -1 until known */
    gint64 mtime;
    GList link; /* in one of the queues, or with no data */
} Inode;

struct FsInodes {
    FsMount *mount;
    Inode root;
    struct fuse_session *session;
    GThread *trimmer;

    GMutex lock; /* guards the rest */
    GCond too_many;
    GHashTable *all;
    GHashTable *current; /* those that a lookup may give again, by path and version */
    GQueue files;        /* most recently looked up first */
    GQueue directories;
    guint64 next_version;
    gboolean stopping;
};

static guint inode_hash(gconstpointer inode)
{
    return g_str_hash(((const FsInode *)inode)->path);
}

static gboolean inode_equal(gconstpointer left, gconstpointer right)
{
    const FsInode *a = left;
    const FsInode *b = right;
    return a->spec == b->spec && meta_hash_equal(a->version, b->version) && g_str_equal(a->path, b->path);
}

static void inode_free(gpointer inode)
{
    g_free((char *)((FsInode *)inode)->path);
    g_free((char *)((FsInode *)inode)->target);
    g_free(inode);
}

FsInodes *fs_inodes_new(FsMount *mount)
{
    g_autoptr(FsNode) root = fs_node_resolve(mount, "", NULL);
    FsInodes *inodes = g_new0(FsInodes, 1);
    inodes->mount = mount;
    inodes->root = (Inode){.public = {.spec = root->spec, .path = ""}, .mtime = root->mtime};
    inodes->all = g_hash_table_new_full(NULL, NULL, inode_free, NULL);
    inodes->current = g_hash_table_new(inode_hash, inode_equal);
    g_mutex_init(&inodes->lock);
    g_cond_init(&inodes->too_many);
    return inodes;
}

void fs_inodes_free(FsInodes *inodes)
{
    g_hash_table_unref(inodes->current);
    g_hash_table_unref(inodes->all);
    g_mutex_clear(&inodes->lock);
    g_cond_clear(&inodes->too_many);
    g_free(inodes);
}

static Inode *inode_of(FsInodes *inodes, fuse_ino_t id)
{
    return id == FUSE_ROOT_ID ? &inodes->root : GSIZE_TO_POINTER(id);
}

const FsInode *fs_inodes_get(FsInodes *inodes, fuse_ino_t id)
{
    /* The kernel orders this after the lookup; the lock makes that visible to the thread sanitizer too. */
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&inodes->lock);
    return &inode_of(inodes, id)->public;
}

static GQueue *queue_of(FsInodes *inodes, const Inode *inode)
{
    return inode->public.spec->kind == FS_DIRECTORY ? &inodes->directories : &inodes->files;
}

static void dequeue(FsInodes *inodes, Inode *inode)
{
    if (inode->link.data != NULL)
        g_queue_unlink(queue_of(inodes, inode), &inode->link);
    inode->link.data = NULL;
}

static void touch(FsInodes *inodes, Inode *inode)
{
    dequeue(inodes, inode);
    inode->link.data = inode;
    g_queue_push_head_link(queue_of(inodes, inode), &inode->link);
}

static GQueue *overfull_queue(FsInodes *inodes, guint slack)
{
    if (inodes->files.length > MAX_FILES + slack)
        return &inodes->files;
    return inodes->directories.length > MAX_DIRECTORIES + slack ? &inodes->directories : NULL;
}

fuse_ino_t fs_inodes_remember(FsInodes *inodes, fuse_ino_t parent, const FsNode *node, const char *target)
{
    const guint trim_batch = 1024;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&inodes->lock);
    FsInode wanted = {.spec = node->spec, .path = node->path};
    if (node->spec->kind != FS_DIRECTORY)
        wanted.version = node->spec->flags & FS_FIXED ? node->version : (MetaHash){++inodes->next_version, 0};

    Inode *inode = g_hash_table_lookup(inodes->current, &wanted);
    if (inode == NULL) {
        inode = g_new(Inode, 1);
        *inode = (Inode){.public = {node->spec, g_strdup(node->path), g_strdup(target), wanted.version},
                         .size = target != NULL ? (gint64)strlen(target) : node->size,
                         .mtime = node->mtime};
        g_hash_table_add(inodes->all, inode);
        g_hash_table_add(inodes->current, inode);
    }
    if (node->spec->kind == FS_DIRECTORY) {
        inode->size = 0;
        inode->mtime = node->mtime;
    }
    inode->parent = parent;
    inode->lookups++;
    touch(inodes, inode);
    if (parent != FUSE_ROOT_ID)
        touch(inodes, inode_of(inodes, parent));
    if (overfull_queue(inodes, trim_batch) != NULL)
        g_cond_signal(&inodes->too_many);
    return GPOINTER_TO_SIZE(inode);
}

static void retire(FsInodes *inodes, Inode *inode)
{
    if (g_hash_table_lookup(inodes->current, inode) == inode)
        g_hash_table_remove(inodes->current, inode);
}

void fs_inodes_forget(FsInodes *inodes, fuse_ino_t id, guint64 lookups)
{
    g_mutex_lock(&inodes->lock);
    Inode *inode = inode_of(inodes, id);
    gboolean gone = id != FUSE_ROOT_ID && (inode->lookups -= lookups) == 0;
    if (gone) {
        dequeue(inodes, inode);
        retire(inodes, inode);
        g_hash_table_steal(inodes->all, inode);
    }
    g_mutex_unlock(&inodes->lock);
    if (!gone)
        return;
    if (inode->public.spec->kind == FS_FILE && !(inode->public.spec->flags & FS_FIXED))
        fs_content_forget(inodes->mount, inode->public.path, inode->public.version);
    inode_free(inode);
}

ino_t fs_inode_number(const char *path)
{
    /* 63 bits, as some programs print it signed. Ten million paths collide with odds of 1 in 180,000. */
    return *path != '\0' ? meta_hash(meta_slice_of_string(path)).low >> 1 : FUSE_ROOT_ID;
}

mode_t fs_inode_type(FsKind kind)
{
    return kind == FS_DIRECTORY ? S_IFDIR : kind == FS_LINK ? S_IFLNK : S_IFREG;
}

gboolean fs_inodes_stat(FsInodes *inodes, fuse_ino_t id, struct stat *status)
{
    static const mode_t permissions[] = {[FS_FILE] = 0444, [FS_DIRECTORY] = 0555, [FS_LINK] = 0777};
    const off_t sector_size = 512;
    g_mutex_lock(&inodes->lock);
    const Inode *inode = inode_of(inodes, id);
    gint64 size = inode->size;
    gint64 mtime = MAX(inode->mtime, 0);
    g_mutex_unlock(&inodes->lock);

    const FsSpec *spec = inode->public.spec;
    struct timespec time = {mtime / G_USEC_PER_SEC, mtime % G_USEC_PER_SEC * 1000};
    *status = (struct stat){.st_ino = fs_inode_number(inode->public.path),
                            .st_mode = fs_inode_type(spec->kind) | permissions[spec->kind] |
                                       (spec->flags & (FS_COPYABLE | FS_TAKES_COMMANDS) ? S_IWUSR : 0),
                            .st_nlink = 1, /* for a directory: "not counted", so that find looks inside */
                            .st_uid = getuid(),
                            .st_gid = getgid(),
                            .st_size = size >= 0 ? size : 1,
                            .st_atim = time,
                            .st_mtim = time,
                            .st_ctim = time};
    status->st_blocks = status->st_size / sector_size + (status->st_size % sector_size != 0);
    return size >= 0;
}

gboolean fs_inodes_settle(FsInodes *inodes, fuse_ino_t id, const MetaStat *content)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&inodes->lock);
    Inode *inode = inode_of(inodes, id);
    if (inode->size < 0) {
        inode->size = content->size;
        inode->mtime = content->mtime != 0 ? content->mtime : inode->mtime;
    }
    if (inode->size != content->size)
        retire(inodes, inode);
    return inode->size == content->size;
}

static gpointer trim(gpointer user)
{
    FsInodes *inodes = user;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&inodes->lock);
    while (!inodes->stopping) {
        GQueue *queue = overfull_queue(inodes, 0);
        if (queue == NULL) {
            g_cond_wait(&inodes->too_many, &inodes->lock);
            continue;
        }
        Inode *oldest = g_queue_peek_tail(queue);
        fuse_ino_t parent = oldest->parent;
        g_autofree char *name = g_path_get_basename(oldest->public.path);
        dequeue(inodes, oldest);
        g_mutex_unlock(&inodes->lock);
        fuse_lowlevel_notify_inval_entry(inodes->session, parent, name, strlen(name));
        g_mutex_lock(&inodes->lock);
    }
    return NULL;
}

void fs_inodes_start_trimming(FsInodes *inodes, struct fuse_session *session)
{
    inodes->session = session;
    inodes->trimmer = g_thread_new("trimmer", trim, inodes);
}

void fs_inodes_stop_trimming(FsInodes *inodes)
{
    g_mutex_lock(&inodes->lock);
    inodes->stopping = TRUE;
    g_cond_signal(&inodes->too_many);
    g_mutex_unlock(&inodes->lock);
    g_clear_pointer(&inodes->trimmer, g_thread_join);
}
