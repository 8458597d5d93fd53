#include "meta/storage/listing.h"

#include "meta/base/name.h"
#include "meta/base/parallel.h"

/* Entries in one turn at the lock. */
#define BATCH_SIZE 1024

typedef struct {
    MetaStorage *storage;
    const MetaListing *listing;
    gpointer user;
    GPtrArray *directories; /* of the depth in hand */

    GMutex lock; /* guards `deeper` and the visits */
    GPtrArray *deeper;
} Descent;

typedef struct {
    MetaDirSink sink;
    Descent *descent;
    const char *directory;
    GPtrArray *entries;
} Batch;

static void hand_over(Batch *batch)
{
    Descent *descent = batch->descent;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&descent->lock);
    for (guint i = 0; i < batch->entries->len; i++) {
        const MetaDirEntry *entry = batch->entries->pdata[i];
        g_autofree char *path =
            entry->stat.is_directory ? meta_path_join(batch->directory, entry->name) : NULL;
        if (path != NULL &&
            (descent->listing->enters == NULL || descent->listing->enters(descent->user, path)))
            g_ptr_array_add(descent->deeper, g_steal_pointer(&path));
    }
    descent->listing->visit(descent->user, batch->directory, batch->entries);
    g_ptr_array_set_size(batch->entries, 0);
}

static void add_entry(MetaDirSink *sink, const char *name, const MetaStat *stat)
{
    Batch *batch = (Batch *)sink;
    g_ptr_array_add(batch->entries, meta_dir_entry_new(name, stat));
    if (batch->entries->len == BATCH_SIZE)
        hand_over(batch);
}

static gboolean list_directory(gsize index, gpointer user, GError **error)
{
    Descent *descent = user;
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
    Batch batch = {{add_entry}, descent, descent->directories->pdata[index], entries};
    if (!meta_storage_list_each(descent->storage, batch.directory, descent->listing->detail, &batch.sink,
                                descent->listing->tolerant ? NULL : error))
        return descent->listing->tolerant;
    hand_over(&batch);
    return TRUE;
}

gboolean meta_listing_run(MetaStorage *storage, const MetaListing *listing, gpointer user, GError **error)
{
    Descent descent = {storage, listing, user, .deeper = g_ptr_array_new_with_free_func(g_free)};
    g_mutex_init(&descent.lock);
    g_ptr_array_add(descent.deeper, g_strdup(listing->top != NULL ? listing->top : ""));
    gboolean ok = TRUE;
    while (ok && descent.deeper->len > 0) {
        g_autoptr(GPtrArray) directories = descent.directories = descent.deeper;
        descent.deeper = g_ptr_array_new_with_free_func(g_free);
        ok = meta_parallel_for(directories->len, meta_storage_parallelism(storage), list_directory, &descent,
                               error);
    }
    g_ptr_array_unref(descent.deeper);
    g_mutex_clear(&descent.lock);
    return ok && meta_keep_going(error);
}
