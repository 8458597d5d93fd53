#include "meta/net/service.h"

#include "meta/base/limits.h"

#include <stdatomic.h>

#define FIRST_PAUSE (200 * G_TIME_SPAN_MILLISECOND)
#define MAX_DOUBLINGS 6
#define POLL_INTERVAL (20 * G_TIME_SPAN_MILLISECOND)
#define REPORT_INTERVAL G_TIME_SPAN_SECOND

/*
 * The first attempt may take a quarter of the timeout, all attempts together three, and is_down() the last.
 * What has failed is then left alone for two quarters.
 */
static GTimeSpan quarters_of_timeout(const MetaService *service, int count)
{
    return service->timeout / 4 * count;
}

static GTimeSpan time_left(const MetaAttempts *attempts)
{
    return quarters_of_timeout(attempts->service, 3) - attempts->waited;
}

static gboolean check_health(const MetaAttempts *attempts, GError **error)
{
    return meta_health_check(attempts->service->health, attempts->request->method, attempts->request->url,
                             error);
}

static gboolean is_unclear(const MetaResponse *response)
{
    return response->sent && (response->status == 0 || response->status == 408 ||
                              (response->status >= 500 && response->status != 501));
}

gboolean meta_attempt(MetaAttempts *attempts, MetaResponse *response, GError **error)
{
    MetaService *service = attempts->service;
    meta_response_clear(response);
    if (!check_health(attempts, error))
        return FALSE;
    MetaRequest request = *attempts->request;
    gboolean can_leave = !request.only_if_absent;
    gboolean is_first = ++attempts->count == 1;
    request.patience = can_leave && is_first && service->max_attempts > 1 ? quarters_of_timeout(service, 1)
                                                                          : time_left(attempts);
    request.health = can_leave ? service->health : NULL;
    request.new_connection = !is_first;
    gboolean succeeded = service->try(service, &request, response, error);
    attempts->waited += response->waited;
    attempts->in_doubt |= !succeeded && is_unclear(response);
    if (response->status != 0 && !response->transient)
        meta_health_note_answer(service->health);
    return succeeded;
}

/* Tells a failing service from a failing request: any final answer to another request shows it is up. */
static gboolean is_down(MetaService *service)
{
    const MetaRequest request = {.method = "GET",
                                 .path = "",
                                 .url = service->probe_url,
                                 .limit = META_MIB,
                                 .patience = quarters_of_timeout(service, 1),
                                 .new_connection = TRUE};
    g_auto(MetaResponse) response = {0};
    return !meta_health_check(service->health, request.method, request.url, NULL) ||
           (!service->try(service, &request, &response, NULL) && response.transient);
}

static void give_up(const MetaAttempts *attempts, GError **failure)
{
    MetaService *service = attempts->service;
    if (attempts->count > 1)
        g_prefix_error(failure, "after %u attempts: ", attempts->count);
    /* Keys that were rejected one after another say nothing against the service. */
    if (!g_error_matches(*failure, META_ERROR, EACCES))
        meta_health_note_failure(service->health, attempts->request->method, attempts->request->url,
                                 is_down(service), quarters_of_timeout(service, 2), *failure);
}

/* The requests of a parallel loop fail together, and one speaks for all. */
static void report_retry(const MetaAttempts *attempts, const GError *failure)
{
    MetaService *service = attempts->service;
    gint64 now = g_get_monotonic_time();
    gint64 due = service->next_report;
    if (service->listener->hear == NULL || now < due ||
        !atomic_compare_exchange_strong(&service->next_report, &due, now + REPORT_INTERVAL))
        return;
    g_autoptr(GError) notice = NULL;
    meta_error_set(&notice, failure->code, "trying again: %s", failure->message);
    meta_error_name_file(&notice, *attempts->request->path != '\0' ? attempts->request->path : ".");
    service->listener->hear(service->listener->user, notice);
}

gboolean meta_back_off(MetaAttempts *attempts, const MetaResponse *response, GError **failure)
{
    if (!response->transient)
        return FALSE;
    /* Random, so that the requests of one parallel loop do not all return at once. */
    GTimeSpan longest = FIRST_PAUSE << MIN(attempts->count - 1, MAX_DOUBLINGS);
    GTimeSpan pause = (GTimeSpan)((double)longest * g_random_double_range(0.5, 1));
    if (attempts->count >= attempts->service->max_attempts || pause >= time_left(attempts)) {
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

gboolean meta_service_send(MetaService *service, const MetaRequest *request, MetaResponse *response,
                           GError **error)
{
    MetaAttempts attempts = {.service = service, .request = request};
    g_autoptr(GError) failure = NULL;
    while (!meta_attempt(&attempts, response, &failure))
        if (!meta_back_off(&attempts, response, &failure))
            return meta_pass_on(&failure, error);
    return TRUE;
}

gboolean meta_response_fail(MetaResponse *response, const char *subject, GError **error)
{
    long status = response->status;
    response->transient = status == 408 || status == 429 || (status >= 500 && status != 501);
    switch (status) {
    case 401:
    case 403:
        return meta_fail(error, EACCES, "access denied by %s", subject);
    case 408:
        return meta_fail(error, ETIMEDOUT, "%s timed out", subject);
    case 429:
        return meta_fail(error, EHOSTUNREACH, "%s is throttling requests", subject);
    case 501:
        return meta_fail(error, ENOTSUP, "%s does not support the request", subject);
    case 502:
        return meta_fail(error, EHOSTUNREACH, "a gateway cannot reach %s", subject);
    case 503:
        return meta_fail(error, EHOSTUNREACH, "%s is throttling requests or unavailable", subject);
    case 504:
        return meta_fail(error, ETIMEDOUT, "a gateway timed out waiting for %s", subject);
    default:
        return meta_fail(error, EIO, "%s %s", subject,
                         status >= 500       ? "failed"
                         : status / 100 == 3 ? "answered with a redirect, which is never followed"
                                             : "refused the request");
    }
}
