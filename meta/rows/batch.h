/* Records of one data file, side by side in the reader's columns and types. */
#pragma once

#include "meta/rows/plan.h"

/* Paimon's _VALUE_KIND. */
typedef enum {
    META_RECORD_INSERT,
    META_RECORD_UPDATE_BEFORE,
    META_RECORD_UPDATE_AFTER,
    META_RECORD_DELETE
} MetaRecordOp;

/* Both kinds of retract are odd. */
static inline gboolean meta_kind_retracts(gint64 kind)
{
    return (gboolean)(kind & 1);
}

/* The arrays have an item for each record. One that is marked with a flag holds zeros without that flag. */
typedef struct {
    const MetaSource *source;
    gsize count;           /* 0 at the end */
    gint64 *positions;     /* in the file */
    gint64 *sequences;     /* META_CURSOR_SYSTEM_COLUMNS */
    gint64 *kinds;         /* the same; MetaRecordOp */
    gint64 *integer_keys;  /* META_CURSOR_INTEGER_KEYS */
    guint8 *deleted;       /* META_CURSOR_MARK_DELETED */
    const char **failures; /* META_CURSOR_DEFER_FAILURES: why a value could not be cast, and is null */
    MetaValue **columns;   /* one for each of the read's fields */
} MetaRecordBatch;

/* What a batch takes for each record, but for the bytes of strings. */
gsize meta_record_batch_cost(guint column_count);
/* One block, for g_free(). */
MetaRecordBatch *meta_record_batch_new(guint column_count, gsize room);

/* The arrays start with an item for each row from `first_row` on. Keeps only those of `positions`. */
void meta_record_batch_close_up(MetaRecordBatch *batch, guint column_count, gint64 first_row);

/* Splits off the block's first rows. */
MetaColumnBlock meta_column_block_take(MetaColumnBlock *block, MetaValueForm form, gsize row_count);

/* Gives each of the block's rows a value. */
void meta_column_block_expand(const MetaColumnBlock *block, MetaValueForm form, gsize row_count,
                              MetaValue *out);

typedef struct {
    const MetaRecordBatch *batch;
    gsize at;
} MetaRecord;

static inline const MetaValue *meta_record_value(MetaRecord record, guint column)
{
    return &record.batch->columns[column][record.at];
}

static inline MetaRecordOp meta_record_kind(MetaRecord record)
{
    return (MetaRecordOp)record.batch->kinds[record.at];
}

/* Returns FALSE, and blames the record's file. */
gboolean meta_record_blame(MetaRecord record, GError **error);

/* Fails if one of the record's values could not be cast: see `failures`. */
static inline gboolean meta_record_check_casts(MetaRecord record, GError **error)
{
    const char *failure = record.batch->failures[record.at];
    if (G_LIKELY(failure == NULL))
        return TRUE;
    meta_fail(error, EINVAL, "%s", failure);
    return meta_record_blame(record, error);
}
