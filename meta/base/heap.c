#include "meta/base/heap.h"

#include <malloc.h>

#define MMAP_THRESHOLD (1 << 20)

void meta_heap_keep_tight(void)
{
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD);
    mallopt(M_TRIM_THRESHOLD, 8 * MMAP_THRESHOLD);
}

void meta_heap_return_pages(void)
{
    mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD / 2);
    mallopt(M_TRIM_THRESHOLD, 8 * MMAP_THRESHOLD);
}

void meta_heap_trim(void)
{
    malloc_trim(0);
}
