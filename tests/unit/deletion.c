/* Deletion vectors that Java wrote, whole and damaged. */
#include "meta/base/limits.h"
#include "meta/deletion/vector.h"
#include "tests/unit/scratch.h"

#include <zlib.h>

static MetaDeletionVector *read_from(const guint8 *data, gsize size, const MetaDeletionRef *ref,
                                     GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new(data, size);
    g_autoptr(MetaFile) file = meta_file_new_from_bytes("index/i", bytes);
    return meta_deletion_vector_read(file, ref, error);
}

static void assert_refused(const guint8 *data, gsize size, MetaDeletionRef ref, const char *pattern)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(read_from(data, size, &ref, &error));
    assert_fails_with(error, META_DAMAGED, pattern);
}

static void check_vector(MetaTable *table, const MetaDataFile *file, const MetaDeletionRef *ref)
{
    gsize size = 0;
    g_autofree guint8 *data =
        g_bytes_unref_to_data(meta_storage_read(table->storage, ref->path, META_MIB, NULL, NULL), &size);
    g_autoptr(MetaDeletionVector) vector = read_from(data, size, ref, NULL);
    g_assert_cmpint(meta_deletion_vector_cardinality(vector), ==, ref->cardinality);

    gsize words = file->row_count / 64 + 1;
    g_autofree guint64 *bits = memset(g_new(guint64, words), 0xff, words * sizeof *bits);
    meta_deletion_vector_apply(vector, 0, file->row_count, bits);
    gint64 cleared = 0;
    for (gsize i = 0; i < words; i++)
        cleared += __builtin_popcountll(~bits[i]);
    g_assert_cmpint(cleared, ==, ref->cardinality);

    gint64 end = ref->offset + meta_load_be32(data + ref->offset) + 8;
    for (gint64 at = ref->offset; at < end; at += at < ref->offset + 32 ? 1 : 101) {
        data[at] ^= 0x10;
        assert_refused(data, size, *ref,
                       at < ref->offset + 8 ? "index/i: the deletion vector*" : "*checksum*");
        data[at] ^= 0x10;
    }
    assert_refused(data, end - 1, *ref, "*cut short*");
    assert_refused(data, size, (MetaDeletionRef){NULL, NULL, ref->offset, ref->length + 1, META_ABSENT},
                   "*size*");
    assert_refused(data, size, (MetaDeletionRef){NULL, NULL, G_MAXINT64, ref->length, META_ABSENT},
                   "*outside*");
    assert_refused(data, size, (MetaDeletionRef){NULL, NULL, ref->offset, ref->length, ref->cardinality + 1},
                   "*but the index manifest says*");
}

static void test_vectors(gconstpointer fixture)
{
    g_autoptr(Scratch) scratch = scratch_new(fixture);
    g_autoptr(MetaSnapshot) snapshot = NULL;
    g_assert_true(meta_snapshot_load_latest(scratch->branch, &snapshot, NULL));
    g_autoptr(MetaSchema) schema = meta_schema_load_latest(scratch->branch, NULL);
    g_autoptr(MetaFileSet) set = meta_file_set_load(snapshot, schema, NULL, NULL, NULL);
    g_autoptr(MetaDeletions) deletions = meta_deletions_load(snapshot, schema, NULL);
    guint found = 0;
    for (guint i = 0; i < set->files->len; i++) {
        const MetaDataFile *file = &g_array_index(set->files, MetaDataFile, i);
        const MetaDeletionRef *ref = meta_deletions_find(deletions, file);
        if (ref != NULL)
            check_vector(scratch->table, file, ref);
        found += ref != NULL;
    }
    g_assert_cmpuint(found, >, 0);
}

static void test_disorder(void)
{
    /* Positions 0, 5, 42 and 15, under the right checksum. */
    guint8 index[] = "\x01\0\0\0\x1c\x5e\x43\xf2\xd0\x3a\x30\0\0\x01\0\0\0\0\0\x03\0\x10\0\0\0"
                     "\0\0\x05\0\x2a\0\x0f\0CRC";
    MetaDeletionRef ref = {.offset = 1, .length = 0x1c, .cardinality = 4};
    memcpy(index + 5 + ref.length, &(guint32){GUINT32_TO_BE(crc32(0, index + 5, ref.length))},
           sizeof(guint32));
    g_autoptr(GError) error = NULL;
    g_assert_null(read_from(index, sizeof index, &ref, &error));
    assert_fails_with(error, META_DAMAGED, "*its bitmap is malformed");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/deletion/disorder", test_disorder);
    g_test_add_data_func("/deletion/32-bit", "append-dv32", test_vectors);
    g_test_add_data_func("/deletion/64-bit", "append-dv64", test_vectors);
    g_test_add_data_func("/deletion/in-the-bucket", "pk-dv64", test_vectors);
    return g_test_run();
}
