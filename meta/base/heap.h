/* Keeping the process no larger than what it holds. */
#pragma once

/* By default glibc keeps apart what each of many threads has freed. Call this before any starts. */
void meta_heap_keep_tight(void);

/* For work that reads and writes pages of data: by default glibc keeps such blocks once they are freed. */
void meta_heap_return_pages(void);

/* Gives the heap's free pages back to the system. */
void meta_heap_trim(void);
