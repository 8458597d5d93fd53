/* The roots of a table: the snapshots, tags and changelogs of every branch. They keep all else alive. */
#pragma once

#include "meta/table/branch-search.h"
#include "meta/table/snapshot.h"

typedef struct {
    MetaBranch *branch;
    MetaSeries series;
    char *name; /* an id, or a tag's name; NULL if this stands for a directory that could not be listed */
    char *path;
    gboolean newest; /* the last snapshot of its branch, when it was listed */
    GError *failure; /* why it could not be listed or read */

    /* Once read. Only `id` is set before: from the name, or META_ABSENT. */
    gint64 id;
    gint64 stated_id; /* in its JSON, which should agree with the name */
    gint64 schema_id;
    gint64 time_millis;
    gint64 total_record_count;
    MetaHash version;
    char *commit_kind;
    char *commit_user;
    char *statistics;
} MetaRoot;

/*
 * MetaRoot, not yet read, straight from the storage. Whatever might be a root counts as one. A root hands its
 * files on to a tag, a changelog or a new branch before it goes, so those are listed after it.
 */
GPtrArray *meta_roots_list(MetaTable *table, GError **error);

MetaRoot *meta_root_new(MetaBranch *branch, MetaSeries series, const char *name);
void meta_root_free(MetaRoot *root);

/* Reads it and fills it in, or returns NULL and sets its `failure`. Expect ENOENT. */
MetaSnapshot *meta_root_read(MetaRoot *root);
void meta_root_fill(MetaRoot *root, const MetaSnapshot *snapshot);
