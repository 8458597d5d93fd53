/* The bytes of a compact sketch: a preamble of one to three little-endian words, then the hashes. */
#include "meta/theta/theta.h"

#include <stdlib.h>

#define WORD sizeof(guint64)

/* Offsets in the first word. The two about packing are those of version 4. */
enum { AT_WORDS, AT_VERSION, AT_FAMILY, AT_DELTA_BITS, AT_COUNT_BYTES, AT_FLAGS, AT_SEED_HASH };
enum {
    FLAG_BIG_ENDIAN = 1,
    FLAG_READ_ONLY = 2,
    FLAG_EMPTY = 4,
    FLAG_COMPACT = 8,
    FLAG_ORDERED = 16,
    FLAG_SINGLE = 32
};
enum { VERSION_WITHOUT_SEED = 1, VERSION_PLAIN = 3, VERSION_PACKED = 4 };

#define WORDS_MASK 0x3f
enum { FAMILY_ALPHA = 1, FAMILY_QUICK_SELECT, FAMILY_COMPACT };
/* Where the first two have the binary logarithm of their number of slots. */
#define AT_SLOT_BITS 4
/* What DataSketches derives from the seed 9001. */
#define SEED_HASH 0x93cc

GBytes *meta_theta_serialize(const MetaTheta *sketch)
{
    gsize preamble = sketch->theta != META_THETA_EXACT ? 3 : sketch->count > 1 ? 2 : 1;
    guint64 flags = FLAG_READ_ONLY | FLAG_COMPACT | FLAG_ORDERED;
    if (preamble == 1 && sketch->count == 0)
        flags |= FLAG_EMPTY;
    const guint64 head[] = {preamble | VERSION_PLAIN << 8 * AT_VERSION | FAMILY_COMPACT << 8 * AT_FAMILY |
                                flags << 8 * AT_FLAGS | (guint64)SEED_HASH << 8 * AT_SEED_HASH,
                            sketch->count, sketch->theta};

    guint64 *words = g_new(guint64, preamble + sketch->count);
    for (gsize i = 0; i < preamble; i++)
        words[i] = GUINT64_TO_LE(head[i]);
    for (gsize i = 0; i < sketch->count; i++)
        words[preamble + i] = GUINT64_TO_LE(sketch->hashes[i]);
    return g_bytes_new_take(words, (preamble + sketch->count) * WORD);
}

void meta_theta_append_as_java(GString *out, const MetaTheta *sketch)
{
    static const guint8 sampling_rate_one[] = {0x00, 0x00, 0x80, 0x3f};
    g_autoptr(GBytes) serialized = meta_theta_serialize(sketch);
    MetaSlice bytes = meta_slice_of_bytes(serialized);
    gsize start = out->len;
    guint8 *head =
        (guint8 *)g_string_append_len(out, (const char *)bytes.data, (gssize)bytes.size)->str + start;
    if (head[AT_WORDS] > 1)
        memcpy(head + WORD + sizeof(guint32), sampling_rate_one, sizeof sampling_rate_one);
    else if (sketch->count == 1)
        head[AT_FLAGS] |= FLAG_SINGLE;
    else
        memset(head + AT_SEED_HASH, 0, sizeof(guint16));
}

typedef struct {
    guint64 theta;
    guint64 count;
    guint bits;       /* of each stored hash, or of each difference between two */
    gsize hashes_at;  /* where they begin */
    gboolean packed;  /* differences, most significant bit first */
    gboolean ordered; /* as the sketch claims */
} Layout;

static gboolean check_size(MetaSlice bytes, guint64 needed, GError **error)
{
    return bytes.size >= needed ||
           meta_damaged(error, "the sketch is cut short: %zu bytes of %" G_GUINT64_FORMAT, bytes.size,
                        needed);
}

static gboolean read_plain_layout(MetaSlice bytes, gsize words, Layout *layout, GError **error)
{
    const guint8 *head = bytes.data;
    if (words < 1 || words > 3)
        return meta_damaged(error, "the sketch claims a preamble of %zu words", words);
    if (!check_size(bytes, words * WORD, error))
        return FALSE;
    layout->bits = 64;
    layout->hashes_at = words * WORD;
    layout->ordered = head[AT_VERSION] < VERSION_PLAIN || (head[AT_FLAGS] & FLAG_ORDERED) != 0;
    layout->count = words > 1 ? meta_load_le32(head + WORD) : 0;
    if (head[AT_VERSION] == VERSION_PLAIN && (head[AT_FLAGS] & FLAG_EMPTY) != 0)
        return layout->count == 0 || meta_damaged(error, "the sketch is marked empty, yet has hashes");
    if (words == 1)
        layout->count = head[AT_VERSION] == VERSION_PLAIN;
    if (words == 3)
        layout->theta = meta_load_le64(head + 2 * WORD);
    return TRUE;
}

static gboolean read_packed_layout(MetaSlice bytes, gsize words, Layout *layout, GError **error)
{
    gsize count_bytes = bytes.data[AT_COUNT_BYTES];
    layout->bits = bytes.data[AT_DELTA_BITS];
    if (words < 1 || words > 2 || count_bytes > sizeof(guint32) || layout->bits < 1 || layout->bits > 63)
        return meta_damaged(error, "the preamble of the compressed sketch is not valid");
    layout->hashes_at = words * WORD + count_bytes;
    if (!check_size(bytes, layout->hashes_at, error))
        return FALSE;
    layout->packed = layout->ordered = TRUE;
    if (words == 2)
        layout->theta = meta_load_le64(bytes.data + WORD);
    layout->count = meta_load_partial(bytes.data + words * WORD, count_bytes);
    return TRUE;
}

static gboolean read_layout(MetaSlice bytes, Layout *layout, GError **error)
{
    if (!check_size(bytes, WORD, error))
        return FALSE;
    const guint8 *head = bytes.data;
    guint version = head[AT_VERSION];
    if (head[AT_FAMILY] != FAMILY_COMPACT)
        return meta_damaged(error, "not a compact Theta sketch");
    if (version < VERSION_WITHOUT_SEED || version > VERSION_PACKED)
        return meta_damaged(error, "the sketch has serial version %u; 1 to 4 are known", version);
    if (version > VERSION_WITHOUT_SEED && (head[AT_FLAGS] & FLAG_BIG_ENDIAN) != 0)
        return meta_damaged(error, "the sketch is big-endian");

    *layout = (Layout){.theta = META_THETA_EXACT};
    if (!(version == VERSION_PACKED ? read_packed_layout
                                    : read_plain_layout)(bytes, head[AT_WORDS] & WORDS_MASK, layout, error))
        return FALSE;
    if (layout->theta == 0 || layout->theta > META_THETA_EXACT)
        return meta_damaged(error, "the sketch's theta is out of range");
    if (layout->count > META_THETA_MAX_SIZE / WORD)
        return meta_damaged(error, "the sketch claims %" G_GUINT64_FORMAT " hashes; the limit is %zu",
                            layout->count, META_THETA_MAX_SIZE / WORD);

    /* Java leaves the seed out of an empty sketch. */
    gboolean has_seed =
        version > VERSION_WITHOUT_SEED && (layout->count > 0 || layout->theta < META_THETA_EXACT);
    if (has_seed && meta_load_le64(head) >> 8 * AT_SEED_HASH != SEED_HASH)
        return meta_damaged(error, "the sketch was made with another seed than 9001");

    guint64 size = layout->hashes_at + (layout->count * layout->bits + 7) / 8;
    if (bytes.size > size)
        return meta_damaged(error, "%" G_GUINT64_FORMAT " bytes follow the sketch", bytes.size - size);
    return check_size(bytes, size, error);
}

static guint64 read_bits(const guint8 *bytes, gsize first, guint count)
{
    guint64 value = 0;
    for (gsize bit = first; bit < first + count; bit++)
        value = value << 1 | (bytes[bit / 8] >> (7 - bit % 8) & 1);
    return value;
}

static int compare_hashes(const void *a, const void *b)
{
    return META_ORDER(*(const guint64 *)a, *(const guint64 *)b);
}

static gboolean check_hashes(const MetaTheta *sketch, GError **error)
{
    guint64 previous = 0;
    for (gsize i = 0; i < sketch->count; previous = sketch->hashes[i++])
        if (sketch->hashes[i] <= previous || sketch->hashes[i] >= sketch->theta)
            return meta_damaged(error, "hash %zu of the sketch is repeated, out of order or out of range", i);
    return TRUE;
}

MetaTheta *meta_theta_parse(MetaSlice bytes, GError **error)
{
    Layout layout;
    if (!read_layout(bytes, &layout, error))
        return NULL;

    g_autoptr(MetaTheta) sketch = meta_theta_new(layout.count);
    const guint8 *stored = bytes.data + layout.hashes_at;
    sketch->theta = layout.theta;
    sketch->count = layout.count;
    guint64 hash = 0;
    for (gsize i = 0; i < sketch->count; i++) {
        hash = layout.packed ? hash + read_bits(stored, i * layout.bits, layout.bits)
                             : meta_load_le64(stored + i * WORD);
        sketch->hashes[i] = hash;
    }
    if (!layout.ordered)
        qsort(sketch->hashes, sketch->count, WORD, compare_hashes);
    return check_hashes(sketch, error) ? g_steal_pointer(&sketch) : NULL;
}

MetaTheta *meta_theta_parse_any(MetaSlice bytes, GError **error)
{
    const gsize preamble = 3 * WORD;
    const guint8 *head = bytes.data;
    if (bytes.size < preamble || (head[AT_FAMILY] != FAMILY_ALPHA && head[AT_FAMILY] != FAMILY_QUICK_SELECT))
        return meta_theta_parse(bytes, error);
    guint64 theta = meta_load_le64(head + 2 * WORD);
    if (head[AT_VERSION] != VERSION_PLAIN || meta_load_le64(head) >> 8 * AT_SEED_HASH != SEED_HASH ||
        head[AT_SLOT_BITS] > 30 || theta == 0 || theta > META_THETA_EXACT) {
        meta_damaged(error,
                     "the preamble of the updatable sketch is not valid, or has another seed than 9001");
        return NULL;
    }
    if ((head[AT_FLAGS] & FLAG_EMPTY) != 0)
        return meta_theta_new(0);
    gsize slots = (gsize)1 << head[AT_SLOT_BITS];
    if (!check_size(bytes, preamble + slots * WORD, error))
        return NULL;
    g_autoptr(MetaTheta) sketch = meta_theta_new(slots);
    sketch->theta = theta;
    for (gsize i = 0; i < slots; i++) {
        guint64 hash = meta_load_le64(head + preamble + i * WORD);
        if (hash != 0 && hash < theta)
            sketch->hashes[sketch->count++] = hash;
    }
    qsort(sketch->hashes, sketch->count, WORD, compare_hashes);
    return check_hashes(sketch, error) ? g_steal_pointer(&sketch) : NULL;
}
