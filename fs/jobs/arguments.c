/*
 * Options are matched here and not by GOptionContext, which reads --force=no as --force and takes
 * --dry-run for the value of the option before it. Either would make a command do more than it was told.
 */
#include "fs/jobs/arguments.h"

#include "fs/jobs/usage.h"

#define MAX_JOB_ID_LENGTH 64
#define VALUE_SEPARATOR "\n"
#define ID_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-"

static gboolean check_text(MetaSlice line, GError **error)
{
    if (line.size > FS_MAX_COMMAND_LENGTH)
        return meta_fail(error, EINVAL, "the command is longer than %zu bytes", FS_MAX_COMMAND_LENGTH);
    return g_utf8_validate_len((const char *)line.data, line.size, NULL) ||
           meta_fail(error, EINVAL, "the command is not UTF-8 text");
}

GStrv fs_line_split(MetaSlice line, GError **error)
{
    if (!check_text(line, error))
        return NULL;
    g_autofree char *copy = meta_slice_dup(line);
    const char *text = g_strstrip(copy + meta_byte_order_mark_size(line));
    /* Lines that end in a bare CR would otherwise all hide behind a first comment. */
    if (strchr(text, '\r') != NULL) {
        meta_fail(error, EINVAL, "a carriage return is inside the line; end lines with LF or CRLF");
        return NULL;
    }
    if (*text == '\0' || *text == '#')
        return g_new0(char *, 1);
    if (g_str_has_suffix(text, "\\")) {
        meta_fail(error, EINVAL, "the line ends in a backslash, but a command cannot go on in the next line");
        return NULL;
    }
    /* GLib takes a "#" at the very end for an open quote. */
    g_autofree char *ended = g_strconcat(text, "\n", NULL);
    GStrv words = NULL;
    if (!g_shell_parse_argv(ended, NULL, &words, NULL))
        meta_fail(error, EINVAL, "a quote is not closed");
    return words;
}

char *fs_line_join(char **words)
{
    GString *line = g_string_new(NULL);
    for (char **word = words; *word != NULL; word++) {
        gboolean plain = **word != '\0' && (*word)[strspn(*word, ID_CHARACTERS ",=:/")] == '\0';
        g_autofree char *quoted = plain ? g_strdup(*word) : g_shell_quote(*word);
        g_string_append_printf(line, "%s%s", word == words ? "" : " ", quoted);
    }
    return g_string_free(line, FALSE);
}

/* If `word` is an option that the command lacks, which one may have been meant. */
static char *suggest_option(const FsCommand *command, const char *word)
{
    const char *start = word + strspn(word, "-");
    g_autofree char *name = g_strndup(start, strcspn(start, "="));
    g_auto(MetaNearest) nearest = {.typed = name};
    if (fs_command_find_option(command, name) == NULL)
        fs_command_offer_options(command, &nearest);
    else if (start != word + 2)
        nearest.name = g_strdup(name);
    return g_strdup(meta_nearest_hint(&nearest, "--", ""));
}

/* Takes one option with its value, or the operand, and moves `*next` past it. */
static gboolean take_word(FsArguments *arguments, char ***next, GError **error)
{
    const FsCommand *command = arguments->command;
    const char *word = *(*next)++;
    if (*word != '-') {
        if (command == NULL || command->operand == NULL || arguments->operand != NULL)
            return meta_fail(error, EINVAL, "unexpected argument \"%s\"", word);
        arguments->operand = g_strdup(word);
        return TRUE;
    }

    g_auto(GStrv) parts = g_strsplit(word, "=", 2);
    const char *value = parts[1];
    const FsCommandOption *option =
        g_str_has_prefix(word, "--") ? fs_command_find_option(command, parts[0] + 2) : NULL;
    if (option == NULL)
        return meta_fail(error, EINVAL, "unknown option %s", parts[0]);
    if (option->value == NULL && value != NULL)
        return meta_fail(error, EINVAL, "%s takes no value", parts[0]);
    if (option->value != NULL && value == NULL && **next != NULL && ***next != '-')
        value = *(*next)++;
    if (option->value != NULL && (value == NULL || *value == '\0'))
        return meta_fail(error, EINVAL, "%s needs a value", parts[0]);
    gboolean repeats = option->value != NULL && g_str_has_suffix(option->value, FS_REPEATABLE);
    const char *earlier = fs_arguments_value(arguments, option->name);
    if (earlier != NULL && !repeats)
        return meta_fail(error, EINVAL, "%s is given twice", parts[0]);
    if (repeats && strstr(value, VALUE_SEPARATOR) != NULL)
        return meta_fail(error, EINVAL, "%s takes no value with a line break", parts[0]);
    g_hash_table_insert(arguments->values, (gpointer)option->name,
                        earlier != NULL ? g_strjoin(VALUE_SEPARATOR, earlier, value, NULL)
                                        : g_strdup(value != NULL ? value : ""));
    return TRUE;
}

static gboolean is_job_id(const char *id)
{
    return g_ascii_isalnum(*id) && id[strspn(id, ID_CHARACTERS)] == '\0' && strlen(id) <= MAX_JOB_ID_LENGTH &&
           !g_str_equal(id, FS_LAST_JOB);
}

gboolean fs_arguments_parse(FsArguments *arguments, char **words, GError **error)
{
    return fs_arguments_parse_among(arguments, fs_commands, words, error);
}

gboolean fs_arguments_parse_among(FsArguments *arguments, const FsCommand *const *commands, char **words,
                                  GError **error)
{
    g_autoptr(GError) first = NULL;
    const FsCommand *command = fs_command_find(commands, words[0], &first);
    const char *wrong_word = "";
    *arguments = (FsArguments){.command = command,
                               .values = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free)};
    for (char **next = words + 1; *next != NULL;) {
        wrong_word = first == NULL ? *next : wrong_word;
        take_word(arguments, &next, first == NULL ? &first : NULL);
    }
    const char *id = fs_arguments_value(arguments, "id");
    arguments->id = id != NULL && is_job_id(id) ? id : NULL;

    if (command == NULL)
        return meta_pass_on(&first, error);
    if (first != NULL || (command->operand != NULL && arguments->operand == NULL)) {
        g_autofree char *usage = fs_command_usage(command);
        g_autofree char *hint = suggest_option(command, first != NULL ? wrong_word : "");
        return meta_fail(error, EINVAL, "%s; usage: %s%s",
                         first != NULL ? first->message : "an argument is missing", usage, hint);
    }
    if (id != arguments->id)
        return meta_fail(
            error, EINVAL,
            "--id takes up to %d letters, digits, \".\", \"_\" and \"-\", starting with a letter or "
            "digit, and not \"" FS_LAST_JOB "\"",
            MAX_JOB_ID_LENGTH);
    return command->validate == NULL || command->validate(arguments, error);
}

void fs_arguments_clear(FsArguments *arguments)
{
    g_clear_pointer(&arguments->values, g_hash_table_unref);
    g_clear_pointer(&arguments->operand, g_free);
}

gboolean fs_arguments_flag(const FsArguments *arguments, const char *name)
{
    return g_hash_table_contains(arguments->values, name);
}

const char *fs_arguments_value(const FsArguments *arguments, const char *name)
{
    return g_hash_table_lookup(arguments->values, name);
}

GStrv fs_arguments_values(const FsArguments *arguments, const char *name)
{
    const char *joined = fs_arguments_value(arguments, name);
    return g_strsplit(joined != NULL ? joined : "", VALUE_SEPARATOR, -1);
}

const char *fs_arguments_operand(const FsArguments *arguments)
{
    return arguments->operand;
}

gboolean fs_arguments_snapshot(const FsArguments *arguments, gint64 *id, GError **error)
{
    const char *text = fs_arguments_value(arguments, "snapshot");
    *id = META_ABSENT;
    return text == NULL || g_ascii_string_to_signed(text, 10, 0, G_MAXINT64, id, NULL) ||
           meta_fail(error, EINVAL, "--snapshot takes the id of a snapshot, not \"%s\"", text);
}

gboolean fs_arguments_check_snapshot(const FsArguments *arguments, GError **error)
{
    return fs_arguments_snapshot(arguments, &(gint64){0}, error);
}

gboolean fs_arguments_check_allowed(const FsArguments *arguments, const FsOptions *options, GError **error)
{
    const FsCommand *command = arguments->command;
    gboolean stores = (command->flags & FS_COMMAND_STORES) != 0;
    gboolean writes = stores ? options->state == NULL : (command->flags & FS_COMMAND_WRITES) != 0;
    if (!options->read_only || !writes || fs_arguments_flag(arguments, "dry-run"))
        return TRUE;
    return meta_fail(error, EROFS, "%s writes to the table, which -o ro forbids%s%s", command->name,
                     fs_command_find_option(command, "dry-run") != NULL ? "; --dry-run is allowed" : "",
                     stores ? ", and -o state=DIR keeps the results of analyze elsewhere" : "");
}
