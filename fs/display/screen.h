/* Text for a person at a terminal. All that goes in is made printable, so a table's text cannot drive it. */
#pragma once

#include "fs/display/figures.h"

/* How many items of a list are shown. */
#define FS_SHOWN_ITEMS 20

typedef enum { FS_PLAIN, FS_BOLD, FS_DIM, FS_GOOD, FS_WARN, FS_BAD, FS_ACCENT } FsStyle;

typedef struct {
    GString *text;
    int column; /* where the next character goes */
    int width;
    gboolean has_colour;
    gboolean has_unicode;

    const char *const *options; /* the arguments of each -o, and TABLE, as they were typed */
    const char *location;
    gboolean is_read_only;
    const char *commit_terms; /* why a commit needs -o direct_commit; NULL if given or not needed */
} FsScreen;

/* For standard output, whatever that is. The arguments are borrowed. */
FsScreen fs_screen_new(const char *const *options, const char *location);
void fs_screen_clear(FsScreen *screen);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FsScreen, fs_screen_clear)

void fs_screen_add(FsScreen *screen, FsStyle style, const char *format, ...) G_GNUC_PRINTF(3, 4);
void fs_screen_end_line(FsScreen *screen);
/* Leaves one empty line, except at the top. */
void fs_screen_gap(FsScreen *screen);
/* Adds spaces up to that column. */
void fs_screen_move_to(FsScreen *screen, int column);

/* The rest of a line, broken between words where it is too long, and continued where it started. */
void fs_screen_wrap(FsScreen *screen, FsStyle style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* A line that says how many of `count` items were left out, if any. */
void fs_screen_more(FsScreen *screen, gint64 count, gint64 shown);

/* The command to run next: paimonctl on the same TABLE, with `words`, and one more -o unless that is NULL. */
void fs_screen_next(FsScreen *screen, const char *purpose, const char *option, const char *const *words);
/* The same for one that commits, with the -o options that it needs. */
void fs_screen_next_commit(FsScreen *screen, const char *purpose, const char *const *words);
#define FS_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* How many columns `text` takes once it is printable. */
int fs_text_width(const char *text);
