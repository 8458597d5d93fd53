/* Dividing a snapshot, by metadata alone, into units that together have the rows of a Java batch read. */
#pragma once

#include "meta/deletion/vector.h"
#include "meta/files/condition.h"
#include "meta/files/row-range.h"
#include "meta/rows/rules.h"
#include "meta/rows/scan.h"
#include "meta/types/values.h"

typedef struct MetaReadPlan MetaReadPlan;

typedef struct {
    const MetaDataFile *file;
    const MetaDeletionRef *deletions; /* NULL if it has no deletion vector */
    /*
     * The file's level if the rules have `looks_up`, else 0. Of a key's records at depths over 0, a merge
     * sees only the least deep.
     */
    gint32 depth;
} MetaSource;

typedef enum {
    META_UNIT_FILE,      /* one file, whose rows all count unless its vector deletes them */
    META_UNIT_MERGE,     /* files whose keys must be merged: of one bucket, unless some are postponed */
    META_UNIT_ROW_RANGE, /* data evolution: files that hold different columns of the same rows */
} MetaUnitKind;

/* Its rows follow from its kind, its sources and the plan's `read_options`, and from nothing else. */
typedef struct {
    MetaUnitKind kind;
    gint32 bucket;
    const MetaPartition *partition;
    const MetaSource *sources; /* never blob or vector files; in a row range only one has `deletions` */
    guint source_count;
    gint64 stored_rows;        /* before merging and deleting; a row range counts its rows once */
    const MetaRowRange *range; /* NULL unless META_UNIT_ROW_RANGE */
    const MetaReadPlan *plan;  /* to read it by: in a whole plan, that can be the other branch's */
} MetaUnit;

/* Immutable. Everything that it and its units point to lasts as long as it does. */
struct MetaReadPlan {
    MetaTable *table;
    MetaSchema *schema; /* the reader's */
    MetaFileSet *files; /* every live file, also those that a batch read leaves out */
    GArray *units;      /* MetaUnit; those of a partition are together */
    char *read_options; /* the options that decide which rows are read, as text to compare */
    GError *refusal;    /* why the rows cannot be read; NULL if they can. `units` is complete even so */
    char **unreadable;  /* by field position: why that column cannot be read, or NULL */
    char **skipped;     /* the same, or that its type has no sketch */
    /* By field position: some file's values are read through this process's time zone, as it records none. */
    gboolean *zone_guessed;

    MetaReadRules rules;
    GArray *sources;
    GArray *ranges;
    MetaDeletions *deletions;
    MetaReadPlan *other;  /* of a whole plan: the other branch's, or NULL */
    gboolean is_borrowed; /* its rows go into a read of another branch */
};

/*
 * Plans the files of a scan that `choose`, unless it is NULL, takes. They must be whole units. Opens no data
 * file, and fails only on metadata that is missing or damaged: see `refusal` for the rest.
 */
MetaReadPlan *meta_read_plan_some(const MetaScan *scan, MetaFileChoice choose, gpointer user, GError **error);
/*
 * The same for all its files, in little memory: each unit is in one of the plans that `visit` is given, on
 * all cores. Those plans only describe; they cannot be read, and their `refusal` may be missing.
 */
typedef gboolean (*MetaPlanFunc)(gpointer user, const MetaReadPlan *part, GError **error);
gboolean meta_read_plan_in_parts(const MetaScan *scan, MetaPlanFunc visit, gpointer user, GError **error);
/* The plan of a scope's first scan, with the units and the obstacles of its second added. */
MetaReadPlan *meta_read_plan_whole(const MetaScan *scans, guint count, GError **error);
/*
 * For the records of files that need not have been live together. Takes `files`. No deletion vector or level
 * hides a record. With a primary key every unit is a merge, and without one a file.
 */
MetaReadPlan *meta_read_plan_of_files(MetaBranch *branch, MetaFileSet *files, GError **error);
/* ENOTSUP, with the reason, unless these fields and those of `condition`, which may be NULL, can be read. */
gboolean meta_read_plan_check(const MetaReadPlan *plan, const MetaField *const *fields, guint field_count,
                              const MetaCondition *condition, GError **error);
void meta_read_plan_free(MetaReadPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaReadPlan, meta_read_plan_free)
