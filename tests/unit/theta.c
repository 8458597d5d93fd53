/* Every expected hash, sketch and bound here was printed by the DataSketches library (5.2.0). */
#include "meta/base/extremes.h"
#include "sketch/theta/builder.h"
#include "sketch/theta/kernels.h"
#include "sketch/theta/murmur.h"

static const char pangram[] = "the quick brown fox jumps over the lazy dog";
static const struct {
    gsize size;
    guint64 hash;
} prefixes[] = {
    {1, 4612866630002140921},  {2, 6414761000180331953},  {3, 4924197495237812672},
    {4, 8270774532942294282},  {7, 4091914537036495568},  {8, 2629929718650796756},
    {9, 9144595204631805225},  {15, 5737759785810081550}, {16, 5832458497092846738},
    {17, 3554412942187543059}, {24, 7553209629344507350}, {25, 8348093342303905802},
    {31, 1497269074876199603}, {32, 9075150366768270612}, {43, 5915698116052734662},
};

#define HASH_OF_1 405753591161026837
#define SHA256_OF_100000 "ab1a7346c6724d653f05387a3d38281e9c0669409d5e8b5b133e776dd1f6b2f0"
#define EMPTY "01030300001ecc93"
#define ONE "01030300001acc9315f97dcbbd86a105"
#define THREE_HASHES "15f97dcbbd86a105c397fc1281709d1eba40b3c1da06695d"
#define THREE "02030300001acc930300000000000000" THREE_HASHES
#define SAMPLED                                        \
    "03030300001acc93050000000000000000000000d0cccc0c" \
    "fb38798913248f01e2dacf9fcdeabe0415f97dcbbd86a10540de2ee1c9db3d08698bb991b8685708"
#define SAMPLED_PACKED                   \
    "0204033a011acc9300000000d0cccc0c05" \
    "63c904e25e4e3ef2fc6ba1656a1e738a6fc0aeb878ce9c550c15b0e52b06633bac22ab4a40"

static GByteArray *from_hex(const char *hex)
{
    GByteArray *bytes = g_byte_array_new();
    for (; *hex != '\0'; hex += 2)
        g_byte_array_append(bytes,
                            &(guint8){g_ascii_xdigit_value(hex[0]) * 16 + g_ascii_xdigit_value(hex[1])}, 1);
    return bytes;
}

static MetaTheta *parse_hex(const char *hex, GError **error)
{
    g_autoptr(GByteArray) bytes = from_hex(hex);
    return meta_theta_parse((MetaSlice){bytes->data, bytes->len}, error);
}

static MetaTheta *sketch_of_range(guint64 first, guint64 end, guint64 theta)
{
    g_auto(SketchBuilder) builder;
    sketch_builder_init(&builder, theta);
    for (guint64 value = first; value < end; value++)
        sketch_builder_add(&builder, &(guint64){sketch_hash_word(value)}, 1);
    return sketch_builder_result(&builder);
}

static void assert_bytes(const MetaTheta *sketch, const char *hex)
{
    g_autoptr(GBytes) got = meta_theta_serialize(sketch);
    g_autoptr(GByteArray) want = from_hex(hex);
    g_assert_cmpmem(g_bytes_get_data(got, NULL), g_bytes_get_size(got), want->data, want->len);
}

static void assert_digest(const MetaTheta *sketch, const char *sha256)
{
    g_autoptr(GBytes) bytes = meta_theta_serialize(sketch);
    g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes);
    g_assert_cmpstr(digest, ==, sha256);
}

static void test_hashes(void)
{
    g_assert_cmpuint(sketch_hash_word(1), ==, HASH_OF_1);
    g_assert_cmpuint(sketch_hash_word(0x3ff8000000000000), ==, 1115031845194776849);
    g_assert_cmpuint(sketch_hash_bytes(meta_slice_of_string("a")), ==, 8863373810831573271);
    g_assert_cmpuint(sketch_hash_bytes(meta_slice_of_string("2024-01-31")), ==, 8756888536959319855);
    for (gsize i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        g_autofree guint8 *exact = g_memdup2(pangram, prefixes[i].size);
        g_assert_cmpuint(sketch_hash_bytes((MetaSlice){exact, prefixes[i].size}), ==, prefixes[i].hash);
    }
}

/* An odd count, to run both the vector loop and what is left after it. */
#define LANES 37

static void check_text_kernels(const SketchKernels *kernels, gsize size, guint64 want)
{
    static SketchTexts texts;
    guint8 padded[32] = {0};
    guint64 hashes[LANES];
    memcpy(padded, pangram, size);
    for (gsize lane = 0; lane < LANES; lane++) {
        for (gsize word = 0; word < 4; word++)
            texts.words[word][lane] = meta_load_le64(padded + 8 * word);
        texts.sizes[lane] = size;
    }
    (size < 16 ? kernels->hash_short_texts : kernels->hash_long_texts)(&texts, LANES, hashes);
    for (gsize lane = 0; lane < LANES; lane++)
        g_assert_cmpuint(hashes[lane], ==, want);
}

static void assert_texts(const SketchTexts *texts, gsize word_count, const char *want)
{
    guint8 padded[32] = {0};
    memcpy(padded, want, strlen(want) + 1);
    for (gsize lane = 0; lane < LANES; lane++) {
        g_assert_cmpuint(texts->sizes[lane], ==, strlen(want));
        for (gsize word = 0; word < word_count; word++)
            g_assert_cmphex(texts->words[word][lane], ==, meta_load_le64(padded + 8 * word));
    }
}

static void check_spelling_kernels(const SketchKernels *kernels)
{
    static SketchTexts texts;
    gint64 values[LANES];
    for (gsize lane = 0; lane < LANES; lane++)
        values[lane] = -1234567890120;
    kernels->spell_decimals(values, LANES, 3, &texts);
    assert_texts(&texts, 2, "-1234567890.120");
    kernels->spell_timestamps(values, LANES, FALSE, &texts);
    assert_texts(&texts, 4, "1969-12-17T17:03:52.109880");
    kernels->spell_timestamps(values, LANES, TRUE, &texts);
    assert_texts(&texts, 4, "1969-12-17 17:03:52.10988");
}

static void test_kernels(gconstpointer data)
{
    const SketchKernels *kernels = data;
    check_spelling_kernels(kernels);
    for (gsize i = 0; prefixes[i].size < 32; i++)
        check_text_kernels(kernels, prefixes[i].size, prefixes[i].hash);

    gint64 values[LANES];
    guint64 hashes[LANES];
    for (gint64 i = 0; i < LANES; i++)
        values[i] = i * 11 % LANES - 20;
    kernels->hash_words((const guint64 *)values, LANES, hashes);
    for (gsize i = 0; i < LANES; i++)
        g_assert_cmpuint(hashes[i], ==, sketch_hash_word(values[i]));
    gint64 min = 0;
    gint64 max = 0;
    meta_widen_extremes(values, LANES, &min, &max);
    g_assert_cmpint(min, ==, -20);
    g_assert_cmpint(max, ==, 16);
}

static void test_serialized(void)
{
    const char *const small[] = {EMPTY, ONE, NULL, THREE};
    for (guint64 count = 0; count < G_N_ELEMENTS(small); count++) {
        g_autoptr(MetaTheta) sketch = sketch_of_range(1, 1 + count, META_THETA_EXACT);
        if (small[count] != NULL)
            assert_bytes(sketch, small[count]);
    }
    g_autoptr(MetaTheta) full = sketch_of_range(0, META_THETA_K, META_THETA_EXACT);
    assert_digest(full, "ee6f6aaaecbd7c5f0facd61e5241cf142e8bdf66d6e7b164dcd35030ed3e0cb5");
    g_autoptr(MetaTheta) one_more = sketch_of_range(0, META_THETA_K + 1, META_THETA_EXACT);
    assert_digest(one_more, "cf625b9e69876bea2fd9f6fe712020524e657145097d40fe02b3f85cc8da1fdb");
    g_autoptr(MetaTheta) large = sketch_of_range(0, 100000, META_THETA_EXACT);
    assert_digest(large, SHA256_OF_100000);
    g_assert_cmpfloat(sketch_theta_estimate(large), ==, 98045.91060164096);
}

static void test_any_split(void)
{
    const guint64 cuts[] = {0, 1, META_THETA_K, META_THETA_K + 1, 50000, 99999};
    for (gsize i = 0; i < G_N_ELEMENTS(cuts); i++) {
        g_autoptr(MetaTheta) head = sketch_of_range(0, cuts[i], META_THETA_EXACT);
        g_autoptr(MetaTheta) tail = sketch_of_range(cuts[i] / 2, 100000, head->theta);
        g_autoptr(MetaTheta) both = meta_theta_union(tail, head);
        assert_digest(both, SHA256_OF_100000);
    }
}

static void test_set_operations(void)
{
    g_autoptr(MetaTheta) a = sketch_of_range(0, 100000, META_THETA_EXACT);
    g_autoptr(MetaTheta) b = sketch_of_range(60000, 130000, META_THETA_EXACT);
    g_autoptr(MetaTheta) either = meta_theta_union(a, b);
    assert_digest(either, "7cff1a63aec72d8b13e85844f2189564e70105f9e478ae9adbd2978b3662232f");
    g_autoptr(MetaTheta) both = sketch_theta_intersection(a, b);
    assert_digest(both, "5d143933f335bc1b4fb1ffd88fec0cd22f05c2b0762c98e4142c703560ec5f49");
    g_autoptr(MetaTheta) empty = meta_theta_new(0);
    g_autoptr(MetaTheta) none = sketch_theta_intersection(a, empty);
    assert_bytes(none, EMPTY);
}

static void test_bounds(void)
{
    const struct {
        gsize count;
        guint64 theta;
        double estimate, lower, upper;
    } cases[] = {
        {0, META_THETA_EXACT, 0, 0, 0},
        {7, META_THETA_EXACT, 7, 7, 7},
        {0, 922337203685477580, 0.0, 0.0, 36.0},
        {1, 9223372036854775, 1000.0, 23.0, 5679.891462578537},
        {1, 4611686018427387903, 2.0, 1.0, 9.0},
        {2, 92233720368547, 200000.00000000163, 23014.21674952202, 734839.1519538583},
        {5, 3074457345618258602, 15.0, 6.0, 32.0},
        {40, 184467440737095516, 2000.0, 1422.944254551033, 2731.1870586460723},
        {100, 4611686018427387903, 200.0, 172.0, 232.0},
        {120, 9223372036854775, 120000.0, 99114.4355481393, 143971.94498396918},
        {121, 9223372036854775, 121000.0, 100463.20845250522, 145623.28257520284},
        {60, 9223371036854775807, 60.00000650521374, 60.0, 61.0},
        {4096, 384307168202282325, 98304.0, 95330.01267666844, 101370.35438477331},
        {4096, 9222372036854775807, 4096.44413736332, 4096.0, 4098.77743470801},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        const MetaTheta sketch = {.theta = cases[i].theta, .count = cases[i].count};
        /* For few hashes DataSketches looks up a correction that we compute. */
        double tolerance = (cases[i].count <= 120 ? 1e-7 : 1e-15) * (cases[i].upper + 1);
        g_assert_cmpfloat(sketch_theta_estimate(&sketch), ==, cases[i].estimate);
        g_assert_cmpfloat_with_epsilon(sketch_theta_lower_bound(&sketch), cases[i].lower, tolerance);
        g_assert_cmpfloat_with_epsilon(sketch_theta_upper_bound(&sketch), cases[i].upper, tolerance);
    }
}

static void test_other_forms(void)
{
    const char *const forms[][2] = {
        {"01030300001e0000", EMPTY},
        {"01030300003acc9315f97dcbbd86a105", ONE},
        {"02030300000acc93030000000000000015f97dcbbd86a105ba40b3c1da06695dc397fc1281709d1e", THREE},
        {"0104033e011acc930316861af72df7e4558fbe9c3477e9eaefb2e5966badaa3dc0", THREE},
        {SAMPLED_PACKED, SAMPLED},
        {SAMPLED, SAMPLED},
        {"03010300000000000300000000000000ffffffffffffff7f" THREE_HASHES, THREE},
        {"02020300001acc930300000000000000" THREE_HASHES, THREE},
        {"01020300001ecc93", EMPTY},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(MetaTheta) sketch = parse_hex(forms[i][0], &error);
        g_assert_no_error(error);
        assert_bytes(sketch, forms[i][1]);
    }
}

static void test_refusals(void)
{
    const char *const cases[][2] = {
        {"", "cut short"},
        {"01030200001ecc93", "not a compact"},
        {"01050300001ecc93", "serial version 5"},
        {"04030300001acc93", "preamble"},
        {"01030300001a000115f97dcbbd86a105", "another seed"},
        {"02030300001acc93ffffffff00000000", "limit"},
        {"02030300001ecc930300000000000000" THREE_HASHES, "marked empty"},
        {"03030300001acc9300000000000000000000000000000000", "theta"},
        {"03030300001acc93030000000000000000000000d0cccc0c" THREE_HASHES, "hash 1"},
        {"02030300000acc93020000000000000015f97dcbbd86a10515f97dcbbd86a105", "repeated"},
        {"01040300011acc9303", "compressed"},
        {THREE "0a", "follow"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(parse_hex(cases[i][0], &error));
        g_assert_nonnull(strstr(error->message, cases[i][1]));
    }
}

static void test_truncated(gconstpointer hex)
{
    g_autoptr(GByteArray) whole = from_hex(hex);
    for (gsize size = 0; size < whole->len; size++) {
        g_autoptr(GError) error = NULL;
        g_autofree guint8 *cut = g_memdup2(whole->data, size);
        g_assert_null(meta_theta_parse((MetaSlice){cut, size}, &error));
        g_assert_error(error, META_ERROR, META_DAMAGED);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/theta/hashes", test_hashes);
    for (const SketchKernels *const *kernels = sketch_kernels_usable(); *kernels != NULL; kernels++) {
        g_autofree char *path = g_strconcat("/theta/kernels/", (*kernels)->name, NULL);
        g_test_add_data_func(path, *kernels, test_kernels);
    }
    g_test_add_func("/theta/serialized", test_serialized);
    g_test_add_func("/theta/any-split", test_any_split);
    g_test_add_func("/theta/set-operations", test_set_operations);
    g_test_add_func("/theta/bounds", test_bounds);
    g_test_add_func("/theta/other-forms", test_other_forms);
    g_test_add_func("/theta/refusals", test_refusals);
    g_test_add_data_func("/theta/truncated/plain", SAMPLED, test_truncated);
    g_test_add_data_func("/theta/truncated/packed", SAMPLED_PACKED, test_truncated);
    return g_test_run();
}
