/*
 * A whole snapshot's fingerprints, within the daemon's memory. A plan takes hundreds of bytes a file, so a
 * large snapshot is planned in several passes over its manifests, whose sums add up to one plan's.
 */
#include "sketch/analyze/fingerprint.h"

#include "meta/base/parallel.h"
#include "meta/base/reservation.h"
#include "meta/manifest/list.h"

/* What a plan holds for a file: its record, name and keys, a source, a unit, and room to grow and to sort. */
#define FILE_COST 500
#define UNITS_PER_TASK 2048

typedef struct {
    const MetaSchema *schema;
    gboolean by_row_id;
    gboolean by_partition;
    guint64 number;
    guint64 count;
} Pass;

/* The files of a unit fall into the same pass. */
static gboolean is_in_pass(gpointer user, const MetaEntry *entry, const MetaPartition *partition)
{
    const Pass *pass = user;
    if (pass->count == 1)
        return TRUE;
    MetaHash hash = meta_hash(entry->file_name);
    if (pass->schema->primary_keys->len > 0) {
        gint64 bucket = pass->by_partition ? 0 : entry->bucket;
        hash =
            meta_hash_extend(meta_hash(partition->row), (MetaSlice){(const guint8 *)&bucket, sizeof bucket});
    } else if (pass->by_row_id) {
        /* Blob and vector files start anywhere in a range, and their columns have no sketches. */
        g_autofree char *name = meta_slice_dup(entry->file_name);
        if (meta_file_name_is_dedicated(name))
            return FALSE;
        hash = meta_hash((MetaSlice){(const guint8 *)&entry->first_row_id, sizeof entry->first_row_id});
    }
    return hash.low % pass->count == pass->number;
}

static gboolean count_files(const MetaSnapshot *snapshot, gsize *count, GError **error)
{
    g_auto(MetaManifests) manifests = {0};
    if (!meta_manifests_load(&manifests, snapshot, error))
        return FALSE;
    gint64 live = 0;
    for (guint i = 0; i < manifests.refs->len; i++) {
        const MetaManifestRef *ref = manifests.refs->pdata[i];
        live = meta_add(live, MAX(ref->added, 0) - MAX(ref->deleted, 0));
    }
    *count = CLAMP(live, 0, G_MAXINT32);
    return TRUE;
}

typedef struct {
    const MetaReadPlan *plan;
    const SketchFingerprinter *fingerprinter;
    SketchFingerprintSum *sum;
    GMutex lock; /* guards `sum` */
} Summing;

static gboolean add_some_units(gsize task, gpointer user, GError **error G_GNUC_UNUSED)
{
    Summing *summing = user;
    const MetaReadPlan *plan = summing->plan;
    g_autoptr(GPtrArray) units = g_ptr_array_new();
    for (gsize i = task * UNITS_PER_TASK; i < MIN(plan->units->len, (task + 1) * UNITS_PER_TASK); i++)
        g_ptr_array_add(units, &g_array_index(plan->units, MetaUnit, i));
    g_auto(SketchFingerprintSum) part = sketch_fingerprint_sum_new(plan->schema);
    sketch_fingerprint_sum_add(&part, summing->fingerprinter, units);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&summing->lock);
    sketch_fingerprint_sum_merge(summing->sum, &part, plan->schema);
    return TRUE;
}

static gboolean add_units(Summing *summing, GError **error)
{
    gsize tasks = (summing->plan->units->len + UNITS_PER_TASK - 1) / UNITS_PER_TASK;
    g_mutex_init(&summing->lock);
    gboolean ok = meta_parallel_for(tasks, meta_core_count(), add_some_units, summing, error);
    g_mutex_clear(&summing->lock);
    return ok;
}

/* `*read_options` becomes those of the scan, unless it is another branch's. */
static gboolean add_scan(SketchFingerprintSum *sum, const MetaScan *scan, gboolean is_redirected,
                         char **read_options, GError **error)
{
    const MetaSnapshot *snapshot = scan->snapshot;
    const MetaSchema *schema = scan->schema;
    MetaCache *cache = snapshot->branch->table->config->cache;
    Pass pass = {schema, meta_schema_flag(schema, "data-evolution.enabled", FALSE),
                 meta_schema_merges_postponed(schema), 0, 1};
    gsize files = 0;
    if (!count_files(snapshot, &files, error))
        return FALSE;
    gsize cost = files * (FILE_COST + (pass.by_row_id ? schema->fields->len * sizeof(gint64) : 0));
    pass.count += cost / MAX(meta_reservation_budget(cache, files), META_SMALL_RESERVATION);
    g_auto(MetaReservation) reservation = {.cache = cache};
    if (!meta_reservation_resize(&reservation, cost / pass.count, files, error))
        return FALSE;

    for (; pass.number < pass.count; pass.number++) {
        g_autoptr(MetaReadPlan) plan = meta_read_plan_some(scan, is_in_pass, &pass, error);
        g_autoptr(SketchFingerprinter) fingerprinter =
            plan != NULL ? sketch_fingerprinter_new(is_redirected ? NULL : snapshot, plan, error) : NULL;
        if (fingerprinter == NULL || !add_units(&(Summing){plan, fingerprinter, .sum = sum}, error))
            return FALSE;
        /* The passes' options differ only by terms that some kinds of file append, so the longest wins. */
        if (!plan->is_borrowed &&
            (*read_options == NULL || strlen(plan->read_options) > strlen(*read_options))) {
            g_free(*read_options);
            *read_options = g_strdup(plan->read_options);
        }
    }
    return TRUE;
}

SketchFingerprint *sketch_fingerprint_scans(const MetaScan *scans, guint count, gboolean is_redirected,
                                            GError **error)
{
    g_auto(SketchFingerprintSum) sum = sketch_fingerprint_sum_new(scans->schema);
    g_autofree char *read_options = NULL;
    for (guint i = 0; i < count; i++)
        if (!add_scan(&sum, &scans[i], is_redirected, &read_options, error))
            return NULL;
    return sketch_fingerprint_sum_finish(&sum, scans->schema, read_options, NULL);
}
