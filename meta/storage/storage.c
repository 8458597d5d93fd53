#include "meta/storage/storage.h"

#include "meta/base/parallel.h"
#include "meta/storage/local.h"
#include "meta/storage/s3/s3.h"

#define REMOTE_PARALLELISM 64

char *meta_location_normalize(const char *location, GError **error)
{
    const char *scheme = g_uri_peek_scheme(location);
    const char *rest = scheme != NULL ? location + strlen(scheme) + 1 : location;
    if (*location == '\0') {
        meta_fail(error, EINVAL, "the location is empty");
        return NULL;
    }
    if (scheme == NULL || *rest != '/')
        return g_canonicalize_filename(location, NULL);

    /* Paimon writes paths into URIs without escaping them, so none are unescaped here. */
    g_autofree char *authority =
        g_str_has_prefix(rest, "//") ? g_strndup(rest + 2, strcspn(rest + 2, "/")) : NULL;
    rest += authority != NULL ? 2 + strlen(authority) : 0;
    g_autofree char *path = g_canonicalize_filename(rest + strspn(rest, "/"), "/");
    gboolean this_host = authority == NULL || *authority == '\0' || g_str_equal(authority, "localhost");
    if (g_str_equal(scheme, "file") && this_host)
        return g_steal_pointer(&path);
    scheme = meta_s3_has_scheme(scheme) ? "s3" : scheme;
    return g_strconcat(scheme, "://", authority != NULL ? authority : "", path[1] != '\0' ? path : "", NULL);
}

MetaStorage *meta_storage_new(const char *location, GError **error)
{
    g_autofree char *normal = meta_location_normalize(location, error);
    if (normal == NULL)
        return NULL;
    if (*normal == '/')
        return meta_local_new(normal, error);
    if (g_str_has_prefix(normal, "s3:") || g_str_has_prefix(normal, "oss:"))
        return meta_s3_new(normal, error);
    meta_fail(error, EPROTONOSUPPORT, "this kind of location is not supported");
    meta_blame(error, location);
    return NULL;
}

static void storage_clear(gpointer data)
{
    MetaStorage *storage = data;
    if (storage->ops->clear != NULL)
        storage->ops->clear(storage);
    g_free(storage->location);
}

void meta_storage_unref(MetaStorage *storage)
{
    g_atomic_rc_box_release_full(storage, storage_clear);
}

guint meta_storage_parallelism(const MetaStorage *storage)
{
    return storage->remote ? REMOTE_PARALLELISM : meta_core_count();
}

MetaDirEntry *meta_dir_entry_new(const char *name, const MetaStat *stat)
{
    gsize size = strlen(name) + 1;
    MetaDirEntry *entry = g_malloc(sizeof *entry + size);
    entry->stat = *stat;
    memcpy(entry->name, name, size);
    return entry;
}

static int compare_entries(gconstpointer a, gconstpointer b)
{
    return strcmp((*(MetaDirEntry *const *)a)->name, (*(MetaDirEntry *const *)b)->name);
}

static gboolean blame(const MetaStorage *storage, const char *path, GError **error)
{
    return meta_blame(error, *path != '\0' ? path : storage->location);
}

typedef struct {
    MetaDirSink sink;
    MetaDirSink *next;
} MarkerFilter;

static void pass_unless_marker(MetaDirSink *sink, const char *name, const MetaStat *stat)
{
    MetaDirSink *next = ((MarkerFilter *)sink)->next;
    if (stat->is_directory || !g_str_has_suffix(name, "_$folder$"))
        next->add(next, name, stat);
}

gboolean meta_storage_list_each(MetaStorage *storage, const char *path, MetaListDetail detail,
                                MetaDirSink *sink, GError **error)
{
    MarkerFilter filter = {{pass_unless_marker}, sink};
    return storage->ops->list(storage, path, detail, &filter.sink, error) || blame(storage, path, error);
}

typedef struct {
    MetaDirSink sink;
    GPtrArray *entries;
} Collector;

static void collect_entry(MetaDirSink *sink, const char *name, const MetaStat *stat)
{
    g_ptr_array_add(((Collector *)sink)->entries, meta_dir_entry_new(name, stat));
}

GPtrArray *meta_storage_list(MetaStorage *storage, const char *path, MetaListDetail detail, GError **error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
    Collector collector = {{collect_entry}, entries};
    if (!meta_storage_list_each(storage, path, detail, &collector.sink, error))
        return NULL;
    g_ptr_array_sort(entries, compare_entries);
    return g_steal_pointer(&entries);
}

gboolean meta_storage_stat(MetaStorage *storage, const char *path, MetaStat *stat, GError **error)
{
    return storage->ops->stat(storage, path, stat, error) || blame(storage, path, error);
}

gboolean meta_storage_exists(MetaStorage *storage, const char *path, gboolean *exists, GError **error)
{
    g_autoptr(GError) failure = NULL;
    MetaStat stat;
    *exists = meta_storage_stat(storage, path, &stat, &failure);
    return *exists || meta_forgive_missing(failure, error);
}

MetaFile *meta_storage_open(MetaStorage *storage, const char *path, GError **error)
{
    MetaFile *file = storage->ops->open(storage, path, error);
    if (file == NULL)
        blame(storage, path, error);
    return file;
}

static GBytes *open_and_read(MetaStorage *storage, const char *path, gsize limit, MetaStat *stat,
                             GError **error)
{
    g_autoptr(MetaFile) file = storage->ops->open(storage, path, error);
    if (file == NULL)
        return NULL;
    *stat = file->stat;
    if ((gsize)stat->size <= limit)
        return meta_file_read_bytes(file, 0, stat->size, error);
    meta_damaged(error, "%" G_GINT64_FORMAT " bytes is over the limit of %zu", stat->size, limit);
    return NULL;
}

GBytes *meta_storage_read(MetaStorage *storage, const char *path, gsize limit, MetaStat *stat, GError **error)
{
    MetaStat unwanted;
    GBytes *bytes = (storage->ops->read != NULL ? storage->ops->read : open_and_read)(
        storage, path, limit, stat != NULL ? stat : &unwanted, error);
    if (bytes == NULL)
        blame(storage, path, error);
    return bytes;
}
