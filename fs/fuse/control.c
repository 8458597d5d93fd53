#include "fs/fuse/control.h"

#include "fs/fuse/handle.h"
#include "fs/fuse/interrupt.h"
#include "fs/jobs/input.h"

#include <fcntl.h>
#include <unistd.h>

/* In /proc/PID/stat: the index of the flags, counted from the name, and the flag for death by signal. */
#define FLAGS_FIELD 7
#define PF_SIGNALED 0x400

typedef struct {
    FsTable *table;
    MetaFile *usage;
    pid_t opener;

    GMutex lock; /* guards `input`; held while a job runs */
    FsInput input;
} Control;

static Control *control_of(const struct fuse_file_info *file)
{
    return fs_handle_of(file);
}

static void control_free(Control *control)
{
    meta_file_unref(control->usage);
    fs_input_clear(&control->input);
    g_mutex_clear(&control->lock);
    g_free(control);
}

void fs_control_open(fuse_req_t request, FsTable *table, MetaFile *usage, struct fuse_file_info *file)
{
    const struct fuse_ctx *caller = fuse_req_ctx(request);
    /* The mode alone would let root in, and a job runs as the mount's owner. */
    if ((file->flags & O_ACCMODE) != O_RDONLY && caller->uid != getuid()) {
        meta_file_unref(usage);
        fuse_reply_err(request, EACCES);
        return;
    }
    Control *control = g_new(Control, 1);
    *control = (Control){.table = table, .usage = usage, .opener = caller->pid};
    g_mutex_init(&control->lock);
    file->direct_io = TRUE;
    fs_handle_reply(request, file, control, (GDestroyNotify)control_free);
}

MetaFile *fs_control_usage(const struct fuse_file_info *file)
{
    return control_of(file)->usage;
}

/* Returns an errno, or 0. The job's record has the message. */
static int feed(fuse_req_t request, Control *control, MetaSlice bytes)
{
    g_autoptr(FsInterruptible) work = fs_interruptible_begin(request);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&control->lock);
    g_autoptr(GError) error = NULL;
    if (fs_input_write(&control->input, control->table->jobs, bytes, &error))
        return 0;
    /* A writer would retry on EINTR and EAGAIN, and the kernel takes ENOSYS for "never flush again". */
    int code = meta_error_errno(error);
    return code == EINTR || code == EAGAIN || code == ENOSYS ? EIO : code;
}

void fs_control_write(fuse_req_t request, MetaSlice bytes, const struct fuse_file_info *file)
{
    int code = feed(request, control_of(file), bytes);
    if (code != 0)
        fuse_reply_err(request, code);
    else
        fuse_reply_write(request, bytes.size);
}

static gboolean has_control_open(pid_t process)
{
    g_autofree char *directory = g_strdup_printf("/proc/%d/fd", process);
    g_autoptr(GDir) descriptors = g_dir_open(directory, 0, NULL);
    for (const char *name; descriptors != NULL && (name = g_dir_read_name(descriptors)) != NULL;) {
        /* Only the link's text is read: a stat would be a request to this very mount. */
        g_autofree char *link = g_build_filename(directory, name, NULL);
        g_autofree char *target = g_file_read_link(link, NULL);
        if (target != NULL &&
            (g_str_has_suffix(target, "/control") || g_str_has_suffix(target, "/control (deleted)")))
            return TRUE;
    }
    return FALSE;
}

static gboolean is_being_killed(pid_t process)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", process);
    g_autofree char *text = NULL;
    const char *name_end = g_file_get_contents(path, &text, NULL, NULL) ? strrchr(text, ')') : NULL;
    g_auto(GStrv) fields = g_strsplit(name_end != NULL ? name_end : "", " ", -1);
    return g_strv_length(fields) > FLAGS_FIELD &&
           (g_ascii_strtoull(fields[FLAGS_FIELD], NULL, 10) & PF_SIGNALED);
}

/*
 * Half a line can be another command: "cleanup" before its " --dry-run". The kernel flushes at every close of
 * a duplicate, as after each `printf ... >&3`, and does not say which is the last; /proc does.
 */
static gboolean has_line_to_end(Control *control, pid_t closer)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&control->lock);
    if (!fs_input_is_unfinished(&control->input) || has_control_open(control->opener) ||
        has_control_open(closer))
        return FALSE;
    if (is_being_killed(closer))
        fs_input_clear(&control->input);
    return fs_input_is_unfinished(&control->input);
}

void fs_control_flush(fuse_req_t request, const struct fuse_file_info *file)
{
    Control *control = control_of(file);
    gboolean ends = has_line_to_end(control, fuse_req_ctx(request)->pid);
    fuse_reply_err(request, ends ? feed(request, control, meta_slice_of_string("\n")) : 0);
}

/* Runs a last line that no flush was sure had ended. Nobody waits for a release, or sees it fail. */
void fs_control_end(fuse_req_t request, const struct fuse_file_info *file)
{
    feed(request, control_of(file), meta_slice_of_string("\n"));
}
