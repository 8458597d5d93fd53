#include "fs/jobs/usage.h"

#define HELP_COLUMN 24

static const FsCommandOption id_option = {"id", "NAME", "name the job; otherwise it gets a number"};
static const FsCommandOption background_option = {"background", NULL, "return once the job is queued"};
static const FsCommandOption branch_option = {"branch", "NAME",
                                              "work on this branch, not on the default one"};

/* The options that belong in the command's usage line. */
static GPtrArray *own_options(const FsCommand *command)
{
    GPtrArray *options = g_ptr_array_new();
    if (command == NULL)
        return options;
    for (const FsCommandOption *option = command->options; option != NULL && option->name != NULL; option++)
        g_ptr_array_add(options, (gpointer)option);
    if (command->flags & FS_COMMAND_ON_BRANCH)
        g_ptr_array_add(options, (gpointer)&branch_option);
    return options;
}

const FsCommandOption *fs_command_find_option(const FsCommand *command, const char *name)
{
    g_autoptr(GPtrArray) options = own_options(command);
    g_ptr_array_add(options, (gpointer)&id_option);
    g_ptr_array_add(options, (gpointer)&background_option);
    for (guint i = 0; i < options->len; i++) {
        const FsCommandOption *option = options->pdata[i];
        if (g_str_equal(option->name, name))
            return option;
    }
    return NULL;
}

/* `name`, followed by `value` if there is one. */
static char *spell(const char *lead, const char *name, const char *value)
{
    return g_strconcat(lead, name, value != NULL ? " " : NULL, value, NULL);
}

char *fs_command_usage(const FsCommand *command)
{
    g_autofree char *start = spell("", command->name, command->operand);
    GString *usage = g_string_new(start);
    g_autoptr(GPtrArray) options = own_options(command);
    for (guint i = 0; i < options->len; i++) {
        const FsCommandOption *option = options->pdata[i];
        g_autofree char *spelled = spell("--", option->name, option->value);
        g_string_append_printf(usage, " [%s]", spelled);
    }
    return g_string_free(usage, FALSE);
}

static void append_option(GString *out, const char *margin, const FsCommandOption *option)
{
    g_autofree char *spelled = spell("  --", option->name, option->value);
    g_string_append_printf(out, "%s%-*s %s\n", margin, HELP_COLUMN, spelled, option->help);
}

void fs_commands_help(GString *out, FsHelpFor reader)
{
    const char *margin = reader == FS_HELP_CONTROL ? "# " : "  ";
    for (const FsCommand *const *each = fs_commands; *each != NULL; each++) {
        const FsCommand *command = *each;
        if (command->run == NULL && reader != FS_HELP_CONTROL)
            continue;
        g_autofree char *spelled = spell("", command->name, command->operand);
        g_string_append_printf(out, "%s%-*s %s\n", margin, HELP_COLUMN, spelled, command->help);
        g_autoptr(GPtrArray) options = own_options(command);
        for (guint i = 0; i < options->len; i++)
            append_option(out, margin, options->pdata[i]);
    }
    g_string_append_printf(out, "%sany command\n", margin);
    append_option(out, margin, &id_option);
    if (reader == FS_HELP_CONTROL)
        append_option(out, margin, &background_option);
}
