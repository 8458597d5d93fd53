/* What the system's calls on file descriptors leave to their caller. */
#pragma once

#include "meta/base/slice.h"

#include <errno.h>
#include <unistd.h>

/* FALSE leaves the cause in errno. */
static inline gboolean meta_write_all(int fd, MetaSlice bytes)
{
    for (gsize done = 0; done < bytes.size;) {
        gssize count = write(fd, bytes.data + done, bytes.size - done);
        if (count < 0 && errno != EINTR)
            return FALSE;
        done += MAX(count, 0);
    }
    return TRUE;
}
