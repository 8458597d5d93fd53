/* Dividing a bucket of a primary-key table into sections: sets of files whose ranges of keys meet. */
#pragma once

#include "meta/rows/plan.h"

/* Sorts the sources by key, and adds the size of each section, as a guint, to `sizes`. */
gboolean meta_sections_find(MetaSource *sources, guint count, GArray *sizes, GError **error);

/*
 * Sets `runs[i]`, for the sorted sources of a section, to the sorted run that source i is in: the files of
 * a run do not overlap. Returns the number of runs, which is the least possible.
 */
guint meta_section_runs(const MetaSource *sources, guint count, guint *runs);
