/* Which commands there are, which options each takes, and the help text that is made from them. */
#pragma once

#include "fs/jobs/command.h"
#include "meta/base/nearest.h"

/* Among `commands`, which end with NULL. EINVAL, with the nearest name, if there is none. */
const FsCommand *fs_command_find(const FsCommand *const *commands, const char *name, GError **error);

/* NULL if the command has no such option. A NULL `command` has only those that all share. */
const FsCommandOption *fs_command_find_option(const FsCommand *command, const char *name);
/* Offers the names of its options, without their dashes. */
void fs_command_offer_options(const FsCommand *command, MetaNearest *nearest);

/* "cleanup [--older-than 1d] [--force]", without the options that all commands share. */
char *fs_command_usage(const FsCommand *command);

typedef enum { FS_HELP_CONTROL, FS_HELP_PAIMONCTL } FsHelpFor;

/* Appends each command with its options: as comments for `control`, or those that paimonctl has. */
void fs_commands_help(GString *out, const FsCommand *const *commands, FsHelpFor reader);
/* A line for each option that paimonctl takes with this command. */
void fs_command_options_help(GString *out, const FsCommand *command);
