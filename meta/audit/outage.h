/*
 * Tells a storage that is down from a file that is bad. A walk goes on past each failure, and would take an
 * outage for damage to every file. So it reads through a storage that keeps the first failure which says
 * nothing about its file, and answers every later call with that. Thread-safe.
 */
#pragma once

#include "meta/storage/storage.h"

/* Start with `{.home = storage}`. It must outlast the storages and files that it watches. */
typedef struct {
    MetaStorage *home; /* the table's own */
    GError *failure;   /* atomic, and set once */
} MetaOutage;

void meta_outage_clear(MetaOutage *outage);

/* A new storage that reads what `storage` has. It cannot write. */
MetaStorage *meta_outage_watch(MetaOutage *outage, MetaStorage *storage);

/* Fails if there has been an outage, after which nothing that was concluded counts. */
gboolean meta_outage_rule_out(const MetaOutage *outage, GError **error);
