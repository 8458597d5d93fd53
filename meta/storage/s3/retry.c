#include "meta/storage/s3/retry.h"

#include "meta/base/limits.h"

#include <stdatomic.h>

#define FIRST_PAUSE (200 * G_TIME_SPAN_MILLISECOND)
#define MAX_DOUBLINGS 6
#define POLL_INTERVAL (20 * G_TIME_SPAN_MILLISECOND)
#define REPORT_INTERVAL G_TIME_SPAN_SECOND

/* The first attempt may take one, all attempts three, and is_down() the last. What failed then rests two. */
static GTimeSpan quarters_of_timeout(const MetaS3Storage *s3, int count)
{
    return s3->settings->timeout_seconds * G_TIME_SPAN_SECOND / 4 * count;
}

static GTimeSpan time_left(const MetaS3Attempts *attempts)
{
    return quarters_of_timeout(attempts->s3, 3) - attempts->waited;
}

static gboolean check_health(const MetaS3Attempts *attempts, GError **error)
{
    return meta_s3_health_check(attempts->s3->health, attempts->request->method, attempts->request->url,
                                error);
}

gboolean meta_s3_attempt(MetaS3Attempts *attempts, MetaS3Response *response, GError **error)
{
    const MetaS3Storage *s3 = attempts->s3;
    meta_s3_response_clear(response);
    if (!check_health(attempts, error))
        return FALSE;
    MetaS3Request request = *attempts->request;
    /* To leave a conditional write early would put its outcome in doubt. */
    gboolean can_leave = !request.only_if_absent;
    gboolean is_first = ++attempts->count == 1;
    request.patience = can_leave && is_first && s3->settings->max_attempts > 1 ? quarters_of_timeout(s3, 1)
                                                                               : time_left(attempts);
    request.health = can_leave ? s3->health : NULL;
    request.new_connection = !is_first;
    gboolean succeeded = meta_s3_try(s3, &request, response, error);
    attempts->waited += response->waited;
    if (response->status != 0 && !response->transient)
        meta_s3_health_note_answer(s3->health);
    return succeeded;
}

/* Tells a failing store from a failing object, by asking once for something else. Any final answer will do.
 */
static gboolean is_down(const MetaS3Storage *s3)
{
    g_autofree char *bucket = meta_s3_url(s3->settings, s3->bucket, "");
    g_autofree char *prefix = g_uri_escape_string(s3->prefix, NULL, FALSE);
    g_autofree char *url = g_strconcat(bucket, "?delimiter=%2F&list-type=2&max-keys=1&prefix=", prefix,
                                       *prefix != '\0' ? "%2F" : "", NULL);
    const MetaS3Request request = {.method = "GET",
                                   .url = url,
                                   .limit = META_MIB,
                                   .patience = quarters_of_timeout(s3, 1),
                                   .new_connection = TRUE};
    g_auto(MetaS3Response) response = {0};
    return !meta_s3_health_check(s3->health, request.method, url, NULL) ||
           (!meta_s3_try(s3, &request, &response, NULL) && response.transient);
}

static void give_up(const MetaS3Attempts *attempts, GError **failure)
{
    const MetaS3Storage *s3 = attempts->s3;
    if (attempts->count > 1)
        g_prefix_error(failure, "after %u attempts: ", attempts->count);
    /* Keys that were rejected one after another say nothing against the store. */
    if (!g_error_matches(*failure, META_ERROR, EACCES))
        meta_s3_health_note_failure(s3->health, attempts->request->method, attempts->request->url,
                                    is_down(s3), quarters_of_timeout(s3, 2), *failure);
}

/* The requests of a parallel loop fail together, and one speaks for all. */
static void report_retry(const MetaS3Attempts *attempts, const GError *failure)
{
    MetaS3Storage *s3 = attempts->s3;
    gint64 now = g_get_monotonic_time();
    gint64 due = s3->next_report;
    if (s3->storage.on_retry == NULL || now < due ||
        !atomic_compare_exchange_strong(&s3->next_report, &due, now + REPORT_INTERVAL))
        return;
    g_autoptr(GError) notice = NULL;
    meta_error_set(&notice, failure->code, "trying again: %s", failure->message);
    meta_error_name_file(&notice, *attempts->request->path != '\0' ? attempts->request->path : ".");
    s3->storage.on_retry(s3->storage.listener, notice);
}

gboolean meta_s3_back_off(MetaS3Attempts *attempts, const MetaS3Response *response, GError **failure)
{
    if (!response->transient)
        return FALSE;
    /* Random, so that the requests of one parallel loop do not all return at once. */
    GTimeSpan longest = FIRST_PAUSE << MIN(attempts->count - 1, MAX_DOUBLINGS);
    GTimeSpan pause = (GTimeSpan)((double)longest * g_random_double_range(0.5, 1));
    if (attempts->count >= attempts->s3->settings->max_attempts || pause >= time_left(attempts)) {
        give_up(attempts, failure);
        return FALSE;
    }
    if (attempts->count == 1)
        report_retry(attempts, *failure);
    g_clear_error(failure);
    attempts->waited += pause;
    for (gint64 end = g_get_monotonic_time() + pause; g_get_monotonic_time() < end; g_usleep(POLL_INTERVAL))
        if (!meta_keep_going(failure) || !check_health(attempts, failure))
            return FALSE;
    return TRUE;
}

gboolean meta_s3_send(MetaS3Storage *s3, const MetaS3Request *request, MetaS3Response *response,
                      GError **error)
{
    MetaS3Attempts attempts = {.s3 = s3, .request = request};
    g_autoptr(GError) failure = NULL;
    while (!meta_s3_attempt(&attempts, response, &failure)) {
        if (!meta_s3_back_off(&attempts, response, &failure)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return FALSE;
        }
    }
    return TRUE;
}
