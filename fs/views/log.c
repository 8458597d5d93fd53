/* log/: each commit that changed a matching row. */
#include "fs/views/views.h"

const FsSpec fs_log_rows[] = {
    {0},
};
