/* The records of a unit of a primary-key table, key by key in the keys' order. For one thread. */
#pragma once

#include "meta/rows/cursor.h"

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

/* What a merge sees of one key, oldest first. It lasts until the next. */
typedef struct {
    const MetaRecord *records;
    guint count; /* 0 at the end */
} MetaKeyGroup;

/* Adds to `fields` (const MetaField *) those that order records, unless they are there. */
void meta_key_groups_add_fields(const MetaReadPlan *plan, GPtrArray *fields);

typedef struct MetaKeyGroups MetaKeyGroups;

/* The read must have those fields. Its condition must be true of all records of a key, or of none. */
MetaKeyGroups *meta_key_groups_open(const MetaRead *read, const MetaUnit *unit, GError **error);
void meta_key_groups_free(MetaKeyGroups *groups);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaKeyGroups, meta_key_groups_free)

gboolean meta_key_groups_next(MetaKeyGroups *groups, MetaKeyGroup *group, GError **error);
