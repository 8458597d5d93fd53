#include "meta/storage/s3/health.h"

/* A store that has lost its disks can still list. This many failing objects are taken for that. */
#define MAX_FAILING_REQUESTS 8
#define WHOLE_BUCKET ""

typedef struct {
    GError *cause;
    gint64 until;
} Rest;

struct MetaS3Health {
    GMutex lock;       /* guards `rests` */
    GHashTable *rests; /* by "METHOD URL" or WHOLE_BUCKET; one that is over stays until the next answer */
};

static void rest_free(gpointer rest)
{
    g_error_free(((Rest *)rest)->cause);
    g_free(rest);
}

MetaS3Health *meta_s3_health_of(const char *bucket)
{
    static GMutex lock;
    static GHashTable *buckets;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    if (buckets == NULL)
        buckets = g_hash_table_new(g_str_hash, g_str_equal);
    MetaS3Health *health = g_hash_table_lookup(buckets, bucket);
    if (health == NULL) {
        health = g_new(MetaS3Health, 1);
        g_mutex_init(&health->lock);
        health->rests = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, rest_free);
        g_hash_table_insert(buckets, g_strdup(bucket), health);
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

gboolean meta_s3_health_check(MetaS3Health *health, const char *method, const char *url, GError **error)
{
    g_autofree char *key = g_strconcat(method, " ", url, NULL);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&health->lock);
    return check_rest(g_hash_table_lookup(health->rests, WHOLE_BUCKET), "the store is down", error) &&
           check_rest(g_hash_table_lookup(health->rests, key), "it has just failed", error);
}

static gboolean is_outdated(gpointer key, gpointer rest, gpointer user G_GNUC_UNUSED)
{
    return g_str_equal(key, WHOLE_BUCKET) || ((Rest *)rest)->until <= g_get_monotonic_time();
}

void meta_s3_health_note_answer(MetaS3Health *health)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&health->lock);
    g_hash_table_foreach_remove(health->rests, is_outdated, NULL);
}

void meta_s3_health_note_failure(MetaS3Health *health, const char *method, const char *url, gboolean is_down,
                                 GTimeSpan rest, GError *failure)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&health->lock);
    is_down = is_down || g_hash_table_size(health->rests) >= MAX_FAILING_REQUESTS;
    if (is_down && failure->code != ETIMEDOUT)
        failure->code = EHOSTUNREACH;
    const Rest added = {g_error_copy(failure), g_get_monotonic_time() + rest};
    g_hash_table_insert(health->rests, is_down ? g_strdup(WHOLE_BUCKET) : g_strconcat(method, " ", url, NULL),
                        g_memdup2(&added, sizeof added));
}
