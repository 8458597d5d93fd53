#include "meta/manifest/scan.h"

#include "meta/base/limits.h"
#include "meta/base/parallel.h"

/* Stored bytes in one thread's turn: few enough that what it renders from them stays in the CPU's cache. */
#define BATCH_SIZE (96 * 1024)
/* Manifests are opened ahead in groups, to hide a store's latency. */
#define MAX_OPEN_AHEAD 256
#define MAX_LOCAL_AHEAD 32 /* each holds a descriptor */
#define MAX_BYTES_AHEAD (64 * META_MIB)
/* A thread's batch, inflated and rendered, and its inflater. */
#define WORKER_MEMORY (2 * META_MIB)
G_STATIC_ASSERT(WORKER_MEMORY < META_SMALL_RESERVATION);

typedef struct {
    MetaAvroFile *avro;
    MetaDecoder *decoder;
} Source;

typedef struct {
    MetaTable *table;
    const GPtrArray *refs;
    const MetaVisitor *visitor;
    gpointer user;
    const MetaHashSet *deleted; /* if set, only the ADDs that are not in it are visited */
    gboolean only_deletes;

    GMutex read_lock; /* guards the next five; never taken with `turn_lock` held */
    Source ahead[MAX_OPEN_AHEAD];
    guint ahead_first, ahead_end; /* indexes into `refs` */
    guint next_ref;
    gint64 next_offset; /* 0 at the start of a manifest */
    guint64 next_turn;

    GMutex turn_lock; /* guards the next two; `counts` and `error` are the turn holder's */
    GCond turn_ended;
    guint64 turn;
    gint64 counts[2]; /* by MetaEntryKind, in the current manifest */
    GError *error;
    gint stopped; /* atomic */
} Scan;

typedef struct {
    Scan *scan;
    gpointer state;
    MetaInflater inflater;
    MetaAvroBatch batch;

    /* The batch in hand. */
    guint64 turn;
    const MetaManifestRef *ref;
    Source source;
    gboolean ends_manifest;
    gint64 counts[2];
    MetaEntry entry;
    MetaEntryPosition position;
} Worker;

static void source_clear(Source *source)
{
    g_clear_pointer(&source->avro, meta_avro_unref);
    g_clear_pointer(&source->decoder, meta_decoder_unref);
}

static void worker_clear(Worker *worker)
{
    source_clear(&worker->source);
    meta_inflater_clear(&worker->inflater);
    meta_avro_batch_clear(&worker->batch);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Worker, worker_clear)

static gboolean source_open(Source *source, MetaTable *table, const MetaManifestRef *ref, GError **error)
{
    source->avro = meta_manifest_open(table, ref->name, error);
    if (source->avro != NULL && (gsize)source->avro->file->stat.size > G_MAXUINT32) {
        meta_damaged(error, "it is over the limit of 4 GiB");
        return meta_blame(error, source->avro->file->path);
    }
    source->decoder = source->avro != NULL ? meta_entry_decoder(source->avro, error) : NULL;
    return source->decoder != NULL;
}

static gboolean open_one_ahead(gsize index, gpointer user, GError **error)
{
    Scan *scan = user;
    return source_open(&scan->ahead[index], scan->table, scan->refs->pdata[scan->ahead_first + index], error);
}

static gboolean open_ahead(Scan *scan, GError **error)
{
    guint64 bytes = 0;
    guint most = scan->table->storage->remote ? MAX_OPEN_AHEAD : MAX_LOCAL_AHEAD;
    scan->ahead_first = scan->next_ref;
    while (scan->ahead_end < MIN(scan->refs->len, scan->ahead_first + most) && bytes < MAX_BYTES_AHEAD)
        bytes += ((const MetaManifestRef *)scan->refs->pdata[scan->ahead_end++])->file_size;
    return meta_parallel_for(scan->ahead_end - scan->ahead_first,
                             meta_storage_parallelism(scan->table->storage), open_one_ahead, scan, error);
}

/* Holds `read_lock`. */
static gboolean read_batch(Worker *worker, GError **error)
{
    Scan *scan = worker->scan;
    if (!meta_keep_going(error) || (scan->next_ref == scan->ahead_end && !open_ahead(scan, error)))
        return FALSE;
    Source *source = &scan->ahead[scan->next_ref - scan->ahead_first];
    source_clear(&worker->source);
    worker->source =
        (Source){g_atomic_rc_box_acquire(source->avro), g_atomic_rc_box_acquire(source->decoder)};
    worker->ref = scan->refs->pdata[scan->next_ref];

    scan->next_offset = MAX(scan->next_offset, source->avro->first_block);
    if (!meta_avro_read_batch(source->avro, &scan->next_offset, BATCH_SIZE, &worker->batch, error))
        return FALSE;
    worker->ends_manifest = scan->next_offset == source->avro->file->stat.size;
    if (worker->ends_manifest) {
        source_clear(source);
        scan->next_ref++;
        scan->next_offset = 0;
    }
    return TRUE;
}

/* FALSE when there is no more to do. A failure to read also gets a turn, so that errors keep their order. */
static gboolean take_turn(Worker *worker, gboolean *has_batch, GError **error)
{
    Scan *scan = worker->scan;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&scan->read_lock);
    if (scan->next_ref == scan->refs->len || g_atomic_int_get(&scan->stopped))
        return FALSE;
    worker->turn = scan->next_turn++;
    *has_batch = read_batch(worker, error);
    if (!*has_batch)
        scan->next_ref = scan->refs->len;
    return TRUE;
}

static gboolean visit_entry(gpointer user, GError **error)
{
    Worker *worker = user;
    const Scan *scan = worker->scan;
    MetaEntry *entry = &worker->entry;
    if (!meta_entry_check(entry, error))
        return FALSE;
    entry->manifest = worker->ref;
    entry->position = worker->position;
    worker->position.index++;
    worker->counts[entry->kind]++;

    if (entry->kind == META_ADD ? scan->only_deletes : scan->deleted != NULL)
        return TRUE;
    if (scan->deleted != NULL && scan->deleted->count > 0 &&
        meta_hash_set_contains(scan->deleted, meta_entry_identity(entry)))
        return TRUE;
    if (scan->visitor->visit(worker->state, entry, error))
        return TRUE;
    g_prefix_error(error, "the entry of %.*s: ", META_SLICE_FORMAT(entry->file_name));
    return FALSE;
}

static gboolean visit_batch(Worker *worker, GError **error)
{
    const MetaAvroFile *avro = worker->source.avro;
    worker->counts[META_ADD] = worker->counts[META_DELETE] = 0;
    for (guint i = 0; i < worker->batch.blocks->len; i++) {
        const MetaAvroBlock *block = &g_array_index(worker->batch.blocks, MetaAvroBlock, i);
        MetaSlice inflated;
        worker->position = (MetaEntryPosition){(guint32)block->offset, 0};
        if (!meta_keep_going(error) ||
            !meta_inflate(&worker->inflater, avro->codec, block->stored, &inflated, error) ||
            !meta_block_decode(worker->source.decoder, inflated, block->count, &worker->entry, visit_entry,
                               worker, error))
            return meta_blame(error, avro->file->path);
    }
    return TRUE;
}

/* An Avro file that is cut between two blocks still parses; only the counts give it away. */
static gboolean count_entries(Worker *worker, GError **error)
{
    gint64 *counts = worker->scan->counts;
    gint64 added = counts[META_ADD] + worker->counts[META_ADD];
    gint64 deleted = counts[META_DELETE] + worker->counts[META_DELETE];
    counts[META_ADD] = worker->ends_manifest ? 0 : added;
    counts[META_DELETE] = worker->ends_manifest ? 0 : deleted;

    const MetaManifestRef *ref = worker->ref;
    if (!worker->ends_manifest || ref->added == META_ABSENT ||
        (added == ref->added && deleted == ref->deleted))
        return TRUE;
    meta_damaged(error,
                 "cut short or replaced: it adds %" G_GINT64_FORMAT " files and deletes %" G_GINT64_FORMAT
                 ", but its list says %" G_GINT64_FORMAT " and %" G_GINT64_FORMAT,
                 added, deleted, ref->added, ref->deleted);
    return meta_blame(error, worker->source.avro->file->path);
}

static void finish_turn(Worker *worker, GError **failure)
{
    Scan *scan = worker->scan;
    g_mutex_lock(&scan->turn_lock);
    while (scan->turn != worker->turn)
        g_cond_wait(&scan->turn_ended, &scan->turn_lock);
    g_mutex_unlock(&scan->turn_lock);

    if (scan->error == NULL &&
        (*failure != NULL || !count_entries(worker, failure) ||
         (scan->visitor->flush != NULL && !scan->visitor->flush(worker->state, failure)))) {
        if (worker->ref != NULL && g_error_matches(*failure, META_ERROR, META_DAMAGED))
            meta_manifest_forget(scan->table, worker->ref->name);
        scan->error = g_steal_pointer(failure);
        g_atomic_int_set(&scan->stopped, TRUE);
    }

    g_mutex_lock(&scan->turn_lock);
    scan->turn++;
    g_cond_broadcast(&scan->turn_ended);
    g_mutex_unlock(&scan->turn_lock);
}

static gboolean run_worker(gsize index G_GNUC_UNUSED, gpointer user, GError **error G_GNUC_UNUSED)
{
    Scan *scan = user;
    const MetaVisitor *visitor = scan->visitor;
    g_auto(Worker) worker = {.scan = scan,
                             .state = visitor->new_worker ? visitor->new_worker(scan->user) : scan->user};
    g_auto(MetaReservation) reservation = {.cache = scan->table->config->cache};
    meta_reservation_resize(&reservation, WORKER_MEMORY, 0, NULL);
    for (;;) {
        g_autoptr(GError) failure = NULL;
        gboolean has_batch = FALSE;
        if (!take_turn(&worker, &has_batch, &failure))
            break;
        if (has_batch)
            visit_batch(&worker, &failure);
        finish_turn(&worker, &failure);
    }
    if (visitor->new_worker != NULL)
        visitor->free_worker(worker.state);
    return TRUE;
}

static guint useful_threads(const Scan *scan)
{
    guint64 bytes = 0;
    for (guint i = 0; i < scan->refs->len; i++)
        bytes += ((const MetaManifestRef *)scan->refs->pdata[i])->file_size;
    return scan->visitor->new_worker != NULL ? MIN(meta_core_count(), bytes / BATCH_SIZE + 1) : 1;
}

static gboolean run_scan(Scan *scan, GError **error)
{
    g_mutex_init(&scan->read_lock);
    g_mutex_init(&scan->turn_lock);
    g_cond_init(&scan->turn_ended);
    guint threads = useful_threads(scan);
    gboolean ran = meta_parallel_for(threads, threads, run_worker, scan, error);
    for (guint i = 0; i < MAX_OPEN_AHEAD; i++)
        source_clear(&scan->ahead[i]);
    g_mutex_clear(&scan->read_lock);
    g_mutex_clear(&scan->turn_lock);
    g_cond_clear(&scan->turn_ended);
    if (scan->error == NULL)
        return ran;
    g_propagate_error(ran ? error : NULL, scan->error);
    return FALSE;
}

gboolean meta_manifests_scan(MetaTable *table, const GPtrArray *refs, const MetaVisitor *visitor,
                             gpointer user, GError **error)
{
    return run_scan(&(Scan){.table = table, .refs = refs, .visitor = visitor, .user = user}, error);
}

gboolean meta_manifest_scan(MetaTable *table, const MetaManifestRef *ref, const MetaVisitor *visitor,
                            gpointer user, GError **error)
{
    return meta_manifests_scan(table, &(GPtrArray){(gpointer *)&ref, 1}, visitor, user, error);
}

gboolean meta_manifests_scan_live(MetaTable *table, const GPtrArray *refs, const MetaVisitor *visitor,
                                  gpointer user, GError **error)
{
    g_autoptr(GPtrArray) deleting = g_ptr_array_new();
    g_autoptr(GPtrArray) adding = g_ptr_array_new();
    for (guint i = 0; i < refs->len; i++) {
        const MetaManifestRef *ref = refs->pdata[i];
        if (ref->deleted != 0)
            g_ptr_array_add(deleting, refs->pdata[i]);
        if (ref->added != 0 || ref->deleted == 0)
            g_ptr_array_add(adding, refs->pdata[i]);
    }
    g_auto(MetaIdentities) deleted = {.reservation.cache = table->config->cache};
    return run_scan(&(Scan){.table = table,
                            .refs = deleting,
                            .visitor = &meta_identity_collector,
                            .user = &deleted,
                            .only_deletes = TRUE},
                    error) &&
           run_scan(
               &(Scan){
                   .table = table, .refs = adding, .visitor = visitor, .user = user, .deleted = &deleted.set},
               error);
}

gboolean meta_snapshot_scan_live(const MetaSnapshot *snapshot, const MetaVisitor *visitor, gpointer user,
                                 GError **error)
{
    g_auto(MetaManifests) manifests = {0};
    return meta_manifests_load(&manifests, snapshot, error) &&
           meta_manifests_scan_live(snapshot->branch->table, manifests.refs, visitor, user, error);
}
