/* The loops that gain from vector instructions. kernels.c is compiled once for each instruction set. */
#pragma once

#include <glib.h>

/* How many values the callers work on at a time: few enough to stay in the first-level cache. */
#define SKETCH_CHUNK 512

#define SKETCH_MICROS_PER_DAY G_GINT64_CONSTANT(86400000000)
/* With a sign and a point, such a decimal stays under 16 characters. */
#define SKETCH_SHORT_DECIMAL_LIMIT G_GINT64_CONSTANT(10000000000000)
#define SKETCH_SHORT_DECIMAL_SCALE 12

/* Texts under 32 bytes, word by word and padded with zeros, so that each vector lane can take one. */
typedef struct {
    guint64 words[4][SKETCH_CHUNK];
    guint64 sizes[SKETCH_CHUNK];
} SketchTexts;

typedef struct {
    const char *name;
    /* sketch_hash_word() of each. */
    void (*hash_words)(const guint64 *words, gsize count, guint64 *hashes);
    /* sketch_hash_bytes() of each, for texts that are all under 16 bytes, or all 16 to 31. */
    void (*hash_short_texts)(const SketchTexts *texts, gsize count, guint64 *hashes);
    void (*hash_long_texts)(const SketchTexts *texts, gsize count, guint64 *hashes);
    /* Short texts such as "-0.05", for magnitudes under the limit above and scales up to the one there. */
    void (*spell_decimals)(const gint64 *unscaled, gsize count, int scale, SketchTexts *texts);
    /* Long texts, for the years 0 to 9999: as java.sql.Timestamp if `zoned`, else as LocalDateTime. */
    void (*spell_timestamps)(const gint64 *micros, gsize count, gboolean zoned, SketchTexts *texts);
} SketchKernels;

/* Those that this processor can run, the fastest first, ending with NULL. */
const SketchKernels *const *sketch_kernels_usable(void);

static inline const SketchKernels *sketch_kernels(void)
{
    return sketch_kernels_usable()[0];
}
