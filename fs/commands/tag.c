#include "fs/commands/plans.h"

static gboolean run(const FsCall *call, GError **error)
{
    gint64 id = META_ABSENT;
    return fs_arguments_snapshot(call->arguments, &id, error) &&
           fs_call_apply(call, meta_plan_tag(call->branch, fs_arguments_operand(call->arguments), id, error),
                         error);
}

static const FsCommandOption options[] = {
    {"snapshot", "ID", "tag this snapshot, not the latest"},
    {0},
};

const FsCommand fs_command_tag = {.name = "tag",
                                  .help = "keep a snapshot from expiry under a name",
                                  .options = options,
                                  .operand = "NAME",
                                  .flags = FS_COMMAND_WRITES | FS_COMMAND_ON_BRANCH,
                                  .validate = fs_arguments_check_snapshot,
                                  .run = run};
