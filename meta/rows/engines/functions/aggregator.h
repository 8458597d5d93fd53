/* A column's aggregate function, with its options and what it has made of a key's values so far. */
#pragma once

#include "meta/table/schema.h"
#include "meta/types/value.h"

typedef struct MetaAggregator MetaAggregator;

/* The function that the options give this column, or all columns; NULL if they name none. */
const char *meta_aggregator_function(const MetaSchema *schema, const MetaField *field);

/* Fails if Java would not accept the function for this column, or if its result is not reproduced. */
MetaAggregator *meta_aggregator_new(const MetaSchema *schema, const MetaField *field, const char *function,
                                    GError **error);
void meta_aggregator_free(MetaAggregator *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaAggregator, meta_aggregator_free)

/* Appends all that decides its results. */
void meta_aggregator_describe(const MetaAggregator *self, GString *text);

/* Before each key. */
void meta_aggregator_reset(MetaAggregator *self);

/* Each changes `total`, whose bytes are then those of an input, or the aggregator's until its next call. */
gboolean meta_aggregator_add(MetaAggregator *self, MetaValue *total, const MetaValue *input, GError **error);
/* For an input that a sequence group puts before those in `total`. */
gboolean meta_aggregator_add_older(MetaAggregator *self, MetaValue *total, const MetaValue *input,
                                   GError **error);
gboolean meta_aggregator_retract(MetaAggregator *self, MetaValue *total, const MetaValue *input,
                                 GError **error);
