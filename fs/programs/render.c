#include "fs/programs/render.h"

#include "fs/jobs/child.h"
#include "fs/programs/program.h"
#include "fs/tree/content.h"
#include "fs/tree/renderers.h"

#include <stdlib.h>

gboolean fs_render_is_asked(char **words)
{
    return g_getenv(FS_CHILD_VARIABLE) != NULL && g_str_equal(words[0], FS_RENDER_WORD) && words[1] != NULL &&
           words[1][0] == '/';
}

/* The node holds its snapshot, so what is bound here stays the same whatever the table does next. */
static gboolean render(const FsOptions *options, const char *location, const char *path, const char *version,
                       GError **error)
{
    g_autoptr(FsMount) mount = fs_mount_new(options, location, error);
    if (mount == NULL)
        return FALSE;
    g_autoptr(GError) failure = NULL;
    g_autoptr(FsNode) node = fs_node_resolve(mount, path, &failure);
    if (node == NULL)
        return meta_forgive_missing(failure, error) && fs_fail_as_changed(error);
    if (!fs_node_check_needs(node, error))
        return FALSE;
    g_autofree char *found = meta_hash_key("", node->version);
    if (node->spec->kind != FS_FILE || (version != NULL && !g_str_equal(found, version)))
        return fs_fail_as_changed(error);
    return fs_content_stream(node, META_PROCESS_EXTRA_FD, options->spill_size, error);
}

/* There is nothing to clean up, so SIGTERM may end it at once. The daemon's threads have it blocked. */
static void accept_cancelling(void)
{
    sigset_t none;
    sigemptyset(&none);
    (void)signal(SIGTERM, SIG_DFL);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
}

int fs_render_main(const FsOptions *options, const char *location, char **words)
{
    accept_cancelling();
    fs_program_end_with_reader();
    g_autoptr(GError) error = NULL;
    gboolean ok = render(options, location, words[1] + 1, words[2], &error);
    return fs_child_report_end(&(FsJobRecord){.error = error}) && ok ? EXIT_SUCCESS : FS_EXIT_FAILED;
}
