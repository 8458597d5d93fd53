#include "fs/programs/progress-bar.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_TO_END "\033[K"
#define BAR_WIDTH 24
#define DEFAULT_COLUMNS 80

void fs_progress_bar_draw(const char *label, const MetaProgress *progress, gint64 elapsed)
{
    gint64 done = progress->done;
    gint64 total = progress->total;
    const char *unit = progress->unit;
    gint64 seconds = elapsed / G_TIME_SPAN_SECOND;
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%s %" G_GINT64_FORMAT ":%02d", label, seconds / 60, (int)(seconds % 60));
    if (unit != NULL && total > 0) {
        double share = CLAMP((double)done / (double)total, 0, 1);
        g_autofree char *filled = g_strnfill((gsize)(share * BAR_WIDTH), '#');
        g_string_append_printf(line, " %3d%% [%-*s] %" G_GINT64_FORMAT "/%" G_GINT64_FORMAT " %s",
                               (int)(share * 100), BAR_WIDTH, filled, done, total, unit);
    } else if (unit != NULL) {
        g_string_append_printf(line, " %" G_GINT64_FORMAT " %s", done, unit);
    }

    /* A line that wrapped could not be drawn over. */
    struct winsize window = {0};
    int columns =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0 ? window.ws_col : DEFAULT_COLUMNS;
    g_printerr("\r%.*s" ERASE_TO_END, columns - 1, line->str);
}

void fs_progress_bar_erase(void)
{
    g_printerr("\r" ERASE_TO_END);
}
