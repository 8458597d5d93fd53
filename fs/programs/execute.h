/* Running a command in this process, for a user or for the daemon that started it. */
#pragma once

#include "fs/base/options.h"

#define FS_EXIT_PROBLEMS 3

/* paimonctl TABLE COMMAND [ARG...], where `argv` starts at COMMAND. Returns the exit status. */
int fs_command_main(const FsOptions *options, const char *location, char **argv);
