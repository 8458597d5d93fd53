/* The order of a primary-key table's records: by key, and within a key by age. */
#pragma once

#include "meta/rows/cursor.h"

typedef struct {
    const MetaField *const *fields; /* of the batches */
    guint *columns;                 /* among those: of the keys, then of the sequence fields */
    guint key_count;                /* 0 if the key is a batch's `integer_keys` */
    guint column_count;
    gboolean sequence_descends;
    gboolean has_postponed;
} MetaRecordOrder;

/* Such a file is in the order of writing, and can have a key many times. They come last in their unit. */
static inline gboolean meta_source_is_postponed(const MetaSource *source)
{
    return source->file->bucket == META_POSTPONE_BUCKET;
}

static inline gboolean meta_unit_has_postponed(const MetaUnit *unit)
{
    return meta_source_is_postponed(&unit->sources[unit->source_count - 1]);
}

/* Whether one of the unit's records can hide another by its source's depth. */
gboolean meta_unit_has_depths(const MetaUnit *unit);

/* Whether keys come as a batch's `integer_keys`. */
gboolean meta_schema_has_integer_key(const MetaSchema *schema);

/* Whether a key can have several records in the unit. */
static inline gboolean meta_unit_repeats_keys(const MetaUnit *unit)
{
    return unit->source_count > 1 || meta_source_is_postponed(unit->sources);
}

/* Adds the fields that it needs to `fields` (const MetaField *), which is borrowed and must not change. */
void meta_record_order_init(MetaRecordOrder *order, const MetaReadPlan *plan, const MetaUnit *unit,
                            GPtrArray *fields);
void meta_record_order_clear(MetaRecordOrder *order);

/* A number for each key that is not an integer. Where two numbers differ, their keys are in that order. */
void meta_record_order_prefixes(const MetaRecordOrder *order, const MetaRecordBatch *batch, gint64 *prefixes);

int meta_record_order_compare_keys(const MetaRecordOrder *order, MetaRecord a, MetaRecord b);

/* Sorts the records of a key, oldest first. */
void meta_record_order_sort(const MetaRecordOrder *order, MetaRecord *records, guint count);
