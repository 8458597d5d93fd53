/*
 * The rows that a Java batch read of a snapshot returns, column by column.
 *
 * A plan divides the snapshot into units from metadata alone. A scan of a unit hands over each column's
 * values in no particular order and not lined up with other columns, which is all that statistics need:
 * deleted and superseded rows are gone, nulls are only counted, and a dictionary's entries come once.
 */
#pragma once

#include "meta/deletion/vector.h"
#include "meta/files/row-range.h"
#include "sketch/rows/rules.h"
#include "sketch/rows/values.h"

typedef struct {
    const MetaDataFile *file;
    const MetaDeletionRef *deletions; /* NULL if it has no deletion vector */
    /* Its level if the table looks up, else 0. Of a key's records at depths over 0, a merge sees the least
     * deep. */
    gint32 depth;
} SketchSource;

typedef enum {
    SKETCH_UNIT_FILE,      /* one file, whose rows all count unless its vector deletes them */
    SKETCH_UNIT_MERGE,     /* files of one bucket whose keys must be merged */
    SKETCH_UNIT_ROW_RANGE, /* data evolution: files that hold different columns of the same rows */
} SketchUnitKind;

/* Its rows follow from its kind, its sources and the plan's `read_options`, and from nothing else. */
typedef struct {
    SketchUnitKind kind;
    gint32 bucket;
    const MetaPartition *partition;
    const SketchSource *sources; /* never blob or vector files; in a row range only one has `deletions` */
    guint source_count;
    gint64 stored_rows;        /* before merging and deleting; a row range counts its rows once */
    const MetaRowRange *range; /* NULL unless SKETCH_UNIT_ROW_RANGE */
} SketchUnit;

/* Where a file's manifest entry is. Statistics are too large to hold for every file, and are read again. */
typedef struct {
    const char *manifest;
    MetaEntryPosition position;
} SketchOrigin;

/* Immutable. Everything that it and its units point to lasts as long as it does. */
typedef struct {
    MetaTable *table;
    MetaSchema *schema; /* the reader's */
    MetaFileSet *files; /* every live file, also those that a batch read leaves out */
    GArray *units;      /* SketchUnit; those of a partition are together */
    char *read_options; /* the options that decide which rows are read, as text to compare */
    GError *refusal;    /* why the rows cannot be read; NULL if they can. `units` is complete even so */
    char **skipped;     /* by field position: why that column cannot be read, or NULL */
    /* By field position: some file's values are read through this process's time zone, as it records none. */
    gboolean *zone_guessed;

    SketchRules rules;
    GArray *origins; /* SketchOrigin, by a file's `order` */
    GStringChunk *manifest_names;
    GArray *sources;
    GArray *ranges;
    MetaDeletions *deletions;
} SketchPlan;

/* Opens no data file. Fails only on metadata that is missing or damaged: see `refusal` for the rest. */
SketchPlan *sketch_plan_new(const MetaSnapshot *snapshot, MetaSchema *schema, GError **error);
/* The same for the files that `choose` takes, which must be whole units. */
SketchPlan *sketch_plan_some(const MetaSnapshot *snapshot, MetaSchema *schema, MetaFileChoice choose,
                             gpointer user, GError **error);
void sketch_plan_free(SketchPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SketchPlan, sketch_plan_free)

/* Whether a scan of the unit for these fields opens the data file of `source`, which is one of its own. */
gboolean sketch_unit_opens(const SketchUnit *unit, const SketchSource *source, const MetaField *const *fields,
                           guint field_count);

/*
 * One reading of a unit, in parts that any threads may read at once. Read each part once, starting them in
 * order: what they share, such as the outcome of a merge, is made by the first and freed by the last.
 * A part's memory does not depend on the number of rows or of fields.
 */
typedef struct SketchScan SketchScan;

/*
 * Cheap, and reads nothing. The plan must have no refusal. `fields` are of its schema and not skipped; there
 * may be none, to count rows. The array is borrowed for the life of the scan.
 */
SketchScan *sketch_scan_new(const SketchPlan *plan, const SketchUnit *unit, const MetaField *const *fields,
                            guint field_count);
void sketch_scan_free(SketchScan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SketchScan, sketch_scan_free)

/* At least 1. */
guint sketch_scan_part_count(const SketchScan *scan);
/* Whether the merge that the first part to be read begins with is unfinished. Other parts would wait for it.
 */
gboolean sketch_scan_is_merging(const SketchScan *scan);

/* Receives values of `fields[column]`, in that field's type. They last until it returns. */
typedef void (*SketchValuesFunc)(gpointer user, guint column, const SketchValues *values);

/*
 * Calls `func` on this thread, and sets `*row_count` to this part's share of the unit's logical rows. Over
 * all parts, each column's values and nulls add up to the sum of those shares. Errors blame the file at
 * fault; the thread's GCancellable is honoured.
 */
gboolean sketch_scan_read(SketchScan *scan, guint part, SketchValuesFunc func, gpointer user,
                          gint64 *row_count, GError **error);
