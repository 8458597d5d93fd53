/* Which data files matter to a condition, by their manifest entries and their file indexes. */
#pragma once

#include "meta/files/condition.h"
#include "meta/manifest/resolver.h"

/* Tests set PAIMONFS_NO_PRUNING, to show that no answer depends on it. */
gboolean meta_pruning_is_off(void);

/* For any threads, each with a resolver of its own that reads with the pruner's schema. */
typedef struct MetaPruner MetaPruner;

/* Borrows all three. `schema` is the one with which the condition was parsed. */
MetaPruner *meta_pruner_new(const MetaCondition *condition, MetaBranch *branch, const MetaSchema *schema);
void meta_pruner_free(MetaPruner *pruner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaPruner, meta_pruner_free)

typedef enum {
    META_FILE_IRRELEVANT, /* the rows that match are the same without it */
    META_FILE_NO_MATCH,   /* no matching row comes from it, but it can hide a record or lend it columns */
    META_FILE_MAY_MATCH,
} MetaVerdict;

gboolean meta_pruner_judge(const MetaPruner *pruner, MetaResolver *resolver, const MetaEntry *entry,
                           MetaVerdict *verdict, GError **error);

/* Whether a row can have values that no one record of its key has. Then only keys count in a verdict. */
gboolean meta_pruner_sees_combined_rows(const MetaPruner *pruner);

/* Clears `*admits` only if the condition is true of none of the file's records as they are stored. */
gboolean meta_pruner_test_records(const MetaPruner *pruner, MetaResolver *resolver, const MetaEntry *entry,
                                  gboolean *admits, GError **error);
