/* Finding a table's branches. Java allows a slash in a name, so one's directory can lie in another's. */
#pragma once

#include "meta/table/branch.h"

/* A branch, with the listings that it was known by. */
typedef struct {
    MetaBranch *branch;
    GPtrArray *entries[META_SERIES_COUNT]; /* as meta_branch_list_series() gives them, or NULL */
    GError *failures[META_SERIES_COUNT];   /* why not; for a branch that may hide others, the first is set */
} MetaFoundBranch;

/*
 * A MetaFoundBranch for every branch but main, straight from the storage. Whatever might be a branch counts
 * as one. The series of each are listed in the order of MetaSeries.
 */
GPtrArray *meta_branches_search(MetaTable *table, GError **error);

/* Every MetaBranch, main first, straight from the storage. */
GPtrArray *meta_branches_list(MetaTable *table, GError **error);

/* The names of all but main, no older than `refresh`. */
MetaNames *meta_branches_names(MetaTable *table, GError **error);
