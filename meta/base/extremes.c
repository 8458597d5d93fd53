#include "meta/base/extremes.h"

static inline __attribute__((always_inline)) void widen(const gint64 *restrict values, gsize count,
                                                        gint64 *min, gint64 *max)
{
    gint64 least = *min;
    gint64 greatest = *max;
    for (gsize i = 0; i < count; i++) {
        least = MIN(least, values[i]);
        greatest = MAX(greatest, values[i]);
    }
    *min = least;
    *max = greatest;
}

#ifdef __x86_64__
/* Not target_clones, whose resolver runs before ThreadSanitizer is ready. */
__attribute__((target("avx2"))) static void widen_with_avx2(const gint64 *values, gsize count, gint64 *min,
                                                            gint64 *max)
{
    widen(values, count, min, max);
}
#endif

void meta_widen_extremes(const gint64 *values, gsize count, gint64 *min, gint64 *max)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) {
        widen_with_avx2(values, count, min, max);
        return;
    }
#endif
    widen(values, count, min, max);
}
