/* One error domain for the whole program. The code is an errno; an error can also name the file at fault. */
#pragma once

#include <errno.h>
#include <gio/gio.h>
#include <string.h>

#define META_ERROR (meta_error_quark())
GQuark meta_error_quark(void);

/* The code for bytes that are not what their format requires. The mount reports it as EIO. */
#define META_DAMAGED EBADMSG

void meta_error_set(GError **error, int code, const char *format, ...) G_GNUC_PRINTF(3, 4);
void meta_error_name_file(GError **error, const char *file);

/* These are macros so that static analysis sees the FALSE. */
#define meta_fail(error, code, ...) (meta_error_set(error, code, __VA_ARGS__), meta_false())
#define meta_damaged(error, ...) meta_fail(error, META_DAMAGED, __VA_ARGS__)
/* Prefixes the message with `file` and records it as the one at fault, unless a file is recorded already. */
#define meta_blame(error, file) (meta_error_name_file(error, file), meta_false())

static inline gboolean meta_false(void)
{
    return FALSE;
}

#define META_MAX_QUOTED_LENGTH 300

/* How much of a server's message an error quotes: its first line, cut short. For "%.*s". */
static inline int meta_quoted_length(const char *message)
{
    return (int)MIN(strcspn(message, "\n"), META_MAX_QUOTED_LENGTH);
}

/* Fails with `code`, blaming `file`, in the system's words for that code. */
gboolean meta_fail_errno(GError **error, int code, const char *file);

/* The file at fault, relative to the table if it is inside; NULL when none was recorded. */
const char *meta_error_file(const GError *error);

/* The errno to hand to a caller outside the program. */
int meta_error_errno(const GError *error);

static inline gboolean meta_error_is_missing(const GError *error)
{
    return g_error_matches(error, META_ERROR, ENOENT);
}

/* TRUE if `failure` is NULL or ENOENT; otherwise `error` gets a copy of it. */
gboolean meta_forgive_missing(const GError *failure, GError **error);

/* The same for a file that is missing or damaged, as against a storage that fails. */
gboolean meta_forgive_loss(const GError *failure, GError **error);

/* Turns ENOENT into EIO, where it must not pass for the absence of what was asked for. Returns FALSE. */
gboolean meta_deny_absence(GError **error);

/* Fails with a copy of `failure`. */
static inline gboolean meta_fail_as(const GError *failure, GError **error)
{
    g_propagate_error(error, g_error_copy(failure));
    return FALSE;
}

/* Hands `*failure` over to `error`. */
#define meta_pass_on(failure, error) (g_propagate_error(error, g_steal_pointer(failure)), meta_false())

/* FALSE, with ECANCELED, once this thread's current GCancellable is cancelled. Long loops call it. */
gboolean meta_keep_going(GError **error);

/* Sleeps, unless it is cancelled. */
gboolean meta_pause(GTimeSpan pause, GError **error);

/* Waits until `condition` is signalled, or for so short a time that a caller's loop notices cancelling. */
gboolean meta_wait(GCond *condition, GMutex *held, GError **error);

/* While one exists this thread cannot be cancelled: for work that takes back or completes what was begun. */
typedef GCancellable MetaShield;
MetaShield *meta_shield_raise(void);
void meta_shield_lower(MetaShield *shield);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaShield, meta_shield_lower)
