/* Working out a lost manifest's entries. For this folder only. */
#pragma once

#include "meta/repair/mender.h"

/* MetaEntry. `holders` are the snapshots and tags that list the manifest. */
GPtrArray *meta_deduce_entries(MetaMender *mender, const MetaWalkManifest *manifest, MetaRootSet holders,
                               GError **error);

/*
 * The ADD for a data file that no entry names, at level 0 and with unknown statistics. Without a primary key
 * its sequence numbers are 0. It must have the columns of the schema `schema_id`.
 */
MetaEntry *meta_describe_data_file(MetaBranch *branch, gint64 schema_id, const MetaDirEntry *file,
                                   GError **error);

typedef enum {
    META_FATE_UNTOUCHED = 1 << 0,
    META_FATE_ADDED = 1 << 1,
    META_FATE_DELETED = 1 << 2,
    META_FATE_MOVED = 1 << 3, /* to a higher level: both of those */
} MetaFate;

/* A file for which the lost manifest may have had entries, and what those can have done to it. */
typedef struct {
    MetaEntry *entry;
    const char *path; /* of one that no entry names; else NULL */
    MetaFate possible;
    MetaFate fate;
} MetaSuspect;

/* What the entries must add up to. */
typedef struct {
    gint64 added;
    gint64 deleted;
    gint64 rows;
} MetaQuota;

typedef enum { META_NO_SOLUTION, META_ONE_SOLUTION, META_MANY_SOLUTIONS } MetaSolutions;

/* Sets each MetaSuspect's `fate`, if there is one solution. A search that takes too long counts as many. */
MetaSolutions meta_solve_fates(GArray *suspects, MetaQuota quota);
