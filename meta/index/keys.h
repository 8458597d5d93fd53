/* Values as file indexes store them, and a sorted dictionary of them. For this folder only. */
#pragma once

#include "meta/index/input.h"
#include "meta/types/value.h"

/* An integer, an unscaled decimal, or a timestamp in milliseconds or, past precision 3, microseconds. */
MetaInt128 meta_index_number(const MetaType *type, const MetaValue *value);
MetaValue meta_index_number_value(const MetaType *type, gint64 number);

/* It borrows from the input. */
MetaValue meta_input_key(MetaInput *input, const MetaType *type);

/* Keys stay where they are stored, since an index can have millions. */
typedef struct {
    const MetaType *type;
    MetaSlice bytes;
    GArray *offsets; /* guint32, in `bytes` */
} MetaIndexKeys;

MetaIndexKeys meta_index_keys_new(const MetaType *type, MetaSlice bytes);
/* Takes a key off `input`, which is within the dictionary's bytes. */
void meta_index_keys_take(MetaIndexKeys *keys, MetaInput *input);
void meta_index_keys_sort(MetaIndexKeys *keys);
gboolean meta_index_keys_ascend(const MetaIndexKeys *keys);

/* Sets `*after`, unless it is NULL, to what is stored after the key. */
MetaValue meta_index_key(const MetaIndexKeys *keys, guint code, MetaInput *after);

/* The keys from `starts[n]` and before `starts[n + 1]` stand to a value in the relation `1 << n`. */
#define META_RELATION_COUNT 4
typedef struct {
    guint starts[META_RELATION_COUNT + 1];
} MetaKeySplit;

MetaKeySplit meta_index_keys_split(const MetaIndexKeys *keys, const MetaValue *value);
