#include "meta/audit/outage.h"

#include "meta/table/branch.h"

typedef struct {
    MetaStorage storage;
    MetaStorage *inner;
    MetaOutage *outage;
} WatchedStorage;

typedef struct {
    MetaFile file;
    MetaFile *inner;
    MetaOutage *outage;
} WatchedFile;

void meta_outage_clear(MetaOutage *outage)
{
    g_clear_error(&outage->failure);
}

gboolean meta_outage_rule_out(const MetaOutage *outage, GError **error)
{
    const GError *failure = g_atomic_pointer_get(&outage->failure);
    return failure == NULL || meta_fail_as(failure, error);
}

/* Keys that have expired are refused just as one file can be, but for everything. */
static gboolean answers_at_all(MetaStorage *storage)
{
    g_autoptr(GPtrArray) schemas =
        meta_storage_list(storage, meta_series_name(META_SCHEMAS), META_LIST_NAMES, NULL);
    return schemas != NULL;
}

static gboolean is_outage(const MetaOutage *outage, const GError *failure)
{
    switch (failure->domain == META_ERROR ? failure->code : EIO) {
    case ENOENT:
    case META_DAMAGED:
    case ECANCELED:
        return FALSE;
    case EACCES:
    case EPERM:
    case ENOTDIR:
    case EISDIR:
    case ELOOP:
    case ENAMETOOLONG:
        return !answers_at_all(outage->home);
    default:
        return TRUE;
    }
}

/* Takes the `failure` of a call, or NULL, and hands it on. */
static gboolean pass_on(MetaOutage *outage, GError *failure, GError **error)
{
    if (failure == NULL)
        return TRUE;
    if (meta_outage_rule_out(outage, NULL) && is_outage(outage, failure)) {
        GError *copy = g_error_copy(failure);
        if (!g_atomic_pointer_compare_and_exchange(&outage->failure, NULL, copy))
            g_error_free(copy);
    }
    g_propagate_error(error, failure);
    return FALSE;
}

static gboolean file_read(MetaFile *file, gint64 offset, gsize size, void *buffer, GError **error)
{
    const WatchedFile *watched = (WatchedFile *)file;
    GError *failure = NULL;
    if (meta_outage_rule_out(watched->outage, &failure))
        meta_file_read(watched->inner, offset, size, buffer, &failure);
    return pass_on(watched->outage, failure, error);
}

static void file_clear(MetaFile *file)
{
    meta_file_unref(((WatchedFile *)file)->inner);
}

static gboolean watched_list(MetaStorage *storage, const char *path, MetaListDetail detail, MetaDirSink *sink,
                             GError **error)
{
    const WatchedStorage *watched = (WatchedStorage *)storage;
    GError *failure = NULL;
    if (meta_outage_rule_out(watched->outage, &failure))
        meta_storage_list_each(watched->inner, path, detail, sink, &failure);
    return pass_on(watched->outage, failure, error);
}

static gboolean watched_stat(MetaStorage *storage, const char *path, MetaStat *stat, GError **error)
{
    const WatchedStorage *watched = (WatchedStorage *)storage;
    GError *failure = NULL;
    if (meta_outage_rule_out(watched->outage, &failure))
        meta_storage_stat(watched->inner, path, stat, &failure);
    return pass_on(watched->outage, failure, error);
}

static GBytes *watched_read(MetaStorage *storage, const char *path, gsize limit, MetaStat *stat,
                            GError **error)
{
    const WatchedStorage *watched = (WatchedStorage *)storage;
    GError *failure = NULL;
    GBytes *bytes = meta_outage_rule_out(watched->outage, &failure)
                        ? meta_storage_read(watched->inner, path, limit, stat, &failure)
                        : NULL;
    pass_on(watched->outage, failure, error);
    return bytes;
}

static MetaFile *watched_open(MetaStorage *storage, const char *path, GError **error)
{
    const WatchedStorage *watched = (WatchedStorage *)storage;
    GError *failure = NULL;
    MetaFile *inner = meta_outage_rule_out(watched->outage, &failure)
                          ? meta_storage_open(watched->inner, path, &failure)
                          : NULL;
    pass_on(watched->outage, failure, error);
    if (inner == NULL)
        return NULL;
    WatchedFile *file = g_atomic_rc_box_new(WatchedFile);
    *file = (WatchedFile){
        {file_read, file_clear, g_strdup(inner->path), inner->stat, inner->fd}, inner, watched->outage};
    return &file->file;
}

static void watched_clear(MetaStorage *storage)
{
    meta_storage_unref(((WatchedStorage *)storage)->inner);
}

MetaStorage *meta_outage_watch(MetaOutage *outage, MetaStorage *storage)
{
    static const MetaStorageOps ops = {.list = watched_list,
                                       .stat = watched_stat,
                                       .open = watched_open,
                                       .read = watched_read,
                                       .clear = watched_clear};
    WatchedStorage *watched = g_atomic_rc_box_new(WatchedStorage);
    *watched = (WatchedStorage){*storage, g_atomic_rc_box_acquire(storage), outage};
    watched->storage.ops = &ops;
    watched->storage.location = g_strdup(storage->location);
    watched->storage.context = meta_storage_context_ref(storage->context);
    return &watched->storage;
}
