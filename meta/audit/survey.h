/* Holding a finished walk against the storage, which a writer may have changed meanwhile. */
#pragma once

#include "meta/audit/walk.h"

typedef enum {
    META_STORED_HELD,
    META_STORED_BOOKKEEPING, /* hints, consumers, unused schemas and the like, which no root names */
    META_STORED_ORPHAN,
    META_STORED_PAIMONFS, /* what we keep in paimonfs/ */
    META_STORED_FOREIGN,  /* not Paimon's, or another table's */
    META_STORED_NEW,      /* not held, but not seen by `list_first` either: a later commit may hold it */
} MetaStoredKind;

typedef struct {
    MetaStoredKind kind;
    const char *path;
    const MetaStat *stat;
    MetaRootSet holders;
} MetaStoredFile;

/* One call at a time, from any thread. */
typedef void (*MetaStoredFunc)(gpointer user, const MetaStoredFile *file);

/*
 * Lists the table, marks the files that are `listed` and `sound`, and notes each MetaStray. Without `visit`,
 * a directory that cannot be listed is skipped.
 */
gboolean meta_walk_survey(MetaWalk *walk, MetaStoredFunc visit, gpointer user, GError **error);

/* After a survey: the path of a stray with the name of the file at `path`, or NULL. */
char *meta_walk_find_stray(const MetaWalk *walk, const char *path);

/* How long to wait for a writer to finish what it may be in the middle of. */
GTimeSpan meta_walk_patience(const MetaWalk *walk);
/* A short sleep between two looks at the table. */
gboolean meta_walk_pause(const MetaWalk *walk, GError **error);

/*
 * Expiry deletes a snapshot's files first and its JSON last, so a snapshot that is on its way out looks
 * broken. Each MetaRootSet in `broken` is what one finding concerns. This adds those of them to `gone` that
 * are no longer what was read, and waits until the monotonic `deadline` for any that expiry could be
 * removing. EAGAIN if even a branch's newest snapshot went that way: see meta_walk_repeat().
 */
gboolean meta_walk_excuse_expired(MetaWalk *walk, const GArray *broken, gint64 deadline, GError **error);
/* The same for the walk's own faults. */
gboolean meta_walk_excuse_expired_faults(MetaWalk *walk, gint64 deadline, GError **error);

/* Calls `attempt` again, a few times at most, while it fails with EAGAIN. */
gboolean meta_walk_repeat(gboolean (*attempt)(gpointer user, GError **error), gpointer user, GError **error);
