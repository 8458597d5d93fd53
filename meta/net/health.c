#include "meta/net/health.h"

/* A store that has lost its disks can still list. This many failing objects are taken for that. */
#define MAX_FAILING_REQUESTS 8
#define WHOLE_SERVICE ""
#define DEFAULT_TIMEOUT_SECONDS 20
#define MAX_TIMEOUT_SECONDS 3600

/* A time in which a request, or the whole service, fails at once and is not tried. */
typedef struct {
    GError *cause;
    gint64 until;
} Rest;

struct MetaHealth {
    char *down;        /* how a message says that it is */
    GMutex lock;       /* guards `rests` */
    GHashTable *rests; /* by "METHOD URL" or WHOLE_SERVICE; one that is over stays until the next answer */
};

gboolean meta_timeout(GTimeSpan *timeout, GError **error)
{
    const char *variable = META_TIMEOUT_VARIABLE;
    if (g_getenv(variable) == NULL)
        variable = "PAIMONFS_S3_TIMEOUT";
    g_autofree char *text = g_strdup(g_getenv(variable));
    gint64 seconds = DEFAULT_TIMEOUT_SECONDS;
    if (text != NULL && *g_strstrip(text) != '\0' &&
        !g_ascii_string_to_signed(text, 10, 1, MAX_TIMEOUT_SECONDS, &seconds, NULL))
        return meta_fail(error, EINVAL, "%s must be a number from 1 to %d", variable, MAX_TIMEOUT_SECONDS);
    *timeout = seconds * G_TIME_SPAN_SECOND;
    return TRUE;
}

static void rest_free(gpointer rest)
{
    g_error_free(((Rest *)rest)->cause);
    g_free(rest);
}

MetaHealth *meta_health_of(const char *subject, const char *address)
{
    static GMutex lock;
    static GHashTable *services;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    if (services == NULL)
        services = g_hash_table_new(g_str_hash, g_str_equal);
    MetaHealth *health = g_hash_table_lookup(services, address);
    if (health == NULL) {
        health = g_new(MetaHealth, 1);
        health->down = g_strconcat(subject, " is down", NULL);
        g_mutex_init(&health->lock);
        health->rests = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, rest_free);
        g_hash_table_insert(services, g_strdup(address), health);
    }
    return health;
}

static gboolean check_rest(const Rest *rest, const char *subject, GError **error)
{
    gint64 left = rest != NULL ? rest->until - g_get_monotonic_time() : 0;
    return left <= 0 ||
           meta_fail(error, rest->cause->code, "%s, and is left alone for %" G_GINT64_FORMAT " s more: %s",
                     subject, (left + G_TIME_SPAN_SECOND - 1) / G_TIME_SPAN_SECOND, rest->cause->message);
}

gboolean meta_health_check(MetaHealth *health, const char *method, const char *url, GError **error)
{
    g_autofree char *key = g_strconcat(method, " ", url, NULL);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&health->lock);
    return check_rest(g_hash_table_lookup(health->rests, WHOLE_SERVICE), health->down, error) &&
           check_rest(g_hash_table_lookup(health->rests, key), "it has just failed", error);
}

static gboolean is_outdated(gpointer key, gpointer rest, gpointer user G_GNUC_UNUSED)
{
    return g_str_equal(key, WHOLE_SERVICE) || ((Rest *)rest)->until <= g_get_monotonic_time();
}

void meta_health_note_answer(MetaHealth *health)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&health->lock);
    g_hash_table_foreach_remove(health->rests, is_outdated, NULL);
}

void meta_health_note_failure(MetaHealth *health, const char *method, const char *url, gboolean is_down,
                              GTimeSpan rest, GError *failure)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&health->lock);
    is_down = is_down || g_hash_table_size(health->rests) >= MAX_FAILING_REQUESTS;
    if (is_down && failure->code != ETIMEDOUT)
        failure->code = EHOSTUNREACH;
    const Rest added = {g_error_copy(failure), g_get_monotonic_time() + rest};
    g_hash_table_insert(health->rests,
                        is_down ? g_strdup(WHOLE_SERVICE) : g_strconcat(method, " ", url, NULL),
                        g_memdup2(&added, sizeof added));
}
