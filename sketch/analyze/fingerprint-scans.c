/* A whole snapshot's fingerprints, within the daemon's memory: the sums of a plan's parts add up to its own.
 */
#include "sketch/analyze/fingerprint.h"

typedef struct {
    const MetaSnapshot *snapshot; /* as for sketch_fingerprinter_new() */

    GMutex lock;                        /* guards the rest */
    SketchFingerprinter *fingerprinter; /* of the scan in hand, from its first part on */
    SketchFingerprintSum sum;
    char *read_options;
} Summing;

static void summing_clear(Summing *summing)
{
    g_mutex_clear(&summing->lock);
    g_clear_pointer(&summing->fingerprinter, sketch_fingerprinter_free);
    sketch_fingerprint_sum_clear(&summing->sum);
    g_free(summing->read_options);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Summing, summing_clear)

static const SketchFingerprinter *get_fingerprinter(Summing *summing, const MetaReadPlan *part,
                                                    GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&summing->lock);
    if (summing->fingerprinter == NULL)
        summing->fingerprinter = sketch_fingerprinter_new(summing->snapshot, part, error);
    return summing->fingerprinter;
}

static gboolean add_part(gpointer user, const MetaReadPlan *part, GError **error)
{
    Summing *summing = user;
    const SketchFingerprinter *fingerprinter = get_fingerprinter(summing, part, error);
    if (fingerprinter == NULL)
        return FALSE;
    g_auto(SketchFingerprintSum) sum = sketch_fingerprint_sum_new(part->schema);
    for (guint i = 0; i < part->units->len; i++)
        sketch_fingerprint_sum_add(&sum, fingerprinter, &g_array_index(part->units, MetaUnit, i));

    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&summing->lock);
    sketch_fingerprint_sum_merge(&summing->sum, &sum, part->schema);
    /* The parts' options differ only by terms that some kinds of file append, so the longest wins. */
    if (!part->is_borrowed &&
        (summing->read_options == NULL || strlen(part->read_options) > strlen(summing->read_options))) {
        g_free(summing->read_options);
        summing->read_options = g_strdup(part->read_options);
    }
    return TRUE;
}

SketchFingerprint *sketch_fingerprint_scans(const MetaScan *scans, guint count, gboolean is_redirected,
                                            GError **error)
{
    g_auto(Summing) summing = {.sum = sketch_fingerprint_sum_new(scans->schema)};
    g_mutex_init(&summing.lock);
    for (guint i = 0; i < count; i++) {
        summing.snapshot = is_redirected ? NULL : scans[i].snapshot;
        g_clear_pointer(&summing.fingerprinter, sketch_fingerprinter_free);
        if (!meta_read_plan_in_parts(&scans[i], add_part, &summing, error))
            return NULL;
    }
    return sketch_fingerprint_sum_finish(&summing.sum, scans->schema, summing.read_options, NULL);
}
