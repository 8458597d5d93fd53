/* Keeping the process no larger than what it holds. */
#pragma once

#include <glib.h>

/* By default glibc keeps apart what each of many threads has freed. Call this before any starts. */
void meta_heap_keep_tight(void);

/* Gives the heap's free pages back, and returns the resident bytes of the process; 0 without /proc. */
gsize meta_heap_trim_and_measure(void);
