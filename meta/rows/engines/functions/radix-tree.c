#include "meta/rows/engines/functions/radix-tree.h"

#include "meta/rows/engines/functions/roaring-container.h"

/* Numbered as they are stored. */
typedef enum { NODE_4, NODE_16, NODE_48, NODE_256, LEAF } NodeKind;

static const guint capacities[] = {4, 16, 48, 256, 0};
static const gsize index_sizes[] = {4, 16, 256, 32, 0};

#define NO_SLOT 0xff

struct MetaRadixNode {
    NodeKind kind;
    guint8 label; /* the byte of the key that leads here from the parent */
    guint8 prefix[META_RADIX_KEY_SIZE];
    guint prefix_size;
    GPtrArray *children; /* by label */
    /* As stored. Up to 16 children: their labels. Up to 48: a slot for each label. Else a bit for each. */
    guint8 *index;
    MetaRadixLeaf leaf;
};

static void set_kind(MetaRadixNode *node, NodeKind kind)
{
    node->kind = kind;
    node->index = g_realloc(node->index, index_sizes[kind] + 1);
    memset(node->index, kind == NODE_48 ? NO_SLOT : 0, index_sizes[kind]);
}

static MetaRadixNode *node_new(NodeKind kind, const guint8 *prefix, guint prefix_size)
{
    MetaRadixNode *node = g_new(MetaRadixNode, 1);
    *node = (MetaRadixNode){.prefix_size = prefix_size,
                            .children = g_ptr_array_new_with_free_func((GDestroyNotify)meta_radix_free)};
    memcpy(node->prefix, prefix, prefix_size);
    set_kind(node, kind);
    return node;
}

void meta_radix_free(MetaRadixNode *root)
{
    g_ptr_array_unref(root->children);
    g_free(root->index);
    g_free(root);
}

/* Java packs these bytes into words from the high end, and stores the words from the low end. */
static guint8 *index_byte(const MetaRadixNode *node, guint at)
{
    return &node->index[at ^ (node->kind == NODE_4 ? 3 : 7)];
}

/* Gives their number; `labels` has room for 256. */
static guint list_labels(const MetaRadixNode *node, guint stored_count, guint8 *labels)
{
    guint count = 0;
    for (; node->kind < NODE_48 && count < stored_count; count++)
        labels[count] = *index_byte(node, count);
    for (guint label = 0; (node->kind == NODE_48 || node->kind == NODE_256) && label < 256; label++)
        if (node->kind == NODE_48 ? *index_byte(node, label) != NO_SLOT
                                  : (node->index[label / 8] >> label % 8 & 1) != 0)
            labels[count++] = (guint8)label;
    return count;
}

/* `path` has the `depth` bytes that all keys below start with. */
static MetaRadixNode *take_node(MetaCursor *cursor, guint8 *path, guint depth, GArray *leaves)
{
    MetaSlice head;
    MetaSlice prefix;
    MetaSlice body;
    if (!meta_cursor_fixed(cursor, 4, &head) || head.data[0] > LEAF)
        return NULL;
    NodeKind kind = head.data[0];
    guint count = meta_load_le16(head.data + 1);
    if (count > capacities[kind] || depth + head.data[3] + (kind != LEAF) > META_RADIX_KEY_SIZE ||
        !meta_cursor_fixed(cursor, head.data[3], &prefix) ||
        !meta_cursor_fixed(cursor, kind == LEAF ? META_RADIX_KEY_SIZE + 8 : index_sizes[kind], &body))
        return NULL;
    g_autoptr(MetaRadixNode) node = node_new(kind, prefix.data, (guint)prefix.size);
    if (kind == LEAF) {
        memcpy(node->leaf.key, body.data, META_RADIX_KEY_SIZE);
        node->leaf.container = meta_load_le64(body.data + META_RADIX_KEY_SIZE);
        g_array_append_val(leaves, node->leaf);
        return memcmp(node->leaf.key, path, depth) == 0 ? g_steal_pointer(&node) : NULL;
    }
    memcpy(node->index, body.data, body.size);
    memcpy(path + depth, prefix.data, prefix.size);
    depth += node->prefix_size;
    guint8 labels[256];
    if (list_labels(node, count, labels) != count)
        return NULL;
    for (guint i = 0; i < count; i++) {
        path[depth] = labels[i];
        MetaRadixNode *child =
            i == 0 || labels[i] > labels[i - 1] ? take_node(cursor, path, depth + 1, leaves) : NULL;
        if (child == NULL)
            return NULL;
        child->label = labels[i];
        g_ptr_array_add(node->children, child);
    }
    return g_steal_pointer(&node);
}

MetaRadixNode *meta_radix_take(MetaCursor *cursor, GArray *leaves)
{
    guint8 path[META_RADIX_KEY_SIZE] = {0};
    return take_node(cursor, path, 0, leaves);
}

static guint8 label_at(const MetaRadixNode *node, guint at)
{
    return ((const MetaRadixNode *)node->children->pdata[at])->label;
}

/* The position of the first child whose label is not less. */
static guint find_child(const MetaRadixNode *node, guint8 label)
{
    guint at = 0;
    while (at < node->children->len && label_at(node, at) < label)
        at++;
    return at;
}

static void index_child(MetaRadixNode *node, guint at, guint8 slot)
{
    guint8 label = label_at(node, at);
    if (node->kind == NODE_256)
        node->index[label / 8] |= 1 << label % 8;
    else if (node->kind == NODE_48)
        *index_byte(node, label) = slot;
    else
        *index_byte(node, at) = label;
}

static guint8 free_slot(const MetaRadixNode *node)
{
    guint8 slot = (guint8)node->children->len;
    if (memchr(node->index, slot, index_sizes[NODE_48]) != NULL)
        for (slot = 0; memchr(node->index, slot, index_sizes[NODE_48]) != NULL;)
            slot++;
    return slot;
}

static void add_child(MetaRadixNode *node, MetaRadixNode *child, guint8 label)
{
    if (node->children->len == capacities[node->kind]) {
        set_kind(node, node->kind + 1);
        for (guint i = 0; i < node->children->len; i++)
            index_child(node, i, (guint8)i);
    }
    guint8 slot = node->kind == NODE_48 ? free_slot(node) : 0;
    guint at = find_child(node, label);
    child->label = label;
    g_ptr_array_insert(node->children, (gint)at, child);
    index_child(node, at, slot);
    while (node->kind < NODE_48 && ++at < node->children->len)
        index_child(node, at, 0);
}

/* Returns what takes the place of `node`. */
static MetaRadixNode *insert_below(MetaRadixNode *node, guint depth, MetaRadixNode *added)
{
    const guint8 *key = added->leaf.key + depth;
    const guint8 *shared = node->kind == LEAF ? node->leaf.key + depth : node->prefix;
    guint shared_size = node->kind == LEAF ? META_RADIX_KEY_SIZE - depth : node->prefix_size;
    guint common = 0;
    while (common < shared_size && shared[common] == key[common])
        common++;
    if (common < shared_size) {
        MetaRadixNode *fork = node_new(NODE_4, key, common);
        fork->label = node->label;
        add_child(fork, node, shared[common]);
        add_child(fork, added, key[common]);
        node->prefix_size = node->kind == LEAF ? 0 : shared_size - common - 1;
        memmove(node->prefix, node->prefix + common + 1, node->prefix_size);
        return fork;
    }
    guint at = find_child(node, key[common]);
    if (at < node->children->len && label_at(node, at) == key[common])
        node->children->pdata[at] = insert_below(node->children->pdata[at], depth + common + 1, added);
    else
        add_child(node, added, key[common]);
    return node;
}

MetaRadixNode *meta_radix_insert(MetaRadixNode *root, const MetaRadixLeaf *leaf)
{
    MetaRadixNode *added = node_new(LEAF, leaf->key, 0);
    added->leaf = *leaf;
    return root != NULL ? insert_below(root, 0, added) : added;
}

void meta_radix_append(GString *out, const MetaRadixNode *root)
{
    meta_append_le(out, root->kind | root->children->len << 8 | root->prefix_size << 24, 4);
    g_string_append_len(out, (const char *)root->prefix, root->prefix_size);
    g_string_append_len(out, (const char *)root->index, (gssize)index_sizes[root->kind]);
    if (root->kind == LEAF) {
        g_string_append_len(out, (const char *)root->leaf.key, META_RADIX_KEY_SIZE);
        meta_append_le(out, root->leaf.container, 8);
    }
    for (guint i = 0; i < root->children->len; i++)
        meta_radix_append(out, root->children->pdata[i]);
}
