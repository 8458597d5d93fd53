/* What the server does for a table that `is_served`. A branch is given by its name, and main as NULL. */
#pragma once

#include "meta/catalog/catalog.h"

typedef struct {
    const char *branch;
    const char *base_uuid;       /* of the snapshot before; NULL if it has none */
    MetaSlice snapshot;          /* JSON */
    MetaSlice partition_changes; /* a JSON array of Java's PartitionStatistics */
    /* Asked before each attempt, which FALSE prevents. */
    gboolean (*confirm)(gpointer user, GError **error);
    gpointer user;
} MetaServedCommit;

typedef struct MetaServerOps {
    /* A new reference. */
    MetaStorageContext *(*storage_context)(const MetaRegistration *registration);
    /* The latest snapshot's JSON. ENODATA if there is none, ENOENT if there is no such table or branch. */
    GString *(*latest)(const MetaRegistration *registration, const char *branch, GError **error);
    /* META_NAME_TAKEN is its refusal, which a request that was sent twice gets too. */
    MetaCreation (*commit)(const MetaRegistration *registration, const MetaServedCommit *commit,
                           GError **error);
    /* Drops the snapshots after `id`, if the latest is `from_id`. */
    gboolean (*roll_back)(const MetaRegistration *registration, const char *branch, gint64 id, gint64 from_id,
                          GError **error);
} MetaServerOps;
