/* Which data files may hold a row that meets a condition, by their manifest entries alone. */
#pragma once

#include "meta/files/condition.h"
#include "meta/manifest/resolver.h"

/* Immutable. */
typedef struct MetaPruner MetaPruner;

/* Borrows both. `schema` is the one with which the condition was parsed. */
MetaPruner *meta_pruner_new(const MetaCondition *condition, const MetaSchema *schema);
void meta_pruner_free(MetaPruner *pruner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaPruner, meta_pruner_free)

/*
 * Clears `*admits` only where the entry's partition, keys or bounds prove that the condition is true of none
 * of its records. `resolver` must read with the pruner's schema.
 */
gboolean meta_pruner_test(const MetaPruner *pruner, MetaResolver *resolver, const MetaEntry *entry,
                          gboolean *admits, GError **error);
