/* What paimonctl prints when a command has ended: its record, or text for a person. */
#pragma once

#include "fs/jobs/arguments.h"
#include "fs/jobs/record.h"
#include "fs/programs/invocation.h"

/* Errors also go to standard error. FALSE if printing failed. For `commit_terms`, see FsScreen. */
gboolean fs_outcome_print(const FsInvocation *invocation, const FsArguments *arguments,
                          const FsJobRecord *record, const char *commit_terms);
