#include "fs/fuse/parallel-lookups.h"

#include <fcntl.h>
#include <linux/fuse.h>
#include <sys/uio.h>
#include <unistd.h>

/* The thread that has handled INIT writes that answer next. */
static _Thread_local gboolean adds_flag;

static ssize_t write_answer(int fd, struct iovec *parts, int count, void *user G_GNUC_UNUSED)
{
    if (adds_flag && count == 2)
        ((struct fuse_init_out *)parts[1].iov_base)->flags |= FUSE_PARALLEL_DIROPS;
    adds_flag = FALSE;
    return writev(fd, parts, count);
}

static ssize_t read_request(int fd, void *buffer, size_t size, void *user G_GNUC_UNUSED)
{
    return read(fd, buffer, size);
}

static ssize_t splice_answer(int from, off_t *from_offset, int to, off_t *to_offset, size_t size,
                             unsigned flags, void *user G_GNUC_UNUSED)
{
    return splice(from, from_offset, to, to_offset, size, flags);
}

gboolean fs_parallel_lookups_prepare(struct fuse_session *session)
{
    static const struct fuse_custom_io io = {
        .writev = write_answer, .read = read_request, .splice_send = splice_answer};
    return fuse_session_custom_io(session, &io, fuse_session_fd(session)) == 0;
}

void fs_parallel_lookups_request(const struct fuse_conn_info *connection)
{
    adds_flag = (connection->capable & FUSE_CAP_PARALLEL_DIROPS) != 0;
}
