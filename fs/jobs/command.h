/*
 * What `control` and paimonctl can run. A command is one file in fs/commands/ that defines an FsCommand,
 * a declaration at the end of this header, and a row of the table in command.c.
 */
#pragma once

#include "meta/base/out.h"
#include "meta/base/progress.h"
#include "meta/table/branch.h"

/* The options that one use of a command was given. */
typedef struct FsArguments FsArguments;

/* `name` is without the dashes. A value is NULL if the option was not given. */
gboolean fs_arguments_flag(const FsArguments *arguments, const char *name);
const char *fs_arguments_value(const FsArguments *arguments, const char *name);
/* All the values of an option whose `value` ends in FS_REPEATABLE, in order. */
GStrv fs_arguments_values(const FsArguments *arguments, const char *name);
#define FS_REPEATABLE "..."
const char *fs_arguments_operand(const FsArguments *arguments);
/* The value of --snapshot, or META_ABSENT. */
gboolean fs_arguments_snapshot(const FsArguments *arguments, gint64 *id, GError **error);
gboolean fs_arguments_check_snapshot(const FsArguments *arguments, GError **error);

typedef struct {
    const char *name;  /* "older-than" */
    const char *value; /* how the usage line shows its value, "1d"; NULL for a flag */
    const char *help;
} FsCommandOption;

typedef enum {
    FS_COMMAND_WRITES = 1 << 0,     /* refused under `ro`, unless it has a flag "dry-run" and is given it */
    FS_COMMAND_ON_BRANCH = 1 << 1,  /* takes --branch */
    FS_COMMAND_STORES = 1 << 2,     /* as FS_COMMAND_WRITES, but -o state= lets it leave the table alone */
    FS_COMMAND_ON_TABLES = 1 << 3,  /* takes --tables: paimonctl can run it over a whole catalog */
    FS_COMMAND_NO_JOB = 1 << 4,     /* one of paimonctl's own, with no `run` and no record */
    FS_COMMAND_ONE_FORMAT = 1 << 5, /* takes neither --json nor --text */
} FsCommandFlags;

typedef struct {
    const FsArguments *arguments;
    MetaTable *table;   /* opened with refresh 0 */
    MetaBranch *branch; /* it exists; the default one without --branch */
    MetaProgress *progress;
    GString *result; /* an object that is open: append its members with meta_out_*() */
} FsCall;

/* The code of a `run` that did its work and found problems. paimonctl then exits with 3. */
#define FS_FOUND_PROBLEMS EUCLEAN

typedef struct {
    const char *name;
    const char *help;               /* a few words, in lower case */
    const FsCommandOption *options; /* NULL, or ends with an empty row; the usage line is made from them */
    const char *operand;            /* how the usage line shows the one argument that it needs, or NULL */
    FsCommandFlags flags;

    /* Optional. Refuses wrong values with EINVAL before a job is queued. It cannot see the table. */
    gboolean (*validate)(const FsArguments *arguments, GError **error);
    /*
     * Runs in paimonctl, never in the daemon, and must not print to standard output. Ctrl-C and `cancel`
     * cancel the thread's current GCancellable: see meta_keep_going(). The error's code is the errno that
     * the writer to `control` gets. `result` is kept on success and with FS_FOUND_PROBLEMS, else dropped.
     */
    gboolean (*run)(const FsCall *call, GError **error);
} FsCommand;

/* Every command, in the order of the usage text, ending with NULL. */
extern const FsCommand *const fs_commands[];

extern const FsCommand fs_command_analyze;
extern const FsCommand fs_command_drop_statistics;
extern const FsCommand fs_command_cancel;
extern const FsCommand fs_command_check;
extern const FsCommand fs_command_cleanup;
extern const FsCommand fs_command_repair;
extern const FsCommand fs_command_rollback;
extern const FsCommand fs_command_tag;
extern const FsCommand fs_command_untag;
extern const FsCommand fs_command_unlock;
