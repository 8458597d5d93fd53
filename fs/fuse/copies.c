#include "fs/fuse/copies.h"

#include "fs/fuse/process.h"

#include <signal.h>

/* The ancestor of every process. It also stands for any caller outside our pid namespace. */
#define UNSEEN 0

/* A version is zero until there is one. */
typedef struct {
    MetaHash own;    /* what the process itself is copying */
    MetaHash family; /* what its descendants are */
} Mark;

typedef struct {
    GHashTable *marks; /* Mark, by process id */
    guint sweep_at;    /* that many marks */
} Backup;

struct FsCopies {
    GMutex lock;         /* guards `backups` and all in it */
    GHashTable *backups; /* Backup, by path */
};

static void backup_free(gpointer backup)
{
    g_hash_table_unref(((Backup *)backup)->marks);
    g_free(backup);
}

FsCopies *fs_copies_new(void)
{
    FsCopies *copies = g_new(FsCopies, 1);
    g_mutex_init(&copies->lock);
    copies->backups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, backup_free);
    return copies;
}

void fs_copies_free(FsCopies *copies)
{
    g_hash_table_unref(copies->backups);
    g_mutex_clear(&copies->lock);
    g_free(copies);
}

static gboolean has_ended(gpointer process, gpointer mark G_GNUC_UNUSED, gpointer user G_GNUC_UNUSED)
{
    return GPOINTER_TO_INT(process) != UNSEEN && kill(GPOINTER_TO_INT(process), 0) != 0 && errno == ESRCH;
}

static void sweep(Backup *backup)
{
    g_hash_table_foreach_remove(backup->marks, has_ended, NULL);
    backup->sweep_at = 2 * g_hash_table_size(backup->marks);
}

static Backup *backup_at(FsCopies *copies, const char *path)
{
    Backup *backup = g_hash_table_lookup(copies->backups, path);
    if (backup == NULL) {
        backup = g_new(Backup, 1);
        *backup = (Backup){.marks = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
        g_hash_table_insert(copies->backups, g_strdup(path), backup);
    }
    return backup;
}

static Mark *mark_of(Backup *backup, pid_t process)
{
    if (!g_hash_table_contains(backup->marks, GINT_TO_POINTER(process)))
        g_hash_table_insert(backup->marks, GINT_TO_POINTER(process), g_new0(Mark, 1));
    return g_hash_table_lookup(backup->marks, GINT_TO_POINTER(process));
}

static gboolean is_set(MetaHash version)
{
    return !meta_hash_equal(version, (MetaHash){0});
}

void fs_copies_begin(FsCopies *copies, const char *path, MetaHash version, pid_t thread)
{
    /* Callers outside our pid namespace cannot be told apart, and one may be in the middle of a copy. */
    if (thread == UNSEEN) {
        fs_copies_continue(copies, path, version, thread, NULL);
        return;
    }
    pid_t process = fs_process_of(thread);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&copies->lock);
    Backup *backup = backup_at(copies, path);
    sweep(backup);
    *mark_of(backup, process) = (Mark){version, version};
    while (process != UNSEEN) {
        process = fs_process_parent(process);
        mark_of(backup, process)->family = version;
    }
}

/* What the nearest ancestor has, or else `fallback`. Those in between take it too. */
static MetaHash inherit(Backup *backup, pid_t process, MetaHash fallback)
{
    Mark *mark = mark_of(backup, process);
    if (!is_set(mark->family))
        mark->family = process != UNSEEN ? inherit(backup, fs_process_parent(process), fallback) : fallback;
    return mark->family;
}

gboolean fs_copies_continue(FsCopies *copies, const char *path, MetaHash version, pid_t thread,
                            GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&copies->lock);
    Backup *backup = backup_at(copies, path);
    if (g_hash_table_size(backup->marks) > backup->sweep_at)
        sweep(backup);
    /* A process has the id of its first thread, which spares most requests a look at /proc. */
    pid_t process =
        g_hash_table_contains(backup->marks, GINT_TO_POINTER(thread)) ? thread : fs_process_of(thread);
    Mark *mark = mark_of(backup, process);
    if (!is_set(mark->own))
        mark->own = inherit(backup, process, version);
    return meta_hash_equal(mark->own, version) ||
           meta_fail(error, EIO, "%s has been replaced since it was read, and a copy would mix the two; %s",
                     path,
                     process != UNSEEN ? "start again, with a copy or an `ls` of that whole directory"
                                       : "start again, through a new mount");
}
