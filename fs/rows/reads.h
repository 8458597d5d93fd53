/* What a query reads: a plan for each scan of its scope, checked to give the columns that it needs. */
#pragma once

#include "fs/rows/query.h"
#include "fs/tree/node.h"
#include "meta/rows/read.h"
#include "meta/rows/scope.h"

typedef struct {
    FsQuery *query;
    GArray *reads; /* MetaRead, each with fields that stand for the query's */

    MetaScope *scope;
    GPtrArray *plans;
    GPtrArray *scan_queries; /* FsQuery, in the columns of each scan */
} FsReads;

/* For the `bind` of a file whose stem is a query, which it checks. It opens only small JSON files. */
gboolean fs_bind_query(FsNode *node, const char *stem, GError **error);

/* For a node that was bound so. Opens no data file. */
FsReads *fs_reads_new(const FsNode *node, GError **error);
void fs_reads_free(FsReads *reads);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FsReads, fs_reads_free)
