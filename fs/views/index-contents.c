/* deletions.jsonl and file-indexes.jsonl: what is inside a snapshot's index files. */
#include "fs/views/views.h"

const FsSpec fs_index_content_rows[] = {
    {0},
};
