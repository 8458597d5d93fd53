/* The sorter and the path index, below and above the size at which they go to temporary files. */
#include "meta/base/path-index.h"
#include "meta/base/sorter.h"
#include "meta/base/spool.h"

typedef struct {
    guint32 key;
    guint32 number;
} Head;

static Head head_of(MetaSlice record)
{
    Head head;
    memcpy(&head, record.data, sizeof head);
    return head;
}

/* Some are longer than what a spool reads at once. */
static gsize size_of(guint32 number)
{
    return sizeof(Head) + (number % 5000 == 7 ? 40000 : number % 90);
}

static int compare_keys(MetaSlice a, MetaSlice b, gpointer user G_GNUC_UNUSED)
{
    return META_ORDER(head_of(a).key, head_of(b).key);
}

typedef struct {
    Head last;
    guint count;
} Seen;

static gboolean check_order(gpointer user, MetaSlice record, GError **error G_GNUC_UNUSED)
{
    Seen *seen = user;
    Head head = head_of(record);
    g_assert_true(seen->count == 0 || head.key > seen->last.key ||
                  (head.key == seen->last.key && head.number > seen->last.number));
    g_assert_cmpuint(record.size, ==, size_of(head.number));
    g_assert_true(record.size == sizeof head || record.data[record.size - 1] == (guint8)head.number);
    *seen = (Seen){head, seen->count + 1};
    return TRUE;
}

static gboolean sort(guint count, GError **error)
{
    static guint8 bytes[50000];
    MetaCache *cache = meta_cache_new(0);
    MetaSorter *sorter = meta_sorter_new(cache, compare_keys, NULL);
    gboolean ok = TRUE;
    for (guint32 i = 0; ok && i < count; i++) {
        memset(bytes, (guint8)i, size_of(i));
        memcpy(bytes, &(Head){g_test_rand_int_range(0, 1000), i}, sizeof(Head));
        ok = meta_sorter_add(sorter, (MetaSlice){bytes, size_of(i)}, error);
    }
    Seen seen = {0};
    ok = ok && meta_sorter_finish(sorter, check_order, &seen, error);
    g_assert_true(!ok || seen.count == count);
    meta_sorter_free(sorter);
    meta_cache_free(cache);
    return ok;
}

static void test_sorter(void)
{
    g_assert_true(sort(0, NULL) && sort(1, NULL) && sort(1000, NULL) && sort(150000, NULL));
}

static void test_no_room(void)
{
    if (!g_test_subprocess()) {
        g_autofree char *before = g_strdup(g_get_tmp_dir());
        g_setenv("TMPDIR", "/proc/nowhere", TRUE);
        g_test_trap_subprocess(NULL, 0, 0);
        g_setenv("TMPDIR", before, TRUE);
        g_test_trap_assert_passed();
        return;
    }
    g_autoptr(GError) error = NULL;
    g_assert_true(sort(1000, NULL));
    g_assert_false(sort(150000, &error));
    g_assert_error(error, META_ERROR, EIO);
    g_assert_cmpstr(meta_error_file(error), ==, "/proc/nowhere");
    g_assert_nonnull(strstr(error->message, "set TMPDIR"));
}

/* As paths, "p=1-/" sorts before "p=1/"; as names, after it. */
static char *path_of(guint number, guint partitions)
{
    return g_strdup_printf("p=%u%s/bucket-0/data-%07u.parquet", number % partitions / 2,
                           number % 2 == 1 ? "-" : "", number);
}

static gboolean collect(gpointer names, const char *name, gconstpointer value G_GNUC_UNUSED,
                        GError **error G_GNUC_UNUSED)
{
    g_ptr_array_add(names, g_strdup(name));
    return TRUE;
}

static guint count_in_order(const MetaPathIndex *index, MetaIndexedKind kind, const char *directory)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_assert_true(meta_path_index_visit(index, kind, directory, collect, names, NULL));
    for (guint i = 1; i < names->len; i++)
        g_assert_cmpstr(names->pdata[i - 1], <, names->pdata[i]);
    return names->len;
}

static gboolean lacks(const MetaPathIndex *index, MetaIndexedKind kind, const char *path)
{
    g_autoptr(GError) error = NULL;
    return !meta_path_index_find(index, kind, path, NULL, &error) && meta_error_is_missing(error);
}

/* Returns its cost. */
static gsize check_index(guint count, guint partitions)
{
    MetaCache *cache = meta_cache_new(0);
    MetaPathIndex *index = meta_path_index_new(cache, sizeof(guint));
    for (guint i = 0; i < count + count / 10; i++) {
        g_autofree char *path = path_of(i % count, partitions);
        g_assert_true(meta_path_index_add(index, path, &i, NULL));
    }
    gsize cost = 0;
    g_assert_true(meta_path_index_finish(index, &cost, NULL));

    for (guint i = 0; i < count; i++) {
        g_autofree char *path = path_of(i, partitions);
        guint value = G_MAXUINT;
        g_assert_true(meta_path_index_find(index, META_INDEXED_FILE, path, &value, NULL));
        g_assert_cmpuint(value, ==, i);
    }
    g_assert_cmpuint(count_in_order(index, META_INDEXED_DIRECTORY, ""), ==, count > 0 ? partitions : 0);
    g_assert_cmpuint(count_in_order(index, META_INDEXED_FILE, "p=0/bucket-0"), ==, count / partitions);
    g_assert_cmpuint(count_in_order(index, META_INDEXED_FILE, "p=0"), ==, 0);
    g_assert_cmpint(lacks(index, META_INDEXED_DIRECTORY, "p=0-/bucket-0"), ==, count == 0);
    g_assert_true(lacks(index, META_INDEXED_FILE, "p=0/bucket-0") &&
                  lacks(index, META_INDEXED_DIRECTORY, "p=") && lacks(index, META_INDEXED_FILE, "a") &&
                  lacks(index, META_INDEXED_FILE, "z/z"));
    meta_path_index_free(index);
    meta_cache_free(cache);
    return cost;
}

static void test_path_index(void)
{
    check_index(0, 2);
    check_index(1000, 20);
    check_index(60000, 20000);
    g_assert_cmpuint(check_index(120000, 2), <, META_SPOOL_MEMORY * 5 / 4);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/spilling/sorter", test_sorter);
    g_test_add_func("/spilling/no-room", test_no_room);
    g_test_add_func("/spilling/path-index", test_path_index);
    return g_test_run();
}
