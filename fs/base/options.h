/* The -o options of both programs. */
#pragma once

#include "meta/base/error.h"

#define FS_EXIT_FAILED 1
#define FS_EXIT_USAGE 2
#define FS_EXIT_PROBLEMS 3

typedef struct {
    gboolean read_only;
    gboolean direct_commit;
    gboolean partial_backup;
    char *database; /* these two from table=, or NULL */
    char *table;
    char *state;    /* normalized, or NULL */
    gint64 refresh; /* µs */
    gint64 cache_size;
    gint64 spill_size;
    GPtrArray *external; /* normalized prefixes, ending with NULL */
    GPtrArray *ours;     /* the options above, one each, to hand to a child with -o */
    GPtrArray *others;   /* for FUSE */
} FsOptions;

/* `lists` are the arguments of each -o, or NULL. A comma in a value is written "\,". */
FsOptions *fs_options_parse(const char *const *lists, GError **error);
void fs_options_free(FsOptions *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FsOptions, fs_options_free)

/* Puts a backslash before each comma and backslash, as both our -o and FUSE's need. */
char *fs_options_escape(const char *option);

/* The option that names this table, for -o. */
char *fs_options_name_table(const char *database, const char *table);

/* For --help. */
extern const char fs_options_help[];
