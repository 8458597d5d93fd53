/*
 * A value of a nested type is a series of items in its `bytes`, so whatever carries a string carries it too.
 * The items are the elements of an ARRAY or a VECTOR, a key and a value in turn for a MAP or a MULTISET, and
 * the members of anything else: item n has the type of member n modulo their number. The form is never stored
 * in a table, and is trusted. Equal bytes mean equal values.
 */
#pragma once

#include "meta/types/values.h"

/* Of one packed value. */
#define META_MAX_VALUE_SIZE ((gsize)256 << 20)
gboolean meta_fail_value_size(GError **error);

void meta_nested_append(GString *packed, const MetaType *item_type, const MetaValue *item);

static inline void meta_nested_append_null(GString *packed)
{
    g_string_append_c(packed, TRUE);
}

/* An item whose bytes are appended between these two calls. The second takes what the first returned. */
gsize meta_nested_open(GString *packed);
void meta_nested_close(GString *packed, gsize start);

/*
 * Appends the bytes of a value with the entries of its maps sorted, at every depth. Equal values then have
 * equal bytes, even if a compaction has reordered the entries.
 */
void meta_nested_append_sorted(GString *out, const MetaType *type, MetaSlice packed);

/* Zero it but for `type` and `rest`, the value's bytes. */
typedef struct {
    const MetaType *type;
    MetaSlice rest;
    const MetaMember *member; /* of the item that was taken last */
} MetaNestedIter;

/* FALSE at the end. `item` borrows from the value. */
gboolean meta_nested_next(MetaNestedIter *iter, MetaValue *item);

/* A ROW as an object, an ARRAY as an array, and a MAP as an object with its keys as text. */
void meta_out_nested(GString *out, const MetaType *type, MetaSlice packed);
