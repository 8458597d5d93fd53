/* Keeping the process no larger than what it holds. */
#pragma once

/* By default glibc keeps apart what each of many threads has freed. Call this before any starts. */
void meta_heap_keep_tight(void);

/* Gives the heap's free pages back to the system. */
void meta_heap_trim(void);
