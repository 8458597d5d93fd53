/*
 * Writing to a mounted file system. A file or directory is completed under a temporary name, owner and mode
 * included, and only then gets its own: a crash at any point leaves nothing half-made in a reader's way.
 */
#include "meta/base/descriptor.h"
#include "meta/storage/local.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK_POLL_INTERVAL (10 * G_TIME_SPAN_MILLISECOND)

/* Where an entry is. Names are used relative to `directory`, so no link can lead out of the table. */
typedef struct {
    int directory;
    char *name;
    char *temporary;     /* set while an entry of that name exists */
    int temporary_flags; /* for unlinkat() */
} Place;

static void place_clear(Place *place)
{
    if (place->temporary != NULL)
        unlinkat(place->directory, place->temporary, place->temporary_flags);
    if (place->directory >= 0)
        close(place->directory);
    g_free(place->name);
    g_free(place->temporary);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Place, place_clear)

static Place place_open(MetaStorage *storage, const char *path, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);
    return (Place){.directory = meta_local_open_beneath(storage, parent, O_RDONLY | O_DIRECTORY, error),
                   .name = g_path_get_basename(path)};
}

static gboolean succeeds(int result, GError **error)
{
    return result >= 0 || meta_local_fail(errno, error);
}

static gboolean take_access(int fd, const MetaStat *like, guint32 needed, guint32 mode_mask, GError **error)
{
    /* Only root may give a file away, but a member of a group may still hand it to that group. */
    int failure = fchown(fd, like->uid, like->gid) == 0 ? 0 : errno;
    if (failure == EPERM && fchown(fd, (uid_t)-1, like->gid) != 0)
        failure = errno;
    if (failure != 0 && failure != EPERM)
        return meta_local_fail(failure, error);
    struct stat status;
    if (!succeeds(fstat(fd, &status), error))
        return FALSE;
    if (!meta_stat_keeps_access(status.st_uid, status.st_gid, like, needed))
        return meta_fail(error, EPERM,
                         "it would belong to %u:%u instead of %u:%u, and with mode %04o the table's writers "
                         "would lose access; run as the table's owner or as root",
                         status.st_uid, status.st_gid, like->uid, like->gid, like->mode);
    guint32 mode = like->mode & mode_mask;
    return (status.st_mode & ALLPERMS) == mode || succeeds(fchmod(fd, mode), error);
}

/* Everything up to the moment at which the file gets its name. */
static gboolean stage(Place *place, const MetaNewFile *file, GError **error)
{
    if (place->directory < 0)
        return FALSE;
    g_autofree char *temporary = meta_temporary_path(place->name);
    int fd = openat(place->directory, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (!succeeds(fd, error))
        return FALSE;
    place->temporary = g_steal_pointer(&temporary);
    guint32 needed = S_IROTH | (file->is_rewritten ? S_IWOTH : 0);
    gboolean ok = take_access(fd, file->like, needed, DEFFILEMODE, error) &&
                  (meta_write_all(fd, file->bytes) || meta_local_fail(errno, error)) &&
                  succeeds(fsync(fd), error);
    close(fd);
    return ok && meta_new_file_confirm(file, error);
}

static MetaCreation explain_failed_link(const Place *place, int code, GError **error)
{
    if (code == EPERM || code == ENOTSUP || code == ENOSYS) {
        meta_fail(error, ENOTSUP, "the file system has no hard links, so it cannot create a file atomically");
        return META_NOT_CREATED;
    }
    meta_local_fail(code, error);
    if (code == ENOSPC || code == EDQUOT || code == EACCES || code == EROFS)
        return META_NOT_CREATED;
    /* NFS repeats a request whose answer was lost, and the repeat then meets its own link. */
    struct stat status;
    gboolean unlinked = fstatat(place->directory, place->temporary, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                        status.st_nlink == 1;
    return code == EEXIST && unlinked ? META_NAME_TAKEN : META_MAYBE_CREATED;
}

MetaCreation meta_local_create(MetaStorage *storage, const MetaNewFile *file, GError **error)
{
    g_auto(Place) place = place_open(storage, file->path, error);
    if (!stage(&place, file, error))
        return META_NOT_CREATED;
    if (linkat(place.directory, place.temporary, place.directory, place.name, 0) != 0)
        return explain_failed_link(&place, errno, error);
    return succeeds(fsync(place.directory), error) ? META_CREATED : META_MAYBE_CREATED;
}

gboolean meta_local_replace(MetaStorage *storage, const MetaNewFile *file, GError **error)
{
    g_auto(Place) place = place_open(storage, file->path, error);
    if (!stage(&place, file, error) ||
        !succeeds(renameat(place.directory, place.temporary, place.directory, place.name), error))
        return FALSE;
    g_clear_pointer(&place.temporary, g_free);
    return succeeds(fsync(place.directory), error);
}

gboolean meta_local_remove(MetaStorage *storage, const char *path, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_auto(Place) place = place_open(storage, path, &failure);
    return (place.directory >= 0 && succeeds(unlinkat(place.directory, place.name, 0), &failure)) ||
           meta_forgive_missing(failure, error);
}

static gboolean stage_directory(Place *place, const MetaStat *like, GError **error)
{
    g_autofree char *temporary = meta_temporary_path(place->name);
    if (!succeeds(mkdirat(place->directory, temporary, S_IRWXU), error))
        return FALSE;
    place->temporary = g_steal_pointer(&temporary);
    place->temporary_flags = AT_REMOVEDIR;
    int fd = openat(place->directory, place->temporary, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (!succeeds(fd, error))
        return FALSE;
    gboolean ok = take_access(fd, like, S_IRWXO, ALLPERMS, error);
    close(fd);
    return ok;
}

gboolean meta_local_make_directory(MetaStorage *storage, const char *path, const MetaStat *like,
                                   GError **error)
{
    gboolean exists = FALSE;
    if (!meta_storage_exists(storage, path, &exists, error) || exists)
        return exists;
    g_auto(Place) place = place_open(storage, path, error);
    if (place.directory < 0 || !stage_directory(&place, like, error))
        return FALSE;
    /* A plain rename would replace an empty directory that someone has locked; but NFS has no other. */
    int result = renameat2(place.directory, place.temporary, place.directory, place.name, RENAME_NOREPLACE);
    if (result != 0 && errno == EINVAL)
        result = renameat(place.directory, place.temporary, place.directory, place.name);
    return (result == 0 || errno == EEXIST || errno == ENOTEMPTY || meta_local_fail(errno, error)) &&
           succeeds(fsync(place.directory), error);
}

int meta_local_lock(MetaStorage *storage, const char *directory, GError **error)
{
    int fd = meta_local_open_beneath(storage, directory, O_RDONLY | O_DIRECTORY, error);
    /* Polled, because a blocking flock() cannot be cancelled from another thread. */
    while (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) != 0) {
        if (!(errno == EWOULDBLOCK ? meta_keep_going(error) : meta_local_fail(errno, error))) {
            close(fd);
            return -1;
        }
        g_usleep(LOCK_POLL_INTERVAL);
    }
    return fd;
}
