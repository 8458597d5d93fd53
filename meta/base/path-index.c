/*
 * A record is a key and a value. The key is the parent's path, a NUL, the kind, the name and a NUL, so that
 * sorting puts together what one listing shows. A directory's value is zeros.
 */
#include "meta/base/path-index.h"

#include "meta/base/out.h"
#include "meta/base/sorter.h"
#include "meta/base/spool.h"

#define BLOCK_SIZE 4096
#define STRING_BLOCK_SIZE 4096
/* The set of directories that were added is emptied at this size. store() drops the repeats. */
#define MAX_KNOWN_DIRECTORIES 16384
/* So a cache's temporary files take at most this many times its limit. */
#define FILE_BYTES_PER_COST 16

/* Consecutive records, up to the next block. */
typedef struct {
    MetaSlice first_key;
    guint64 offset;
} Block;

struct MetaPathIndex {
    gsize value_size;
    MetaSpool records;
    GArray *blocks;
    GStringChunk *keys;
    gsize key_bytes;

    /* Until it is finished. */
    MetaSorter *sorter;
    GHashTable *known_directories;
    GString *scratch;
};

static MetaSlice key_of(const MetaPathIndex *index, MetaSlice record)
{
    return (MetaSlice){record.data, record.size - index->value_size};
}

static int compare_records(MetaSlice a, MetaSlice b, gpointer index)
{
    return meta_slice_compare(key_of(index, a), key_of(index, b));
}

/* What the keys of one listing start with. */
static void set_prefix(GString *key, MetaIndexedKind kind, MetaSlice directory)
{
    key->len = 0;
    meta_out_append(key, directory.data, directory.size);
    meta_out_append(key, (const char[]){'\0', (char)kind}, 2);
}

static void set_key(GString *key, MetaIndexedKind kind, const char *path)
{
    const char *name = meta_path_name(path);
    set_prefix(key, kind, (MetaSlice){(const guint8 *)path, name > path ? name - path - 1 : 0});
    meta_out_append(key, name, strlen(name) + 1);
}

MetaPathIndex *meta_path_index_new(MetaCache *cache, gsize value_size)
{
    MetaPathIndex *index = g_new(MetaPathIndex, 1);
    *index =
        (MetaPathIndex){.value_size = value_size,
                        .records = meta_spool_new(),
                        .blocks = g_array_new(FALSE, FALSE, sizeof(Block)),
                        .keys = g_string_chunk_new(STRING_BLOCK_SIZE),
                        .sorter = meta_sorter_new(cache, compare_records, index),
                        .known_directories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                        .scratch = g_string_new(NULL)};
    return index;
}

static void stop_adding(MetaPathIndex *index)
{
    g_clear_pointer(&index->sorter, meta_sorter_free);
    g_clear_pointer(&index->known_directories, g_hash_table_unref);
}

void meta_path_index_free(MetaPathIndex *index)
{
    stop_adding(index);
    meta_spool_clear(&index->records);
    g_array_unref(index->blocks);
    g_string_chunk_free(index->keys);
    g_string_free(index->scratch, TRUE);
    g_free(index);
}

static gboolean add(MetaPathIndex *index, MetaIndexedKind kind, const char *path, gconstpointer value,
                    GError **error)
{
    GString *record = index->scratch;
    set_key(record, kind, path);
    char *at = memset(meta_out_reserve(record, index->value_size), 0, index->value_size);
    if (value != NULL)
        memcpy(at, value, index->value_size);
    meta_out_advance(record, at + index->value_size);
    if (!meta_sorter_add(index->sorter, meta_slice_of_text(record), error))
        return FALSE;

    const char *parent = record->str;
    if (*parent == '\0' || g_hash_table_contains(index->known_directories, parent))
        return TRUE;
    if (g_hash_table_size(index->known_directories) == MAX_KNOWN_DIRECTORIES)
        g_hash_table_remove_all(index->known_directories);
    char *known = g_strdup(parent);
    g_hash_table_add(index->known_directories, known);
    return add(index, META_INDEXED_DIRECTORY, known, NULL, error);
}

gboolean meta_path_index_add(MetaPathIndex *index, const char *path, gconstpointer value, GError **error)
{
    return add(index, META_INDEXED_FILE, path, value, error);
}

static const Block *block_at(const MetaPathIndex *index, guint number)
{
    return &g_array_index(index->blocks, Block, number);
}

static gboolean store(gpointer user, MetaSlice record, GError **error)
{
    MetaPathIndex *index = user;
    MetaSlice key = key_of(index, record);
    GString *previous_key = index->scratch;
    if (meta_slice_equal(key, meta_slice_of_text(previous_key)))
        return TRUE;
    previous_key->len = 0;
    meta_out_append(previous_key, key.data, key.size);

    guint64 offset = meta_spool_size(&index->records);
    if (offset == 0 || offset - block_at(index, index->blocks->len - 1)->offset >= BLOCK_SIZE) {
        const char *kept = g_string_chunk_insert_len(index->keys, (const char *)key.data, (gssize)key.size);
        g_array_append_vals(index->blocks, &(Block){{(const guint8 *)kept, key.size}, offset}, 1);
        index->key_bytes += key.size;
    }
    return meta_spool_append(&index->records, record, error);
}

gboolean meta_path_index_finish(MetaPathIndex *index, gsize *cost, GError **error)
{
    MetaSpool *records = &index->records;
    g_string_truncate(index->scratch, 0);
    if (!meta_sorter_finish(index->sorter, store, index, error) || !meta_spool_finish(records, error))
        return FALSE;
    stop_adding(index);
    *cost += STRING_BLOCK_SIZE + index->key_bytes + index->blocks->len * sizeof(Block);
    /* The least charge for a file limits the descriptors that a cache holds. */
    *cost += records->fd < 0 ? records->tail->allocated_len
                             : MAX(records->in_file / FILE_BYTES_PER_COST, META_SPOOL_MEMORY);
    return TRUE;
}

/* How many blocks start with a key that is not past `key`. */
static guint count_blocks_up_to(const MetaPathIndex *index, MetaSlice key)
{
    guint low = 0;
    for (guint high = index->blocks->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (meta_slice_compare(block_at(index, middle)->first_key, key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The blocks that can hold a key from `first` to `last`. */
static MetaSpoolReader read_between(const MetaPathIndex *index, MetaSlice first, MetaSlice last)
{
    guint start = count_blocks_up_to(index, first);
    guint end = count_blocks_up_to(index, last);
    return (MetaSpoolReader){.spool = &index->records,
                             .offset = start > 0 ? block_at(index, start - 1)->offset : 0,
                             .end = end < index->blocks->len ? block_at(index, end)->offset
                                                             : meta_spool_size(&index->records)};
}

gboolean meta_path_index_find(const MetaPathIndex *index, MetaIndexedKind kind, const char *path,
                              gpointer value, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    set_key(text, kind, path);
    MetaSlice key = meta_slice_of_text(text);
    g_auto(MetaSpoolReader) reader = read_between(index, key, key);
    for (MetaSlice record; meta_spool_read(&reader, &record, error);) {
        if (record.data == NULL)
            return meta_fail_errno(error, ENOENT, path);
        if (meta_slice_equal(key_of(index, record), key)) {
            if (value != NULL)
                memcpy(value, record.data + key.size, index->value_size);
            return TRUE;
        }
    }
    return FALSE;
}

gboolean meta_path_index_visit(const MetaPathIndex *index, MetaIndexedKind kind, const char *directory,
                               MetaPathFunc visit, gpointer user, GError **error)
{
    g_autoptr(GString) prefix = g_string_new(NULL);
    g_autoptr(GString) past = g_string_new(NULL);
    set_prefix(prefix, kind, meta_slice_of_string(directory));
    set_prefix(past, kind + 1, meta_slice_of_string(directory));
    g_auto(MetaSpoolReader) reader =
        read_between(index, meta_slice_of_text(prefix), meta_slice_of_text(past));
    for (MetaSlice record; meta_spool_read(&reader, &record, error);) {
        if (record.data == NULL)
            return TRUE;
        MetaSlice key = key_of(index, record);
        if (key.size > prefix->len && memcmp(key.data, prefix->str, prefix->len) == 0 &&
            !visit(user, (const char *)key.data + prefix->len, key.data + key.size, error))
            return FALSE;
    }
    return FALSE;
}

static gboolean add_name(gpointer user, const char *name, gconstpointer value G_GNUC_UNUSED,
                         GError **error G_GNUC_UNUSED)
{
    MetaNameSink *names = user;
    names->add(names, name);
    return TRUE;
}

gboolean meta_path_index_list(const MetaPathIndex *index, MetaIndexedKind kind, const char *directory,
                              MetaNameSink *names, GError **error)
{
    return meta_path_index_visit(index, kind, directory, add_name, names, error);
}
