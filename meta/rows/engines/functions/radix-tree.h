/*
 * The adaptive radix tree by which Java's Roaring64Bitmap finds a container from the high 48 bits of a value.
 * Its stored form shows the order in which keys came, so it is read, added to and written as Java does it.
 */
#pragma once

#include "meta/avro/cursor.h"

#define META_RADIX_KEY_SIZE 6

typedef struct {
    guint8 key[META_RADIX_KEY_SIZE];
    guint64 container; /* its number */
} MetaRadixLeaf;

typedef struct MetaRadixNode MetaRadixNode;

/* Appends the leaves to `leaves`, in the order of their keys. NULL if the tree is cut short or unsound. */
MetaRadixNode *meta_radix_take(MetaCursor *cursor, GArray *leaves);
void meta_radix_free(MetaRadixNode *root);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaRadixNode, meta_radix_free)

/* Returns the root. `root` may be NULL, and must not have the key. */
MetaRadixNode *meta_radix_insert(MetaRadixNode *root, const MetaRadixLeaf *leaf);

void meta_radix_append(GString *out, const MetaRadixNode *root);
