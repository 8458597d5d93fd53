#include "meta/storage/s3/process.h"

#include "meta/base/limits.h"
#include "meta/base/process.h"

#define PATIENCE_SECONDS 60
#define MAX_OUTPUT META_MIB

static gboolean collect(MetaSlice printed, gpointer user, GError **error)
{
    GString *output = g_string_append_len(user, (const char *)printed.data, (gssize)printed.size);
    return output->len <= MAX_OUTPUT || meta_fail(error, EIO, "it printed more than 1 MiB");
}

GString *meta_s3_run_process(const char *command, GError **error)
{
    g_auto(GStrv) argv = NULL;
    if (!g_shell_parse_argv(command, NULL, &argv, NULL)) {
        meta_fail(error, EINVAL, "credential_process is not a well-quoted command");
        return NULL;
    }
    g_autoptr(GError) failure = NULL;
    g_autoptr(GString) output = g_string_new(NULL);
    int status = 0;
    if (meta_process_run(&(MetaLaunch){argv, .is_quiet = TRUE},
                         &(MetaListener){collect, output, .limit_seconds = PATIENCE_SECONDS}, &status,
                         &failure) &&
        g_spawn_check_wait_status(status, &failure))
        return g_steal_pointer(&output);
    if (meta_keep_going(error))
        meta_fail(error, EACCES, "credential_process %s failed: %s", argv[0], failure->message);
    return NULL;
}
