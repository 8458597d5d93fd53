/* paimonctl's ls and cat: the mount's tree without a mount. Paths may have "..", and follow links. */
#pragma once

#include "fs/jobs/command.h"
#include "fs/programs/invocation.h"

extern const FsCommand fs_command_ls;
extern const FsCommand fs_command_cat;

gboolean fs_browse(const FsInvocation *invocation, const FsCommand *command, GError **error);
