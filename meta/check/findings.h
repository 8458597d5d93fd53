/* Gathering findings, each once. For this folder only. */
#pragma once

#include "meta/check/check.h"
#include "meta/rows/rules.h"

/* The kinds that a writer at work can cause. */
#define META_FOUND_MISSING "missing"
#define META_FOUND_NO_SIDECAR "sidecar-gone"
#define META_FOUND_RETURN "added-after-deletion"

/* Found from metadata, and from rows. */
#define META_FOUND_DOUBLED "doubled-rows"

/* Thread-safe. */
typedef struct {
    MetaWalk *walk;     /* NULL until the walk has ended */
    GPtrArray *schemas; /* by the walk's branches: the latest MetaSchema, or NULL. Borrowed */
    GArray *rules;      /* the MetaReadRules of each of those that is not NULL. Borrowed */
    GMutex lock;
    GHashTable *by_key; /* owns the MetaFinding */
    MetaRootSet blocked;
} MetaFindings;

void meta_findings_init(MetaFindings *findings);
void meta_findings_clear(MetaFindings *findings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MetaFindings, meta_findings_clear)
void meta_finding_free(MetaFinding *finding);

/* What is found, but for its message. */
typedef struct {
    MetaSeverity severity;
    const char *kind;
    const char *path;
    MetaRootSet roots;
    const char *key; /* tells it from others; if NULL, the kind, the path and the message do */
} MetaSubject;

/* A second finding under one key only adds its roots to the first. */
void meta_findings_add(MetaFindings *findings, const MetaSubject *subject, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Notes that a batch read of these roots fails, or gives wrong rows. */
void meta_findings_block(MetaFindings *findings, MetaRootSet roots);

/* Whether a finding has this key. What is wrong with a file as a whole has its path for a key. */
gboolean meta_findings_contain(MetaFindings *findings, const char *key);

/* Reports a file that could not be read. `advice` may be NULL. */
void meta_findings_add_failure(MetaFindings *findings, const char *path, const char *what,
                               const GError *failure, MetaRootSet roots, const char *advice);

/* The same if the file is missing, damaged or denied. Any other failure is passed on. */
gboolean meta_findings_absorb(MetaFindings *findings, const char *path, const char *what,
                              const GError *failure, MetaRootSet roots, GError **error);

/* The latest schema of the root's branch, or NULL. Borrowed. */
MetaSchema *meta_findings_schema(const MetaFindings *findings, guint32 root);

/* Whether a catalog guards the table's values, so that no message may quote one. */
gboolean meta_findings_hide_values(const MetaFindings *findings);

/* An error's message without the path that starts it. */
const char *meta_finding_cause(const GError *failure, const char *path);

/* "snapshot 3", "snapshots 3, 5 and 8": the commits that `roots` stand for. They are of one branch. */
char *meta_describe_commits(const MetaWalk *walk, MetaRootSet roots);
