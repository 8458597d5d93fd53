/* The sequence groups of a partial-update table: columns that change together, in an order of their own. */
#pragma once

#include "meta/table/schema.h"

typedef struct {
    GPtrArray *order;     /* const MetaField *: its sequence fields */
    guint first_position; /* the least of theirs in the schema */
    gboolean removes_row; /* on a delete that is not older than the group */
    char *obstacle;       /* why its columns cannot be folded; NULL if they can */
} MetaSequenceGroup;

typedef struct {
    GPtrArray *all;               /* MetaSequenceGroup * */
    MetaSequenceGroup **of_field; /* by position; NULL for a field that is in none */
} MetaSequenceGroups;

/* Fails if Java would not accept the options. */
MetaSequenceGroups *meta_sequence_groups_parse(const MetaSchema *schema, GError **error);
void meta_sequence_groups_free(MetaSequenceGroups *groups);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaSequenceGroups, meta_sequence_groups_free)

/* Whether the field is one of the sequence fields of its group. */
gboolean meta_sequence_groups_order_by(const MetaSequenceGroups *groups, const MetaField *field);
