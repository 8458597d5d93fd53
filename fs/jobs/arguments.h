/* Understanding one use of a command. Whatever is wrong with it is EINVAL. */
#pragma once

#include "fs/base/options.h"
#include "fs/jobs/command.h"

/* In bytes. It stays below what Linux lets one argument of a child be. */
#define FS_MAX_COMMAND_LENGTH ((gsize)120 << 10)
/* jobs/last.json is a link, so no job may have this id. */
#define FS_LAST_JOB "last"

struct FsArguments {
    const FsCommand *command; /* NULL if there is no such command */
    GHashTable *values;       /* by option name; "" for a flag */
    char *operand;
    const char *id; /* the value of --id, if that is fit to be one */
};

/* The words of a line without its newline; none if it is blank or a comment. */
GStrv fs_line_split(MetaSlice line, GError **error);

/* Fills in what it can even when it fails, so that a wrong command's record still has its --id. */
gboolean fs_arguments_parse(FsArguments *arguments, char **words, GError **error);
/* The same with other commands than the jobs. */
gboolean fs_arguments_parse_among(FsArguments *arguments, const FsCommand *const *commands, char **words,
                                  GError **error);
void fs_arguments_clear(FsArguments *arguments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FsArguments, fs_arguments_clear)

/* EROFS if the command would write and `read_only` forbids it. */
gboolean fs_arguments_check_allowed(const FsArguments *arguments, const FsOptions *options, GError **error);

/* The words as a line that fs_line_split() turns back into them. */
char *fs_line_join(char **words);
