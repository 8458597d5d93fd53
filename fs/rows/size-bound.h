/* How large a result is at least, from metadata: what cannot fit is refused before it is made. */
#pragma once

#include "fs/rows/reads.h"

typedef struct {
    double rows;         /* that the result surely has: none if there is a condition */
    double stored_bytes; /* those rows' share of their files */
} FsSizeBound;

FsSizeBound fs_size_bound(const FsReads *reads);
