/* What the aggregate functions share. */
#pragma once

#include "meta/rows/engines/functions/aggregator.h"
#include "meta/rows/engines/functions/java-map.h"
#include "meta/types/nested.h"

typedef gboolean MetaAggregateStep(MetaAggregator *self, MetaValue *total, const MetaValue *input,
                                   GError **error);

typedef struct {
    const char *name;
    /* Checks the column's type and reads the function's options. NULL if it takes any type and has none. */
    gboolean (*prepare)(MetaAggregator *self, const MetaSchema *schema, GError **error);
    MetaAggregateStep *add;
    MetaAggregateStep *retract; /* NULL if it cannot */
    gboolean skips_nulls;       /* `add` is only given two values: with one, that is the total */
    gboolean adds_older_last;
} MetaAggregateFunction;

extern const MetaAggregateFunction meta_function_bool_and, meta_function_bool_or, meta_function_collect,
    meta_function_first_non_null_value, meta_function_first_value, meta_function_last_non_null_value,
    meta_function_last_value, meta_function_listagg, meta_function_max, meta_function_merge_map,
    meta_function_merge_map_with_keytime, meta_function_min, meta_function_nested_partial_update,
    meta_function_nested_update, meta_function_primary_key, meta_function_product, meta_function_rbm32,
    meta_function_rbm64, meta_function_sum, meta_function_theta_sketch;

typedef enum { META_NULL_KEYS_MERGE, META_NULL_KEYS_IGNORE, META_NULL_KEYS_FAIL } MetaNullKeys;

struct MetaAggregator {
    const MetaAggregateFunction *function;
    const MetaField *field;

    gboolean ignores_retracts;
    gboolean distinct;
    gboolean fails_on_overflow;
    const char *delimiter;
    gint64 count_limit;
    MetaNullKeys null_keys;
    /* guint: the positions, in a nested row, of the fields that identify it and of those that order it. */
    GArray *key_members;
    GArray *order_members;

    gboolean has_first; /* of this key */
    GString *made;      /* the bytes that a step made last */
    GString *spare;
};

/* The option fields.COLUMN.`name`. */
const char *meta_aggregator_option(const MetaAggregator *self, const MetaSchema *schema, const char *name,
                                   const char *fallback);
gboolean meta_aggregator_flag(const MetaAggregator *self, const MetaSchema *schema, const char *name);

/* Fails unless `fits`, with the type that the function takes. */
gboolean meta_aggregator_expect(const MetaAggregator *self, gboolean fits, const char *type, GError **error);
/* The `prepare` of the functions over sketches. */
gboolean meta_aggregator_expect_bytes(MetaAggregator *self, const MetaSchema *schema, GError **error);

/* Appends to `members` the position of the field `name` in `row`. */
gboolean meta_aggregator_find_member(const MetaType *row, const char *name, GArray *members, GError **error);

/*
 * A step makes a value by writing to the buffer that one of the first two gives, and then finishing. Its
 * operands stay readable until then, but for `start`, whose bytes the buffer already has.
 */
GString *meta_aggregator_begin(MetaAggregator *self);
GString *meta_aggregator_begin_with(MetaAggregator *self, MetaSlice start);
gboolean meta_aggregator_finish(MetaAggregator *self, MetaValue *total, GError **error);

/* Makes the total of the map's entries: of their values for an ARRAY, with their keys for a MAP. */
gboolean meta_aggregator_finish_entries(MetaAggregator *self, MetaValue *total, const MetaJavaMap *map,
                                        GError **error);

/* The items of one of the column's values; a null has none. */
static inline MetaNestedIter meta_aggregator_items(const MetaAggregator *self, const MetaValue *value)
{
    return (MetaNestedIter){.type = &self->field->type,
                            .rest = value->is_null ? (MetaSlice){0} : value->bytes};
}

/* Field `member` of a nested row that is not null. */
MetaValue meta_nested_row_field(const MetaType *type, const MetaValue *row, guint member);
