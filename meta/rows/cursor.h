/* One data file's records, batch by batch, in the reader's columns and types. For one thread. */
#pragma once

#include "meta/files/condition.h"
#include "meta/rows/plan.h"

/* What to read. Everything is borrowed for as long as something reads by it. */
typedef struct {
    const MetaReadPlan *plan;
    const MetaField *const *fields; /* of the plan's schema; there may be none */
    guint field_count;
    const MetaCondition *condition; /* may be NULL */
} MetaRead;

/* Paimon's _VALUE_KIND. */
typedef enum {
    META_RECORD_INSERT,
    META_RECORD_UPDATE_BEFORE,
    META_RECORD_UPDATE_AFTER,
    META_RECORD_DELETE
} MetaRecordOp;

static inline gboolean meta_kind_retracts(gint64 kind)
{
    return kind == META_RECORD_UPDATE_BEFORE || kind == META_RECORD_DELETE;
}

/* The arrays have an item for each record, and last until the cursor moves on. */
typedef struct {
    const MetaSource *source;
    gsize count;         /* 0 at the end */
    gint64 *positions;   /* in the file */
    gint64 *sequences;   /* these two with META_CURSOR_SYSTEM_COLUMNS */
    gint64 *kinds;       /* MetaRecordOp */
    MetaValue **columns; /* one for each of the read's fields */
} MetaRecordBatch;

typedef enum {
    META_CURSOR_SYSTEM_COLUMNS = 1 << 0, /* only for a table with a primary key */
    META_CURSOR_KEEP_DELETED = 1 << 1,   /* the source's deletion vector is not applied */
} MetaCursorFlags;

typedef struct MetaFileCursor MetaFileCursor;

/*
 * The read's condition only lets the cursor pass over stored records of which it is not true: others can come
 * too. Errors blame the file.
 */
MetaFileCursor *meta_file_cursor_open(const MetaRead *read, const MetaSource *source, MetaCursorFlags flags,
                                      GError **error);
void meta_file_cursor_free(MetaFileCursor *cursor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaFileCursor, meta_file_cursor_free)

/* The same pointer each time; NULL on failure. */
const MetaRecordBatch *meta_file_cursor_next(MetaFileCursor *cursor, GError **error);
