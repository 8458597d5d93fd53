/*
 * Telling from metadata alone that a column has the same values in some units as it had before.
 *
 * Outside data evolution that takes the same files and deletion vectors. With it, compaction may have
 * replaced every file; it takes the same row ids and vectors, and the same highest sequence number of the
 * column. A later write raises that number, and undoing one lowers it. That argument needs both snapshots
 * to be of one history. Where that cannot be shown, it takes the same files here too.
 */
#pragma once

#include "meta/rows/plan.h"

typedef struct {
    MetaHash content;
    gint64 sequence; /* the column's watermark; META_ABSENT if no row range has the column */
    MetaHash files;  /* as `content` is where no sequence number is trusted */
} SketchFingerprint;

/* Whether the column has the same values in both. */
static inline gboolean sketch_fingerprints_match(SketchFingerprint a, SketchFingerprint b,
                                                 gboolean share_history)
{
    return meta_hash_equal(a.files, b.files) ||
           (share_history && meta_hash_equal(a.content, b.content) && a.sequence == b.sequence);
}

typedef struct SketchFingerprinter SketchFingerprinter;

/*
 * For the units of `plan`, or of any other part of its scan, while its schema lasts. `snapshot` is the one
 * that the scan reads all of; if NULL, only files count.
 */
SketchFingerprinter *sketch_fingerprinter_new(const MetaSnapshot *snapshot, const MetaReadPlan *plan,
                                              GError **error);
void sketch_fingerprinter_free(SketchFingerprinter *fingerprinter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SketchFingerprinter, sketch_fingerprinter_free)

/*
 * The fingerprints of `units` (const MetaUnit *; NULL for all of the plan's), in any order: one for each
 * field by position. `*rows`, unless NULL, is one of the rows as such, which vouches for their number.
 */
SketchFingerprint *sketch_fingerprint_units(const SketchFingerprinter *fingerprinter,
                                            const MetaReadPlan *plan, const GPtrArray *units, MetaHash *rows);

/* The same in steps, for units of several plans. */
typedef struct {
    MetaHash rows;
    SketchFingerprint *columns;
} SketchFingerprintSum;

SketchFingerprintSum sketch_fingerprint_sum_new(const MetaSchema *schema);
void sketch_fingerprint_sum_add(SketchFingerprintSum *sum, const SketchFingerprinter *fingerprinter,
                                const MetaUnit *unit);
void sketch_fingerprint_sum_merge(SketchFingerprintSum *sum, const SketchFingerprintSum *part,
                                  const MetaSchema *schema);
SketchFingerprint *sketch_fingerprint_sum_finish(SketchFingerprintSum *sum, const MetaSchema *schema,
                                                 const char *read_options, MetaHash *rows);
void sketch_fingerprint_sum_clear(SketchFingerprintSum *sum);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SketchFingerprintSum, sketch_fingerprint_sum_clear)

/* Those of the scans of a scope, within the memory bound. */
SketchFingerprint *sketch_fingerprint_scans(const MetaScan *scans, guint count, gboolean is_redirected,
                                            GError **error);

/* The same for units of one partition and bucket. Its high bits depend on the partition alone. */
guint64 sketch_unit_place(const MetaUnit *unit);

/* Finds a unit again in a later plan, or the row range that it has become the start of. It proves nothing. */
guint64 sketch_unit_key(const MetaUnit *unit);

/* Differs between snapshots that have had the same id. */
MetaHash sketch_snapshot_identity(const MetaSnapshot *snapshot);
