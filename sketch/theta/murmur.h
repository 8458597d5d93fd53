/* A sketch's hash: the first half of MurmurHash3_x64_128 with DataSketches' seed, shifted right by one. */
#pragma once

#include "meta/base/slice.h"

#define SKETCH_SEED 9001

typedef struct {
    guint64 first;
    guint64 second;
} SketchMurmur;

static inline guint64 sketch_murmur_rotate(guint64 word, int bits)
{
    return word << bits | word >> (64 - bits);
}

/* Takes in up to 16 bytes, padded with zeros. That is all that the last, partial block needs. */
static inline SketchMurmur sketch_murmur_tail(SketchMurmur state, guint64 low, guint64 high)
{
    const guint64 c1 = 0x87c37b91114253d5;
    const guint64 c2 = 0x4cf5ad432745937f;
    return (SketchMurmur){state.first ^ sketch_murmur_rotate(low * c1, 31) * c2,
                          state.second ^ sketch_murmur_rotate(high * c2, 33) * c1};
}

static inline SketchMurmur sketch_murmur_block(SketchMurmur state, guint64 low, guint64 high)
{
    SketchMurmur mixed = sketch_murmur_tail(state, low, high);
    guint64 first = (sketch_murmur_rotate(mixed.first, 27) + state.second) * 5 + 0x52dce729;
    return (SketchMurmur){first, (sketch_murmur_rotate(mixed.second, 31) + first) * 5 + 0x38495ab5};
}

static inline guint64 sketch_murmur_avalanche(guint64 word)
{
    word = (word ^ word >> 33) * 0xff51afd7ed558ccd;
    word = (word ^ word >> 33) * 0xc4ceb9fe1a85ec53;
    return word ^ word >> 33;
}

static inline guint64 sketch_murmur_finish(SketchMurmur state, guint64 size)
{
    guint64 first = (state.first ^ size) + (state.second ^ size);
    return (sketch_murmur_avalanche(first) + sketch_murmur_avalanche(first + (state.second ^ size))) >> 1;
}

#define SKETCH_MURMUR_START ((SketchMurmur){SKETCH_SEED, SKETCH_SEED})

/* Of the word's 8 bytes, little-endian. */
static inline guint64 sketch_hash_word(guint64 word)
{
    return sketch_murmur_finish(sketch_murmur_tail(SKETCH_MURMUR_START, word, 0), sizeof word);
}

static inline guint64 sketch_hash_bytes(MetaSlice bytes)
{
    SketchMurmur state = SKETCH_MURMUR_START;
    const guint8 *at = bytes.data;
    gsize left = bytes.size;
    for (; left >= 16; at += 16, left -= 16)
        state = sketch_murmur_block(state, meta_load_le64(at), meta_load_le64(at + 8));
    if (left > 8)
        state =
            sketch_murmur_tail(state, meta_load_le64(at), meta_load_le64(at + left - 8) >> 8 * (16 - left));
    else if (left > 0)
        state = sketch_murmur_tail(state, meta_load_partial(at, left), 0);
    return sketch_murmur_finish(state, bytes.size);
}
