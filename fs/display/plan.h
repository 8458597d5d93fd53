/* The result of `repair`, `rollback`, `tag` or `untag` as text: steps, losses, and what to run next. */
#pragma once

#include "fs/display/screen.h"
#include "fs/jobs/arguments.h"

FsStyle fs_summarize_plan(const MetaJson *result, GString *line);
/* For the commands that apply their plan at once. */
FsStyle fs_summarize_change(const MetaJson *result, GString *line);
void fs_detail_plan(FsScreen *screen, const FsArguments *arguments, const MetaJson *result);
