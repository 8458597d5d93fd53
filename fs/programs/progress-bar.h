/* A line on standard error, which must be a terminal, that shows how far a command has come. */
#pragma once

#include "meta/base/progress.h"

/* Draws over the line that was drawn before. `elapsed` is in µs. */
void fs_progress_bar_draw(const char *label, const MetaProgress *progress, gint64 elapsed);
void fs_progress_bar_erase(void);
