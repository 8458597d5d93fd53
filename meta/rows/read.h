/* What to read of a table's rows, and one row of it. */
#pragma once

#include "meta/files/condition.h"
#include "meta/rows/batch.h"

/* Everything is borrowed for as long as something reads by it. */
typedef struct {
    const MetaReadPlan *plan;
    const MetaField *const *fields; /* of the plan's schema, or meta_row_id_field; there may be none */
    guint field_count;
    const MetaCondition *condition; /* may be NULL */
} MetaRead;

/* Paimon's _ROW_ID, which is null unless the table tracks rows. It has no position in any schema. */
extern const MetaField meta_row_id_field;

/* `fields` (const MetaField *) must not grow afterwards. */
static inline MetaRead meta_read_of(const MetaReadPlan *plan, const GPtrArray *fields,
                                    const MetaCondition *condition)
{
    return (MetaRead){plan, (const MetaField *const *)fields->pdata, fields->len, condition};
}

GPtrArray *meta_read_copy_fields(const MetaRead *read);

/* The place of `field` in `fields` (const MetaField *), to which it is added unless it is there. */
guint meta_fields_include(GPtrArray *fields, const MetaField *field);

/* The field as the file stores it; NULL if a read does not take it from there. */
const MetaField *meta_read_stored_field(const MetaDataFile *file, const MetaField *field);
/* What stands in for it then: the partition's value, or else null. */
MetaValue meta_read_unstored_value(const MetaReadPlan *plan, const MetaPartition *partition,
                                   const MetaField *field);

/* Room for one row, on which a read's condition can be tried. */
typedef struct {
    MetaRead read;     /* with the condition's fields after the others */
    MetaValue *values; /* one for each of those */

    GPtrArray *fields;
    const MetaValue **by_position;
} MetaRowBuffer;

void meta_row_buffer_init(MetaRowBuffer *row, const MetaRead *read);
void meta_row_buffer_clear(MetaRowBuffer *row);

static inline void meta_row_buffer_take(MetaRowBuffer *row, MetaRecord record)
{
    MetaValue *restrict values = row->values;
    for (guint i = 0, count = row->read.field_count; i < count; i++)
        values[i] = *meta_record_value(record, i);
}

static inline gboolean meta_row_buffer_matches(const MetaRowBuffer *row)
{
    return row->read.condition == NULL || meta_condition_holds(row->read.condition, row->by_position);
}
