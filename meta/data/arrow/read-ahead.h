/* Turns many small reads of a remote file into a few large ones, within the ranges that will be needed. */
#pragma once

#include "meta/data/arrow/interface.h"
#include "meta/storage/storage.h"

/* For one thread at a time. It asks for up to `request_size` bytes at once, and holds four times that. */
MetaFile *meta_read_ahead_new(MetaFile *remote, gsize request_size);

/* Replaces the ranges that are expected with `ranges`, an array of MetaByteRange that this reorders. */
void meta_read_ahead_expect(MetaFile *file, GArray *ranges);
