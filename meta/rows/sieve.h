/* Takes a reader through its file, past the records that a condition cannot be true of. For one thread. */
#pragma once

#include "meta/rows/plan.h"

typedef struct MetaSieve MetaSieve;

/*
 * `reader` is that of `file`, and `fields` are as for meta_data_reader_enter(). `condition`, which may be
 * NULL, is applied to the records as they are stored. Everything is borrowed.
 */
MetaSieve *meta_sieve_new(const MetaReadPlan *plan, const MetaCondition *condition, const MetaDataFile *file,
                          MetaDataReader *reader, const MetaField *const *fields, guint field_count,
                          GError **error);
void meta_sieve_free(MetaSieve *sieve);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaSieve, meta_sieve_free)

/* Leaves the next blocks in the reader, unless there are no more. They can have records that do not match. */
gboolean meta_sieve_next(MetaSieve *sieve, gboolean *has_blocks, GError **error);

/* No record before `position` is wanted any more. */
void meta_sieve_skip_to(MetaSieve *sieve, gint64 position);
