#include "meta/base/heap.h"

#include <malloc.h>
#include <string.h>
#include <unistd.h>

#define MMAP_THRESHOLD (1 << 20)

void meta_heap_keep_tight(void)
{
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD);
    mallopt(M_TRIM_THRESHOLD, 8 * MMAP_THRESHOLD);
}

gsize meta_heap_trim_and_measure(void)
{
    malloc_trim(0);
    g_autofree char *pages = NULL;
    const char *resident =
        g_file_get_contents("/proc/self/statm", &pages, NULL, NULL) ? strchr(pages, ' ') : NULL;
    return resident != NULL ? g_ascii_strtoull(resident, NULL, 10) * sysconf(_SC_PAGESIZE) : 0;
}
