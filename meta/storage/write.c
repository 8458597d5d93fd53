/* Writing, whatever the storage. */
#include "meta/base/name.h"
#include "meta/storage/storage.h"

#include <unistd.h>

char *meta_temporary_path(const char *path)
{
    const char *name = meta_path_name(path);
    g_autofree char *uuid = g_uuid_string_random();
    return g_strdup_printf("%.*s.%s" META_TEMPORARY_MARK "%s.tmp", (int)(name - path), path, name, uuid);
}

MetaCreation meta_storage_create(MetaStorage *storage, const MetaNewFile *file, GError **error)
{
    MetaCreation outcome = storage->ops->create(storage, file, error);
    if (outcome != META_CREATED)
        meta_blame(error, file->path);
    return outcome;
}

gboolean meta_storage_replace(MetaStorage *storage, const MetaNewFile *file, GError **error)
{
    return storage->ops->replace(storage, file, error) || meta_blame(error, file->path);
}

gboolean meta_storage_delete(MetaStorage *storage, const char *path, GError **error)
{
    /* A cancelled job still takes back what it wrote. */
    g_autoptr(MetaShield) shield = meta_shield_raise();
    return storage->ops->remove(storage, path, error) || meta_blame(error, path);
}

gboolean meta_storage_make_directory(MetaStorage *storage, const char *path, const MetaStat *like,
                                     GError **error)
{
    return storage->ops->make_directory == NULL || storage->ops->make_directory(storage, path, like, error) ||
           meta_blame(error, path);
}

gboolean meta_stat_keeps_access(guint32 uid, guint32 gid, const MetaStat *like, guint32 needed)
{
    guint32 owner = like->mode >> 6 & needed;
    guint32 group = like->mode >> 3 & needed;
    guint32 other = like->mode & needed;
    gboolean owner_kept = uid == like->uid || like->uid == 0 || (owner & ~group) == 0;
    return owner_kept && (gid == like->gid || group == other);
}

static gboolean create_twice(MetaStorage *storage, const char *path, const MetaStat *like, GError **error)
{
    const MetaNewFile first = {.path = path, .bytes = meta_slice_of_string("first"), .like = like};
    const MetaNewFile second = {.path = path, .bytes = meta_slice_of_string("again"), .like = like};
    if (meta_storage_create(storage, &first, error) != META_CREATED)
        return FALSE;
    g_autoptr(GError) refusal = NULL;
    MetaCreation outcome = meta_storage_create(storage, &second, &refusal);
    if (outcome != META_CREATED && !g_error_matches(refusal, META_ERROR, EEXIST))
        return meta_pass_on(&refusal, error);
    g_autoptr(GBytes) kept = meta_storage_read(storage, path, first.bytes.size, NULL, error);
    return kept != NULL &&
           ((outcome != META_CREATED && meta_slice_equal(meta_slice_of_bytes(kept), first.bytes)) ||
            meta_fail(error, ENOTSUP, "the storage replaces a file when asked to create it only if absent"));
}

gboolean meta_storage_prove_create(MetaStorage *storage, const char *path, const MetaStat *like,
                                   GError **error)
{
    gboolean proven = create_twice(storage, path, like, error);
    return meta_storage_delete(storage, path, proven ? error : NULL) && proven;
}

struct MetaLock {
    int fd; /* -1 on a storage without locks */
};

MetaLock *meta_storage_lock(MetaStorage *storage, const char *directory, GError **error)
{
    MetaLock lock = {-1};
    if (storage->ops->lock == NULL || (lock.fd = storage->ops->lock(storage, directory, error)) >= 0)
        return g_memdup2(&lock, sizeof lock);
    meta_blame(error, directory);
    return NULL;
}

void meta_lock_release(MetaLock *lock)
{
    if (lock->fd >= 0)
        close(lock->fd);
    g_free(lock);
}
