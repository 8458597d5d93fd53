#include "fs/fuse/answers.h"

#include <fcntl.h>
#include <linux/fuse.h>
#include <sys/uio.h>
#include <unistd.h>

/* From version 7.40 of the protocol, which older headers lack. Older kernels ignore them. */
#define PASSTHROUGH_IN_FLAGS2 (1U << 5)
#define OPEN_FOR_PASSTHROUGH (1U << 7)
/* With 2 the temporary directory could be on an overlay, but the mount could no longer be a layer of one. */
#define STACK_DEPTH 1

/* The thread that ran the handler writes its answer next. */
static _Thread_local struct {
    gboolean is_init;
    guint32 init_flags;
    gint32 backing_id;
} next;

/* The field that newer headers have after one that all have. */
static void set_following(guint32 *field, guint32 value)
{
    memcpy((char *)field + sizeof *field, &value, sizeof value);
}

static ssize_t write_answer(int fd, struct iovec *parts, int count, void *user G_GNUC_UNUSED)
{
    if (next.is_init && count == 2) {
        struct fuse_init_out *init = parts[1].iov_base;
        init->flags |= next.init_flags;
        init->flags2 |= PASSTHROUGH_IN_FLAGS2;
        set_following(&init->flags2, STACK_DEPTH);
    } else if (next.backing_id > 0 && count == 2) {
        struct fuse_open_out *opened = parts[1].iov_base;
        opened->open_flags = (opened->open_flags & ~(guint32)FOPEN_KEEP_CACHE) | OPEN_FOR_PASSTHROUGH;
        set_following(&opened->open_flags, next.backing_id);
    }
    memset(&next, 0, sizeof next);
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

gboolean fs_answers_prepare(struct fuse_session *session)
{
    static const struct fuse_custom_io io = {
        .writev = write_answer, .read = read_request, .splice_send = splice_answer};
    return fuse_session_custom_io(session, &io, fuse_session_fd(session)) == 0;
}

void fs_answers_amend_init(const struct fuse_conn_info *connection)
{
    next.is_init = TRUE;
    next.init_flags = connection->capable & FUSE_CAP_PARALLEL_DIROPS ? FUSE_PARALLEL_DIROPS : 0;
}

void fs_answers_amend_open(gint32 backing_id)
{
    next.backing_id = backing_id;
}
