/* The `bloom-filter` index: a count of hashes, then bits, which the halves of a 64-bit hash choose. */
#include "meta/base/out.h"
#include "meta/index/kind.h"
#include "meta/types/java-hash.h"

#include <xxhash.h>

/* The least chance of a false match that a double can state takes about so many. */
#define MAX_HASHES 1100

static gboolean takes(const MetaType *type)
{
    return type->kind != META_BOOLEAN && type->kind != META_DECIMAL;
}

static gboolean parse(MetaFileIndex *index, MetaInput input)
{
    index->hash_count = meta_input_int(&input);
    index->body = input;
    return index->hash_count > 0 && index->hash_count <= MAX_HASHES && input.size > 0;
}

static guint64 fold_down(guint64 bits, int shift)
{
    return bits ^ (guint64)((gint64)bits >> shift);
}

/* Numbers get Thomas Wang's 64-bit mix, with Java's signed shifts. */
static guint64 hash_of(const MetaType *type, const MetaValue *value)
{
    if (meta_type_has_bytes(type))
        return XXH64(value->bytes.data, value->bytes.size, 0);
    guint64 bits = (guint64)(meta_type_is_real(type) ? meta_java_real_bits(type, value->real)
                                                     : meta_index_number(type, value));
    bits = fold_down(~bits + (bits << 21), 24);
    bits = fold_down(bits * 265, 14);
    bits = fold_down(bits * 21, 28);
    return bits + (bits << 31);
}

static gboolean may_have(const MetaFileIndex *index, const MetaValue *value)
{
    guint64 hash = hash_of(index->type, value);
    for (guint32 i = 1; i <= index->hash_count; i++) {
        guint32 combined = (guint32)hash + i * (guint32)(hash >> 32);
        gsize bit = (combined > G_MAXINT32 ? ~combined : combined) % (index->body.size * 8);
        if (!(index->body.data[bit / 8] >> bit % 8 & 1))
            return FALSE;
    }
    return TRUE;
}

static MetaPositions *find(const MetaFileIndex *index, MetaRelations relations, const MetaValue *value)
{
    gboolean has_twin = meta_type_is_real(index->type) && value->real == 0;
    return relations != META_EQUAL || may_have(index, value) ||
                   (has_twin && may_have(index, &(MetaValue){.real = -value->real}))
               ? NULL
               : roaring_bitmap_create();
}

static gboolean admits(MetaFileIndex *index, guint32 position G_GNUC_UNUSED, const MetaValue *value)
{
    return may_have(index, value);
}

static gboolean describe(const MetaFileIndex *index, GString *out)
{
    gint64 bits = (gint64)index->body.size * 8;
    gint64 set = 0;
    for (gsize i = 0; i < index->body.size; i++)
        set += __builtin_popcount(index->body.data[i]);
    meta_out_int(out, "bits", bits);
    meta_out_int(out, "hashes", index->hash_count);
    meta_out_int(out, "bitsSet", set);
    meta_out_double(out, "fill", (double)set / (double)bits);
    return TRUE;
}

const MetaIndexKind meta_bloom_filter_index = {"bloom-filter", takes, parse, find, admits, describe};
