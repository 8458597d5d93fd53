/* paimonctl as the daemon's child, rendering one file for it. tree/renderers.h is the daemon's side. */
#pragma once

#include "fs/base/options.h"

gboolean fs_render_is_asked(char **words);

/* Returns the exit status. */
int fs_render_main(const FsOptions *options, const char *location, char **words);
