#include "fs/tree/renderers.h"

#include "fs/jobs/child.h"
#include "meta/base/parallel.h"
#include "meta/base/spool.h"

#include <unistd.h>

/* More children than cores, so that a few slow queries do not keep a quick one waiting. */
#define MIN_PLACES 8
#define FAILURE_LIFE G_TIME_SPAN_SECOND

typedef struct {
    GError *error;
    gint64 expires_at;
} Failure;

struct FsRenderers {
    GMutex lock; /* guards the rest */
    GCond has_place;
    guint free_places;
    GHashTable *failures; /* by key */
};

static void failure_free(gpointer data)
{
    Failure *failure = data;
    g_error_free(failure->error);
    g_free(failure);
}

FsRenderers *fs_renderers_new(void)
{
    FsRenderers *renderers = g_new(FsRenderers, 1);
    *renderers =
        (FsRenderers){.free_places = MAX(meta_core_count(), MIN_PLACES),
                      .failures = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, failure_free)};
    g_mutex_init(&renderers->lock);
    g_cond_init(&renderers->has_place);
    return renderers;
}

void fs_renderers_free(FsRenderers *renderers)
{
    g_hash_table_unref(renderers->failures);
    g_cond_clear(&renderers->has_place);
    g_mutex_clear(&renderers->lock);
    g_free(renderers);
}

void fs_renderers_forget_failure(FsRenderers *renderers, const char *key)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&renderers->lock);
    g_hash_table_remove(renderers->failures, key);
}

static gboolean has_expired(gpointer key G_GNUC_UNUSED, gpointer failure, gpointer user G_GNUC_UNUSED)
{
    return ((const Failure *)failure)->expires_at < g_get_monotonic_time();
}

static gboolean take_place(FsRenderers *renderers, const char *key, GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&renderers->lock);
    g_hash_table_foreach_remove(renderers->failures, has_expired, NULL);
    const Failure *recent = g_hash_table_lookup(renderers->failures, key);
    if (recent != NULL)
        return meta_fail_as(recent->error, error);
    while (renderers->free_places == 0)
        if (!meta_wait(&renderers->has_place, &renderers->lock, error))
            return FALSE;
    renderers->free_places--;
    return TRUE;
}

static void leave_place(FsRenderers *renderers, const char *key, const GError *error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&renderers->lock);
    renderers->free_places++;
    g_cond_signal(&renderers->has_place);
    if (error != NULL && !g_error_matches(error, META_ERROR, ECANCELED) &&
        !g_error_matches(error, META_ERROR, ESTALE)) {
        Failure failure = {g_error_copy(error), g_get_monotonic_time() + FAILURE_LIFE};
        g_hash_table_replace(renderers->failures, g_strdup(key), g_memdup2(&failure, sizeof failure));
    }
}

/* Takes `spilled`. A small result is kept in memory like any other, and holds no descriptor. */
static MetaFile *hold_if_small(MetaFile *spilled, GError **error)
{
    if (spilled->stat.size > (gint64)FS_HOLD_SIZE)
        return spilled;
    g_autoptr(MetaFile) file = spilled;
    g_autoptr(GBytes) bytes = meta_file_read_bytes(file, 0, file->stat.size, error);
    return bytes != NULL ? meta_file_new_from_bytes(file->path, bytes) : NULL;
}

static MetaFile *run_child(const FsNode *node, GError **error)
{
    FsMount *mount = node->mount;
    gboolean is_pinned = (node->spec->flags & FS_FIXED) && !node->follows_tip;
    g_autofree char *path = g_strconcat("/", node->path, NULL);
    g_autofree char *version = is_pinned ? meta_hash_key("", node->version) : NULL;
    g_auto(GStrv) argv = fs_child_argv(&mount->source, NULL, (char *[]){FS_RENDER_WORD, path, version, NULL});
    int fd = meta_temporary_file(error);
    if (fd < 0)
        return NULL;
    gboolean ok = fs_child_run_into(&mount->source, argv, fd, error);
    node->table->rows_read_at = g_get_real_time();
    if (!ok) {
        close(fd);
        return NULL;
    }
    MetaFile *file = meta_file_new_from_fd(node->path, fd, error);
    file = file != NULL ? hold_if_small(file, error) : NULL;
    if (file != NULL)
        file->stat.mtime = node->mtime;
    return file;
}

MetaFile *fs_renderers_run(const FsNode *node, const char *key, GError **error)
{
    if (!take_place(node->mount->renderers, key, error))
        return NULL;
    GError *failure = NULL;
    MetaFile *file = run_child(node, &failure);
    leave_place(node->mount->renderers, key, failure);
    /* So that the lookup which follows sees what the child saw, however long `refresh` is. */
    if (g_error_matches(failure, META_ERROR, ESTALE))
        meta_cache_expire(node->mount->config.cache);
    if (failure != NULL)
        g_propagate_error(error, failure);
    return file;
}
