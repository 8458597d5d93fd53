#include "fs/jobs/child.h"

#include "meta/base/installation.h"

#include <stdio.h>
#include <sys/wait.h>

static gboolean report(const char *word, const char *json)
{
    return printf("%s %s\n", word, json) > 0 && fflush(stdout) == 0;
}

gboolean fs_child_report_progress(const MetaProgress *progress)
{
    g_autoptr(GString) json = g_string_new(NULL);
    fs_out_progress(json, NULL, progress);
    return report("progress", json->str);
}

gboolean fs_child_report_end(const FsJobRecord *record)
{
    g_autoptr(GString) end = g_string_new("{");
    if (record->error != NULL) {
        meta_out_int(end, "errno", meta_error_errno(record->error));
        meta_out_string(end, "message", record->error->message);
        meta_out_string(end, "file", meta_error_file(record->error));
    }
    meta_out_close(end);
    return fs_child_report_progress(&record->progress) &&
           (record->result == NULL || report("result", record->result)) && report("end", end->str);
}

/* What the child has said so far. */
typedef struct {
    GString *unread; /* the start of a line */
    MetaProgress *progress;
    char *result;
    gboolean ended;
    GError *error;
} Report;

static void take_progress(Report *heard, const MetaJson *json)
{
    gint64 done = 0;
    gint64 total = 0;
    meta_json_as_int(meta_json_get(json, "done"), &done);
    meta_json_as_int(meta_json_get(json, "total"), &total);
    heard->progress->done = done;
    heard->progress->total = total;
    heard->progress->unit = g_intern_string(meta_json_text(json, "unit"));
}

static void take_end(Report *heard, const MetaJson *json)
{
    const char *message = meta_json_text(json, "message");
    const char *file = meta_json_text(json, "file");
    gint64 code = EIO;
    heard->ended = TRUE;
    if (message == NULL)
        return;
    meta_json_as_int(meta_json_get(json, "errno"), &code);
    meta_error_set(&heard->error, (int)code, "%s", "");
    if (file != NULL)
        meta_error_name_file(&heard->error, file);
    /* The child's message names the file already. */
    g_free(heard->error->message);
    heard->error->message = g_strdup(message);
}

static void take_line(Report *heard, char *line)
{
    char *text = line;
    const char *word = strsep(&text, " ");
    if (text == NULL || heard->ended)
        return;
    /* A result is passed on unparsed: it can be larger than any JSON that is read. */
    if (g_str_equal(word, "result")) {
        g_free(heard->result);
        heard->result = g_strdup(text);
        return;
    }
    g_autoptr(MetaJson) json = meta_json_parse(meta_slice_of_string(text), NULL);
    if (json != NULL && g_str_equal(word, "progress"))
        take_progress(heard, json);
    else if (json != NULL && g_str_equal(word, "end"))
        take_end(heard, json);
}

static gboolean take_lines(MetaSlice output, gpointer user, GError **error G_GNUC_UNUSED)
{
    Report *heard = user;
    GString *unread = heard->unread;
    gsize seen = unread->len;
    g_string_append_len(unread, (const char *)output.data, (gssize)output.size);
    for (char *end; (end = memchr(unread->str + seen, '\n', unread->len - seen)) != NULL; seen = 0) {
        *end = '\0';
        take_line(heard, unread->str);
        g_string_erase(unread, 0, end + 1 - unread->str);
    }
    return TRUE;
}

static gboolean fail_without_report(int status, gboolean cancelled, GError **error)
{
    int signal_number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (cancelled && signal_number == SIGKILL)
        return meta_fail(error, ECANCELED, "cancelled, and killed after %d seconds; it may have committed",
                         FS_GRACE_SECONDS);
    if (cancelled && signal_number == SIGTERM)
        return meta_fail(error, ECANCELED, "cancelled");
    if (signal_number != 0)
        return meta_fail(error, EIO, "the job's process died of signal %d (%s)", signal_number,
                         g_strsignal(signal_number));
    return meta_fail(error, EIO, "the job's process exited with status %d and no result",
                     WEXITSTATUS(status));
}

GStrv fs_child_argv(const FsSource *source, const char *option, char **words)
{
    const FsOptions *options = source->options;
    g_autofree char *directory = meta_program_directory();
    g_autofree char *program = g_build_filename(directory, "paimonctl", NULL);
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add(argv, program);
    for (guint i = 0; i < options->ours->len; i++)
        g_strv_builder_add_many(argv, "-o", options->ours->pdata[i], NULL);
    if (option != NULL)
        g_strv_builder_add_many(argv, "-o", option, NULL);
    g_strv_builder_add(argv, source->location);
    g_strv_builder_addv(argv, (const char **)words);
    return g_strv_builder_end(argv);
}

static gboolean run(const FsSource *source, char **argv, int output, MetaProgress *progress, char **result,
                    GError **error)
{
    g_auto(GStrv) environment = fs_source_child_environment(source);
    g_autoptr(GString) unread = g_string_new(NULL);
    Report heard = {unread, .progress = progress};
    int status = 0;
    if (!meta_process_run(&(MetaLaunch){argv, environment, .extra = output},
                          &(MetaListener){take_lines, &heard, .grace_seconds = FS_GRACE_SECONDS}, &status,
                          error)) {
        g_prefix_error(error, "jobs need paimonctl beside paimonfs: ");
        return FALSE;
    }
    if (!heard.ended) {
        g_free(heard.result);
        return fail_without_report(status, !meta_keep_going(NULL), error);
    }
    *result = heard.result;
    return heard.error == NULL || meta_pass_on(&heard.error, error);
}

gboolean fs_child_run(const FsSource *source, char **argv, GCancellable *cancellable, MetaProgress *progress,
                      char **result, GError **error)
{
    g_cancellable_push_current(cancellable);
    gboolean ok = run(source, argv, 0, progress, result, error);
    g_cancellable_pop_current(cancellable);
    return ok;
}

gboolean fs_child_run_into(const FsSource *source, char **argv, int output, GError **error)
{
    g_autofree char *result = NULL;
    return run(source, argv, output, &(MetaProgress){0}, &result, error);
}
