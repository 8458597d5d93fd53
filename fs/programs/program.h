/* What the two main()s share. */
#pragma once

#include "fs/tree/mount.h"

/* Names the program, sends GLib's log to standard error, and ignores SIGXFSZ. */
void fs_program_init(const char *name);

/* A copy of `argv` with "-oro", as people type it for mount, split into the "-o" "ro" that GLib needs. */
GStrv fs_program_arguments(char **argv);

/* Makes the program end soon after its standard output is closed, even if it writes nothing meanwhile. */
void fs_program_end_with_reader(void);

/* fs_mount_new(), which for a local path that does not exist suggests the nearest that does. */
FsMount *fs_program_open(const FsOptions *options, const char *location, GError **error);
/* Fails because `what` was asked of a whole warehouse or catalog. */
gboolean fs_program_need_table(const FsMount *mount, const char *what, GError **error);

/* For an -o option that is not ours: as meta_nearest_hint(). */
char *fs_program_suggest_option(const char *option);

/* To standard output; FALSE, with errno set, unless all of it was written. */
gboolean fs_program_print(const GString *text);

void fs_program_print_version(void);

/* Prints the error, and returns the exit status for it: wrong usage for a G_OPTION_ERROR. */
int fs_program_fail(const GError *error);

/* Sets a G_OPTION_ERROR. */
#define fs_usage_error(error, ...) \
    (g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, __VA_ARGS__), meta_false())
