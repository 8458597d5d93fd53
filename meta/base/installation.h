/* The files that are installed with the programs, and that only they run or load. */
#pragma once

#include <glib.h>

/* Where the running program lies. */
char *meta_program_directory(void);

/* A private file's path, given that it is in the directory `built_in` of a build. */
char *meta_private_file_path(const char *built_in, const char *name);
