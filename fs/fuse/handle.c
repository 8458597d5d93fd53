#include "fs/fuse/handle.h"

typedef struct {
    GList link; /* its data is the handle */
    GDestroyNotify destroy;
} Open;

G_LOCK_DEFINE_STATIC(all_open);
static GQueue all_open;

static Open *open_of(const struct fuse_file_info *file)
{
    return GSIZE_TO_POINTER(file->fh);
}

static void open_free(Open *open)
{
    G_LOCK(all_open);
    g_queue_unlink(&all_open, &open->link);
    G_UNLOCK(all_open);
    open->destroy(open->link.data);
    g_free(open);
}

gboolean fs_handle_reply(fuse_req_t request, struct fuse_file_info *file, gpointer handle,
                         GDestroyNotify destroy)
{
    Open *open = g_new(Open, 1);
    *open = (Open){{.data = handle}, destroy};
    G_LOCK(all_open);
    g_queue_push_head_link(&all_open, &open->link);
    G_UNLOCK(all_open);
    file->fh = GPOINTER_TO_SIZE(open);
    if (fuse_reply_open(request, file) == 0)
        return TRUE;
    open_free(open);
    return FALSE;
}

void fs_handle_release(fuse_req_t request, const struct fuse_file_info *file)
{
    open_free(open_of(file));
    fuse_reply_err(request, 0);
}

void fs_handles_release_all(void)
{
    while (all_open.head != NULL)
        open_free((Open *)all_open.head);
}

gpointer fs_handle_of(const struct fuse_file_info *file)
{
    /* The kernel orders this after the open; the lock makes that visible to the thread sanitizer too. */
    G_LOCK(all_open);
    gpointer handle = open_of(file)->link.data;
    G_UNLOCK(all_open);
    return handle;
}
