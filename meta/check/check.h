/* Finding what is missing, damaged or inconsistent in a table. docs/reference/check.md has the kinds. */
#pragma once

#include "meta/audit/walk.h"

typedef enum { META_PROBLEM, META_WARNING } MetaSeverity;

typedef struct {
    MetaSeverity severity;
    const char *kind; /* static text */
    char *path;
    char *message;
    MetaRootSet roots; /* those that it breaks; none if it concerns no root */
} MetaFinding;

typedef struct {
    MetaBranch *branch; /* whose snapshot ids are meant */
    gint64 snapshot_id; /* the only root to report on, or META_ABSENT */
    gboolean orphans;
    gboolean reads_data; /* fails with ENOTSUP for a table whose values a catalog guards */
    MetaProgress *progress;
    gboolean has_waited; /* an earlier check has just given writers their time, so this one does not */
} MetaCheckOptions;

typedef struct {
    MetaWalk *walk;            /* gives the findings' roots their meaning */
    GPtrArray *findings;       /* MetaFinding */
    GPtrArray *orphans;        /* MetaDirEntry named by their paths; NULL unless asked for and certain */
    GPtrArray *foreign;        /* the same, for what is not this table's; NULL unless orphans are asked for */
    gint64 newest_readable_id; /* of which a batch read gives every row */
    gint64 files_read;         /* to their end, and the records in them; 0 unless the data is checked */
    gint64 records_read;
} MetaReport;

/* Findings are no failure. */
gboolean meta_check_run(MetaReport *report, const MetaCheckOptions *options, GError **error);
void meta_report_clear(MetaReport *report);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MetaReport, meta_report_clear)
