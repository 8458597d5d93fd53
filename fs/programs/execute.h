/* Running a command in this process, for a user or for the daemon that started it. */
#pragma once

#include "fs/programs/invocation.h"

/* Returns the exit status. */
int fs_command_main(const FsInvocation *invocation);
