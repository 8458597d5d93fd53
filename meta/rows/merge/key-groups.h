/* The records of a unit of a primary-key table, key by key in the keys' order. For one thread. */
#pragma once

#include "meta/rows/cursor.h"

/* What a merge sees of one key, oldest first. It lasts until the next. */
typedef struct {
    const MetaRecord *records;
    guint count;            /* 0 at the end */
    gboolean hides_records; /* some were left out for their source's depth */
} MetaKeyGroup;

typedef struct MetaKeyGroups MetaKeyGroups;

/*
 * The records' first columns are the read's fields. Keys are left out if the read's condition cannot be true
 * of them, whatever their other columns. Of `flags`, META_CURSOR_MARK_DELETED also keeps the records that a
 * depth hides. Each file is opened once, and memory is bounded however many overlap.
 */
MetaKeyGroups *meta_key_groups_open(const MetaRead *read, const MetaUnit *unit, MetaCursorFlags flags,
                                    GError **error);
void meta_key_groups_free(MetaKeyGroups *groups);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaKeyGroups, meta_key_groups_free)

gboolean meta_key_groups_next(MetaKeyGroups *groups, MetaKeyGroup *group, GError **error);

/*
 * After a key with just one record: passes over the records that follow it in its batch, as long as each is
 * the only one of its key and does not retract. Returns how many.
 */
gsize meta_key_groups_pass_lone_records(MetaKeyGroups *groups);

/* Copies the records that neither a vector deletes nor a less deep one hides. `visible` may be `records`. */
MetaKeyGroup meta_key_group_of_visible(const MetaRecord *records, guint count, MetaRecord *visible);
