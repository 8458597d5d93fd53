#include "meta/base/error.h"

#include "meta/base/mishap.h"

typedef struct {
    char *file;
} MetaErrorPrivate;

static void meta_error_private_init(MetaErrorPrivate *details)
{
    details->file = NULL;
}

static void meta_error_private_copy(const MetaErrorPrivate *from, MetaErrorPrivate *to)
{
    to->file = g_strdup(from->file);
}

static void meta_error_private_clear(MetaErrorPrivate *details)
{
    g_free(details->file);
}

G_DEFINE_EXTENDED_ERROR(MetaError, meta_error)

void meta_error_set(GError **error, int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    GError *failure = g_error_new_valist(META_ERROR, code, format, arguments);
    va_end(arguments);
    meta_mishap_consider(failure);
    g_propagate_error(error, failure);
}

void meta_error_name_file(GError **error, const char *file)
{
    if (error == NULL || *error == NULL || meta_error_file(*error) != NULL ||
        g_error_matches(*error, META_ERROR, ECANCELED))
        return;
    if ((*error)->domain == META_ERROR)
        meta_error_get_private(*error)->file = g_strdup(file);
    g_prefix_error(error, "%s: ", file);
}

gboolean meta_fail_errno(GError **error, int code, const char *file)
{
    meta_error_set(error, code, "%s", g_strerror(code));
    return meta_blame(error, file);
}

const char *meta_error_file(const GError *error)
{
    return error->domain == META_ERROR ? meta_error_get_private(error)->file : NULL;
}

int meta_error_errno(const GError *error)
{
    if (error->domain == G_OPTION_ERROR || error->domain == G_SHELL_ERROR)
        return EINVAL;
    if (g_error_matches(error, META_ERROR, META_NOT_INSTALLED))
        return ENOTSUP;
    return error->domain == META_ERROR && error->code != META_DAMAGED ? error->code : EIO;
}

gboolean meta_forgive_missing(const GError *failure, GError **error)
{
    return failure == NULL || meta_error_is_missing(failure) || meta_fail_as(failure, error);
}

gboolean meta_forgive_loss(const GError *failure, GError **error)
{
    return g_error_matches(failure, META_ERROR, META_DAMAGED) || meta_forgive_missing(failure, error);
}

gboolean meta_deny_absence(GError **error)
{
    if (error != NULL && meta_error_is_missing(*error))
        (*error)->code = EIO;
    return FALSE;
}

gboolean meta_keep_going(GError **error)
{
    return !g_cancellable_is_cancelled(g_cancellable_get_current()) ||
           meta_fail(error, ECANCELED, "cancelled");
}

gboolean meta_wait(GCond *condition, GMutex *held, GError **error)
{
    if (!meta_keep_going(error))
        return FALSE;
    g_cond_wait_until(condition, held, g_get_monotonic_time() + 50 * G_TIME_SPAN_MILLISECOND);
    return TRUE;
}

gboolean meta_pause(GTimeSpan pause, GError **error)
{
    const GTimeSpan step = 20 * G_TIME_SPAN_MILLISECOND;
    gint64 end = g_get_monotonic_time() + pause;
    for (; pause > 0 && meta_keep_going(NULL); pause = end - g_get_monotonic_time())
        g_usleep(MIN(pause, step));
    return meta_keep_going(error);
}

MetaShield *meta_shield_raise(void)
{
    GCancellable *never = g_cancellable_new();
    g_cancellable_push_current(never);
    return never;
}

void meta_shield_lower(MetaShield *shield)
{
    g_cancellable_pop_current(shield);
    g_object_unref(shield);
}
