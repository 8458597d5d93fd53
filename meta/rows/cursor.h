/* One data file's records, batch by batch, in the reader's columns and types. For one thread. */
#pragma once

#include "meta/rows/read.h"

typedef enum {
    META_CURSOR_SYSTEM_COLUMNS = 1 << 0, /* only for a table with a primary key */
    META_CURSOR_INTEGER_KEYS = 1 << 1,   /* only if that is one integer, and never null */
    META_CURSOR_KEEP_DELETED = 1 << 2,   /* the source's deletion vector is not read */
    META_CURSOR_MARK_DELETED = 1 << 3,   /* it drops no record, but fills `deleted` */
    /* Java casts lazily, so a value that cannot be cast does no harm in a record that a merge drops. */
    META_CURSOR_DEFER_FAILURES = 1 << 4,
    META_CURSOR_LARGE_BATCHES = 1 << 5, /* up to META_BATCH_SIZE records */
} MetaCursorFlags;

typedef struct MetaFileCursor MetaFileCursor;

/*
 * Gives only the records that match the read's condition, if the read's fields include all that it names.
 * Otherwise it can give other records too. Errors blame the file.
 */
MetaFileCursor *meta_file_cursor_open(const MetaRead *read, const MetaSource *source, MetaCursorFlags flags,
                                      GError **error);
void meta_file_cursor_free(MetaFileCursor *cursor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaFileCursor, meta_file_cursor_free)

/* The same pointer each time; NULL on failure. */
const MetaRecordBatch *meta_file_cursor_next(MetaFileCursor *cursor, GError **error);

/* Lets the cursor pass over the records before that position. Some can still come. */
void meta_file_cursor_skip_to(MetaFileCursor *cursor, gint64 position);

/* Whether the read's `column` comes from the file. */
gboolean meta_file_cursor_stores(const MetaFileCursor *cursor, guint column);
