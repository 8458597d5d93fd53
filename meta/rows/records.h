/* The stored versions of rows, before any merge, and why a batch read passes over each. For one thread. */
#pragma once

#include "meta/rows/cursor.h"

typedef enum {
    META_NOT_HIDDEN, /* it is the row, a part of it, or the retract that removes it */
    META_HIDDEN_BY_VECTOR,
    META_HIDDEN_BY_NEWER_RECORD,
    META_HIDDEN_BY_OLDER_RECORD, /* under first-row */
    META_HIDDEN_BY_IGNORE_DELETE,
    META_HIDDEN_BY_LEVEL, /* its file is in no unit: level 0, or a postponed bucket */
} MetaHiddenBy;

typedef struct {
    const MetaValue *values; /* one for each of the read's fields; NULL at the end */
    /* Under data evolution, which of those the file stores: the others are null. Else NULL. */
    const gboolean *is_stored;
    const MetaDataFile *file;
    gint64 position;
    gint64 row_id;     /* META_ABSENT unless the file's entry gives its rows ids */
    gint64 sequence;   /* the file's under data evolution; META_ABSENT in any other append table */
    MetaRecordOp kind; /* an insert, without a primary key */
    MetaHiddenBy hidden_by;
} MetaStoredRecord;

typedef struct MetaStoredRecords MetaStoredRecords;

/*
 * The records of which the read's condition is true: unit by unit, the versions of a row together and oldest
 * first, and then those of the plan's files that are in no unit. A file of a row range lacks some columns, so
 * there every version of a row comes if the condition is true of one, completed from the newest files.
 * The read must pass meta_read_plan_check(). Opens nothing yet.
 */
MetaStoredRecords *meta_stored_records_new(const MetaRead *read);
void meta_stored_records_free(MetaStoredRecords *records);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaStoredRecords, meta_stored_records_free)

/* The record lasts until the next call. */
gboolean meta_stored_records_next(MetaStoredRecords *records, MetaStoredRecord *record, GError **error);
