#include "fs/jobs/usage.h"
#include "fs/programs/browse.h"
#include "fs/programs/execute.h"
#include "fs/programs/help.h"
#include "fs/programs/program.h"
#include "fs/programs/render.h"
#include "fs/programs/summarize.h"

#include <stdlib.h>
#include <unistd.h>

typedef enum { BY_OUTPUT, AS_JSON, AS_TEXT } Format;

/* Takes -o with its value, --json and --text from anywhere; the other options are the command's. */
static gboolean split_arguments(char **arguments, GStrvBuilder *lists, GStrvBuilder *words, Format *format,
                                GError **error)
{
    for (char **at = arguments + 1; *at != NULL; at++) {
        if (g_str_equal(*at, "--json") || g_str_equal(*at, "--text"))
            *format = g_str_equal(*at, "--json") ? AS_JSON : AS_TEXT;
        else if (!g_str_equal(*at, "-o"))
            g_strv_builder_add(words, *at);
        else if (at[1] != NULL)
            g_strv_builder_add(lists, *++at);
        else
            return fs_usage_error(error, "-o needs a value");
    }
    return TRUE;
}

static const FsCommand *find_command(const char *name)
{
    return name != NULL ? fs_command_find(fs_help_commands(), name, NULL) : NULL;
}

static gboolean refuse_leading_option(const char *word, GError **error)
{
    g_auto(MetaNearest) nearest = {.typed = word + strspn(word, "-")};
    for (const char *const *name = (const char *[]){"help", "version", "json", "text", NULL}; *name != NULL;
         name++)
        meta_nearest_offer(&nearest, *name);
    return fs_usage_error(error, "unknown option %s%s", word, meta_nearest_hint(&nearest, "--", ""));
}

static gboolean check_usage(const FsOptions *options, char **words, Format format, GError **error)
{
    if (options->others->len > 0) {
        g_autofree char *hint = fs_program_suggest_option(options->others->pdata[0]);
        return fs_usage_error(error, "-o %s: unknown option%s", (const char *)options->others->pdata[0],
                              hint);
    }
    if (words[0] != NULL && words[0][0] == '-')
        return refuse_leading_option(words[0], error);
    const FsCommand *command = words[0] != NULL ? find_command(words[1]) : NULL;
    if (command == NULL && find_command(words[0]) != NULL && !g_file_test(words[0], G_FILE_TEST_EXISTS))
        return fs_usage_error(error, "the TABLE comes first: paimonctl TABLE %s", words[0]);
    if (command != NULL && format != BY_OUTPUT && (command->flags & FS_COMMAND_ONE_FORMAT))
        return fs_usage_error(error, "%s takes neither --json nor --text", command->name);
    return (words[0] != NULL && words[1] != NULL) ||
           fs_usage_error(error, "expected a TABLE, then a command such as status");
}

static gboolean is_flag(const char *word, const char *short_form, const char *long_form)
{
    return g_strcmp0(word, short_form) == 0 || g_strcmp0(word, long_form) == 0;
}

/* For the command that follows the TABLE, or that stands in its place. */
static gboolean help_if_asked(char **words)
{
    for (char **word = words; *word != NULL; word++) {
        if (!is_flag(*word, "-h", "--help"))
            continue;
        const FsCommand *command = find_command(words[1]);
        fs_help_print(command != NULL ? command : find_command(words[0]));
        return TRUE;
    }
    return FALSE;
}

static int dispatch(const FsInvocation *invocation)
{
    const FsCommand *command = find_command(invocation->words[0]);
    g_autoptr(GError) error = NULL;
    if (fs_render_is_asked(invocation->words))
        return fs_render_main(invocation->options, invocation->location, invocation->words);
    if (command == NULL || !(command->flags & FS_COMMAND_NO_JOB))
        return fs_command_main(invocation);
    gboolean browses = command == &fs_command_ls || command == &fs_command_cat;
    return (browses ? fs_browse : fs_summarize)(invocation, command, &error) ? EXIT_SUCCESS
                                                                             : fs_program_fail(error);
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    fs_program_init("paimonctl");
    g_auto(GStrv) arguments = fs_program_arguments(argv);
    g_autoptr(GStrvBuilder) list_builder = g_strv_builder_new();
    g_autoptr(GStrvBuilder) word_builder = g_strv_builder_new();
    g_autoptr(GError) error = NULL;
    Format format = BY_OUTPUT;
    if (!split_arguments(arguments, list_builder, word_builder, &format, &error))
        return fs_program_fail(error);
    g_auto(GStrv) lists = g_strv_builder_end(list_builder);
    g_auto(GStrv) words = g_strv_builder_end(word_builder);

    if (is_flag(words[0], "-V", "--version")) {
        fs_program_print_version();
        return EXIT_SUCCESS;
    }
    if (help_if_asked(words))
        return EXIT_SUCCESS;
    g_autoptr(FsOptions) options = fs_options_parse((const char *const *)lists, &error);
    if (options == NULL || !check_usage(options, words, format, &error))
        return fs_program_fail(error);
    return dispatch(&(FsInvocation){options, (const char *const *)lists, words[0], words + 1,
                                    format == AS_TEXT || (format == BY_OUTPUT && isatty(STDOUT_FILENO))});
}
