/*
 * Each bucket is a list, and the lists in turn are the map's order. A crowded bucket is also a red-black
 * tree, whose shape shows in its list: the root comes first, and a new node follows its parent.
 */
#include "meta/rows/engines/functions/java-map.h"

#define FIRST_BUCKETS 16
/* With fewer buckets than this, a crowded one doubles them and does not become a tree. */
#define TREE_BUCKETS 64
#define CROWDED 8
/* The most nodes at which a tree that is split becomes a plain list. */
#define SPARSE 6

typedef struct Node Node;

struct Node {
    MetaJavaEntry entry;
    MetaJavaKey key;
    GList link;
    Node *parent;
    Node *children[2];
    gboolean is_red;
};

typedef struct {
    GQueue nodes;
    Node *root; /* NULL unless it is a tree */
} Bucket;

struct MetaJavaMap {
    Bucket *buckets;
    guint bucket_count;
    guint size;
};

static guint32 spread(const MetaJavaKey *key)
{
    return (guint32)key->hash_code ^ (guint32)key->hash_code >> 16;
}

static int compare_keys(const MetaJavaKey *a, const MetaJavaKey *b)
{
    int order = META_ORDER((gint32)spread(a), (gint32)spread(b));
    return order != 0 ? order : memcmp(&a->identity, &b->identity, sizeof a->identity);
}

static gboolean side_of(const Node *node)
{
    return node == node->parent->children[1];
}

/* Makes the node its parent's parent. */
static void raise_node(Bucket *bucket, Node *node)
{
    Node *parent = node->parent;
    gboolean side = side_of(node);
    *(parent->parent != NULL ? &parent->parent->children[side_of(parent)] : &bucket->root) = node;
    node->parent = parent->parent;
    parent->children[side] = node->children[!side];
    if (parent->children[side] != NULL)
        parent->children[side]->parent = parent;
    node->children[!side] = parent;
    parent->parent = node;
}

static void balance(Bucket *bucket, Node *node)
{
    while (node->parent != NULL && node->parent->is_red) {
        Node *parent = node->parent;
        Node *grandparent = parent->parent;
        Node *uncle = grandparent->children[!side_of(parent)];
        grandparent->is_red = TRUE;
        if (uncle != NULL && uncle->is_red) {
            uncle->is_red = parent->is_red = FALSE;
            node = grandparent;
            continue;
        }
        if (side_of(node) != side_of(parent)) {
            raise_node(bucket, node);
            parent = node;
        }
        parent->is_red = FALSE;
        raise_node(bucket, parent);
        break;
    }
    bucket->root->is_red = FALSE;
}

/* Returns the parent that the node had before balancing. */
static Node *add_to_tree(Bucket *bucket, Node *node)
{
    Node *parent = NULL;
    Node **place = &bucket->root;
    for (; *place != NULL; place = &parent->children[compare_keys(&node->key, &parent->key) > 0])
        parent = *place;
    *place = node;
    node->parent = parent;
    node->children[0] = node->children[1] = NULL;
    node->is_red = TRUE;
    balance(bucket, node);
    return parent;
}

static void list_root_first(Bucket *bucket)
{
    g_queue_unlink(&bucket->nodes, &bucket->root->link);
    g_queue_push_head_link(&bucket->nodes, &bucket->root->link);
}

static void make_tree(Bucket *bucket)
{
    for (GList *link = bucket->nodes.head; link != NULL; link = link->next)
        add_to_tree(bucket, link->data);
    if (bucket->root != NULL)
        list_root_first(bucket);
}

static Bucket *bucket_of(const MetaJavaMap *map, const MetaJavaKey *key)
{
    return &map->buckets[spread(key) & (map->bucket_count - 1)];
}

static void grow(MetaJavaMap *map)
{
    g_autofree Bucket *old = map->buckets;
    guint old_count = map->bucket_count;
    map->bucket_count *= 2;
    map->buckets = g_new0(Bucket, map->bucket_count);
    for (guint i = 0; i < old_count; i++) {
        guint length = old[i].nodes.length;
        for (GList *link = NULL; (link = g_queue_pop_head_link(&old[i].nodes)) != NULL;)
            g_queue_push_tail_link(&bucket_of(map, &((Node *)link->data)->key)->nodes, link);
        for (guint half = i; old[i].root != NULL && half < map->bucket_count; half += old_count) {
            Bucket *bucket = &map->buckets[half];
            if (bucket->nodes.length > SPARSE && bucket->nodes.length == length)
                bucket->root = old[i].root;
            else if (bucket->nodes.length > SPARSE)
                make_tree(bucket);
        }
    }
}

MetaJavaMap *meta_java_map_new(void)
{
    return g_memdup2(&(MetaJavaMap){g_new0(Bucket, FIRST_BUCKETS), FIRST_BUCKETS, 0}, sizeof(MetaJavaMap));
}

void meta_java_map_free(MetaJavaMap *map)
{
    for (guint i = 0; i < map->bucket_count; i++)
        for (GList *link = NULL; (link = g_queue_pop_head_link(&map->buckets[i].nodes)) != NULL;)
            g_free(link->data);
    g_free(map->buckets);
    g_free(map);
}

guint meta_java_map_size(const MetaJavaMap *map)
{
    return map->size;
}

static Node *find(const MetaJavaMap *map, const MetaJavaKey *key)
{
    const Bucket *bucket = bucket_of(map, key);
    Node *node = bucket->root;
    for (GList *link = bucket->nodes.head; node == NULL && link != NULL; link = link->next)
        if (compare_keys(key, &((Node *)link->data)->key) == 0)
            return link->data;
    for (int order = 0; node != NULL && (order = compare_keys(key, &node->key)) != 0;)
        node = node->children[order > 0];
    return node;
}

MetaJavaEntry *meta_java_map_get(const MetaJavaMap *map, MetaJavaKey key)
{
    Node *node = find(map, &key);
    return node != NULL ? &node->entry : NULL;
}

/* Java would keep a tree. The only removals whose order shows are of well-mixed keys, which make no trees. */
void meta_java_map_remove(MetaJavaMap *map, MetaJavaKey key)
{
    Node *node = find(map, &key);
    if (node == NULL)
        return;
    g_queue_unlink(&bucket_of(map, &key)->nodes, &node->link);
    bucket_of(map, &key)->root = NULL;
    map->size--;
    g_free(node);
}

static MetaJavaEntry *find_or_add(MetaJavaMap *map, MetaJavaKey key, gboolean computes)
{
    Node *node = find(map, &key);
    if (node != NULL)
        return &node->entry;
    node = g_new(Node, 1);
    *node = (Node){.entry = {.key.is_null = TRUE, .value.is_null = TRUE}, .key = key, .link.data = node};
    map->size++;
    Bucket *bucket = bucket_of(map, &key);
    if (bucket->root != NULL) {
        g_queue_insert_after_link(&bucket->nodes, &add_to_tree(bucket, node)->link, &node->link);
        list_root_first(bucket);
        return &node->entry;
    }
    (computes ? g_queue_push_head_link : g_queue_push_tail_link)(&bucket->nodes, &node->link);
    if (bucket->nodes.length < (computes ? CROWDED : CROWDED + 1))
        return &node->entry;
    if (map->bucket_count < TREE_BUCKETS)
        grow(map);
    else
        make_tree(bucket);
    return &node->entry;
}

static void grow_if_full(MetaJavaMap *map)
{
    if (map->size > map->bucket_count / 4 * 3)
        grow(map);
}

MetaJavaEntry *meta_java_map_put(MetaJavaMap *map, MetaJavaKey key)
{
    MetaJavaEntry *entry = find_or_add(map, key, FALSE);
    grow_if_full(map);
    return entry;
}

MetaJavaEntry *meta_java_map_compute(MetaJavaMap *map, MetaJavaKey key)
{
    grow_if_full(map);
    return find_or_add(map, key, TRUE);
}

GPtrArray *meta_java_map_entries(const MetaJavaMap *map)
{
    GPtrArray *entries = g_ptr_array_sized_new(map->size);
    for (guint i = 0; i < map->bucket_count; i++)
        for (GList *link = map->buckets[i].nodes.head; link != NULL; link = link->next)
            g_ptr_array_add(entries, &((Node *)link->data)->entry);
    return entries;
}
