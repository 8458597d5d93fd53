#include "meta/base/mishap.h"

struct MetaMishapWatch {
    GMutex lock;
    guint open_count;
    GError *first;
};

static MetaMishapWatch the_watch;
static _Thread_local guint storage_depth;

MetaMishapWatch *meta_mishap_watch_open(void)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&the_watch.lock);
    the_watch.open_count++;
    return &the_watch;
}

void meta_mishap_watch_close(MetaMishapWatch *watch)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&watch->lock);
    if (--watch->open_count == 0)
        g_clear_error(&watch->first);
}

gboolean meta_mishap_rule_out(MetaMishapWatch *watch, GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&watch->lock);
    return watch->first == NULL || meta_fail_as(watch->first, error);
}

void meta_mishap_note(const GError *failure)
{
    if (storage_depth > 0)
        return;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&the_watch.lock);
    if (the_watch.open_count > 0 && the_watch.first == NULL)
        the_watch.first = g_error_copy(failure);
}

/* The verdicts are listed, and not the mishaps, so that a code that nobody thought of stops the work. */
void meta_mishap_consider(const GError *failure)
{
    switch (failure->code) {
    case ENOENT:
    case META_DAMAGED:
    case ENODATA:
    case ENOTSUP:
    case EINVAL:
    case EFBIG:
    case EEXIST:
    case ENOTEMPTY:
    case EAGAIN: /* the table has changed, and the work starts anew */
        return;
    default:
        meta_mishap_note(failure);
    }
}

void meta_storage_call_begin(void)
{
    storage_depth++;
}

void meta_storage_call_end(GError *failure, const char *file, GError **error)
{
    storage_depth--;
    if (failure == NULL)
        return;
    meta_error_name_file(&failure, file);
    if (!meta_forgive_loss(failure, NULL))
        meta_mishap_note(failure);
    g_propagate_error(error, failure);
}
