/* diff/rows/: the rows that differ between two snapshots. */
#include "fs/views/views.h"

const FsSpec fs_diff_rows_rows[] = {
    {0},
};
