/* What every format does with a column that is not scalar: its rows are packed as meta/types/nested.h says.
 */
#pragma once

#include "meta/data/nested/shredded-map.h"
#include "meta/data/reader.h"
#include "meta/types/nested.h"

/* A batch of one column. */
typedef struct {
    const MetaField *field;
    const MetaType *type; /* what to pack the rows by: the field's, unless it is a shredded map */
    GString *items;       /* the format appends one for each row */
    gsize row_start;      /* in `items` */

    MetaShreddedMap *shredded;
    MetaSlice values[META_BATCH_SIZE];
    gint16 present[META_BATCH_SIZE];
} MetaPackedRows;

/* Takes `shredded`, which is NULL for most columns. */
MetaPackedRows *meta_packed_rows_new(const MetaField *field, MetaShreddedMap *shredded);
void meta_packed_rows_free(MetaPackedRows *rows);

/* Drops the last batch. */
void meta_packed_rows_reset(MetaPackedRows *rows);
/* Call it after appending a row's item. */
gboolean meta_packed_rows_end_row(MetaPackedRows *rows, GError **error);
MetaColumnBlock meta_packed_rows_block(MetaPackedRows *rows);

/* Whether a format that can choose should end the batch here. */
static inline gboolean meta_packed_rows_are_full(const MetaPackedRows *rows)
{
    return rows->items->len >= 256 << 10;
}

/* Call it for each element: a few bytes of a file can stand for any number of them. */
static inline gboolean meta_packed_rows_check_size(const MetaPackedRows *rows, GError **error)
{
    return rows->items->len - rows->row_start <= META_MAX_VALUE_SIZE || meta_fail_value_size(error);
}

/* The type in which files hold values of `type`: another for a BLOB and for a VARIANT. */
const MetaType *meta_stored_type(const MetaType *type);

/* Turns the last item, which is at `start` and of the type `stored`, into one of `type`. */
gboolean meta_packed_rows_restore(MetaPackedRows *rows, gsize start, const MetaType *stored,
                                  const MetaType *type, GError **error);

/* The field as errors should tell of a part of it that has this type. */
static inline MetaField meta_field_part(const MetaField *field, const MetaType *type)
{
    MetaField part = *field;
    part.type = *type;
    return part;
}

gboolean meta_fail_missing_member(const MetaField *field, const MetaMember *member, GError **error);
