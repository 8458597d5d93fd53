#include "meta/storage/s3/http.h"

#include "meta/base/limits.h"
#include "meta/storage/s3/sign.h"

#include <curl/curl.h>
#include <gmodule.h>

#define LIBRARY "libcurl.so.4"
/* Requests in flight in the whole process, however the callers' parallel loops nest. */
#define MAX_CONNECTIONS 64
#define MAX_ERROR_SIZE META_MIB
#define POLL_INTERVAL (50 * G_TIME_SPAN_MILLISECOND)
/* A slower transfer counts as standing still. */
#define MIN_BYTES_PER_SECOND 1024
/* A transfer that has moved more recently than this goes on, whatever has happened to others. */
#define MAX_GAP (500 * G_TIME_SPAN_MILLISECOND)

/* Loaded on first use: libcurl needs thirty other libraries, which would slow the start for a local table. */
#define CURL_FUNCTIONS(X) \
    X(global_init);       \
    X(easy_init);         \
    X(easy_reset);        \
    X(easy_setopt);       \
    X(easy_perform);      \
    X(easy_getinfo);      \
    X(easy_header);       \
    X(easy_strerror);     \
    X(slist_append);      \
    X(slist_free_all)
#define DECLARE(name) __typeof__(curl_##name) *name
#define RESOLVE(name) found = found && g_module_symbol(module, "curl_" #name, (gpointer *)&curl.name)

static struct {
    CURL_FUNCTIONS(DECLARE);
} curl;

/* A handle keeps its connection open. The one used last is at the front. */
static GAsyncQueue *idle_handles;
/* When any transfer last moved. To wait for a handle behind those that do is not to wait for the store. */
static _Atomic gint64 last_movement;

/* Returns why it failed, or NULL. */
static gpointer load_library(gpointer unused G_GNUC_UNUSED)
{
    GModule *module = g_module_open(LIBRARY, G_MODULE_BIND_LAZY | G_MODULE_BIND_LOCAL);
    gboolean found = module != NULL;
    CURL_FUNCTIONS(RESOLVE);
    if (!found)
        return g_strdup(g_module_error());
    if (curl.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return "it failed to start";
    idle_handles = g_async_queue_new();
    for (int i = 0; i < MAX_CONNECTIONS; i++)
        g_async_queue_push(idle_handles, curl.easy_init());
    return NULL;
}

typedef struct {
    const MetaS3Request *request;
    MetaS3Response *response;
    CURL *handle;
    gint64 moved_at;
    curl_off_t moved; /* bytes, by then */
    GError *stop;     /* why it was stopped from here */
    char reason[CURL_ERROR_SIZE];
} Transfer;

static char *host_of(const Transfer *transfer)
{
    char *host = NULL;
    g_uri_split_network(transfer->request->url, G_URI_FLAGS_ENCODED, NULL, &host, NULL, NULL);
    return host;
}

static gboolean keep_waiting(const Transfer *transfer, GError **error)
{
    const MetaS3Request *request = transfer->request;
    GTimeSpan still = g_get_monotonic_time() - transfer->moved_at;
    if ((!request->despite_cancellation && !meta_keep_going(error)) ||
        (request->health != NULL && still > MAX_GAP &&
         !meta_s3_health_check(request->health, request->method, request->url, error)))
        return FALSE;
    if (still < request->patience)
        return TRUE;
    g_autofree char *host = host_of(transfer);
    transfer->response->transient = TRUE;
    return meta_fail(error, ETIMEDOUT, "timed out waiting for %s; PAIMONFS_S3_TIMEOUT sets the seconds",
                     host);
}

static gboolean take_handle(Transfer *transfer, GError **error)
{
    static GOnce once = G_ONCE_INIT;
    const char *failure = g_once(&once, load_library, NULL);
    if (failure != NULL)
        return meta_fail(error, ENOTSUP, "S3 needs libcurl 7.88 or later: %s", failure);
    transfer->moved_at = g_get_monotonic_time();
    while (transfer->handle == NULL && keep_waiting(transfer, error)) {
        transfer->handle = g_async_queue_timeout_pop(idle_handles, POLL_INTERVAL);
        transfer->moved_at = MAX(transfer->moved_at, last_movement);
    }
    return transfer->handle != NULL;
}

static size_t receive(char *bytes, size_t one G_GNUC_UNUSED, size_t size, void *user)
{
    Transfer *transfer = user;
    GString *body = transfer->response->body;
    long status = 0;
    curl_off_t announced = 0;
    curl.easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &status);
    curl.easy_getinfo(transfer->handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &announced);
    transfer->response->oversized = MAX((gsize)MAX(announced, 0), body->len + size) >
                                    (status / 100 == 2 ? transfer->request->limit : MAX_ERROR_SIZE);
    if (transfer->response->oversized)
        return 0;
    g_string_append_len(body, bytes, (gssize)size);
    return size;
}

/* libcurl calls this at least once a second, on the caller's thread. */
static int should_stop(void *user, curl_off_t to_get G_GNUC_UNUSED, curl_off_t got,
                       curl_off_t to_send G_GNUC_UNUSED, curl_off_t sent)
{
    Transfer *transfer = user;
    gint64 now = g_get_monotonic_time();
    if (got + sent - transfer->moved >
        (now - transfer->moved_at) * MIN_BYTES_PER_SECOND / G_TIME_SPAN_SECOND) {
        transfer->moved = got + sent;
        last_movement = transfer->moved_at = now;
    }
    return transfer->stop != NULL || !keep_waiting(transfer, &transfer->stop);
}

static struct curl_slist *make_headers(const MetaS3Settings *settings, const MetaS3Credentials *credentials,
                                       const MetaS3Request *request)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_auto(GStrv) lines = meta_s3_sign(request, settings->region, credentials, now);
    struct curl_slist *headers = NULL;
    for (char **line = lines; *line != NULL; line++)
        headers = curl.slist_append(headers, *line);
    return headers;
}

static void set_connection(CURL *handle, const MetaS3Settings *settings)
{
    curl.easy_setopt(handle, CURLOPT_USERAGENT, "paimonfs/" PAIMONFS_VERSION);
    curl.easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl.easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl.easy_setopt(handle, CURLOPT_MAXCONNECTS, 2L);
    curl.easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)settings->timeout_seconds);
    /* Otherwise a transfer that is stopped still waits for its name lookup. */
    curl.easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L);
    if (settings->ca_bundle != NULL) {
        curl.easy_setopt(handle, CURLOPT_CAINFO, settings->ca_bundle);
        curl.easy_setopt(handle, CURLOPT_CAPATH, NULL);
    }
}

static void set_request(Transfer *transfer)
{
    CURL *handle = transfer->handle;
    const MetaS3Request *request = transfer->request;
    curl.easy_setopt(handle, CURLOPT_URL, request->url);
    curl.easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request->method);
    curl.easy_setopt(handle, CURLOPT_RANGE, request->range);
    if (request->body.data != NULL) {
        curl.easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
        curl.easy_setopt(handle, CURLOPT_POSTFIELDS, request->body.data);
    }
    /* When a reused connection dies, libcurl silently sends the request again, which would meet itself. */
    curl.easy_setopt(handle, CURLOPT_FRESH_CONNECT,
                     (long)(request->only_if_absent || request->new_connection));
    curl.easy_setopt(handle, CURLOPT_FILETIME, 1L);
    curl.easy_setopt(handle, CURLOPT_ERRORBUFFER, transfer->reason);
    curl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
    curl.easy_setopt(handle, CURLOPT_WRITEDATA, transfer);
    curl.easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, should_stop);
    curl.easy_setopt(handle, CURLOPT_XFERINFODATA, transfer);
    curl.easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
}

static const char *get_header(CURL *handle, const char *name)
{
    struct curl_header *header = NULL;
    return curl.easy_header(handle, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK ? header->value : NULL;
}

static gboolean take_answer(const Transfer *transfer, GError **error)
{
    CURL *handle = transfer->handle;
    MetaS3Response *response = transfer->response;
    long status = 0;
    curl_off_t seconds = 0;
    curl.easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    curl.easy_getinfo(handle, CURLINFO_FILETIME_T, &seconds);
    response->transient = status / 100 == 2 && g_str_equal(transfer->request->method, "GET") &&
                          get_header(handle, "Content-Length") == NULL &&
                          get_header(handle, "Transfer-Encoding") == NULL;
    if (response->transient)
        return meta_fail(error, EIO, "the store's answer has no length, so it may be cut short");
    response->status = status;
    response->mtime = CLAMP(seconds, 0, G_MAXINT64 / G_USEC_PER_SEC) * G_USEC_PER_SEC;
    response->etag = g_strdup(get_header(handle, "ETag"));
    response->content_range = g_strdup(get_header(handle, "Content-Range"));
    response->bucket_region = g_strdup(get_header(handle, "x-amz-bucket-region"));
    return TRUE;
}

static gboolean explain_failure(const Transfer *transfer, CURLcode code, GError **error)
{
    if (transfer->stop != NULL) {
        g_propagate_error(error, g_error_copy(transfer->stop));
        return FALSE;
    }
    gboolean untrusted = code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE;
    g_autofree char *host = host_of(transfer);
    transfer->response->transient = !untrusted;
    return meta_fail(error, untrusted ? EIO : EHOSTUNREACH, "no answer from %s: %s%s", host,
                     *transfer->reason != '\0' ? transfer->reason : curl.easy_strerror(code),
                     untrusted ? "; AWS_CA_BUNDLE names the certificates to trust" : "");
}

static gboolean perform(Transfer *transfer, const MetaS3Settings *settings,
                        const MetaS3Credentials *credentials, GError **error)
{
    MetaS3Response *response = transfer->response;
    struct curl_slist *headers = make_headers(settings, credentials, transfer->request);
    response->body = g_string_new(NULL);
    set_connection(transfer->handle, settings);
    set_request(transfer);
    curl.easy_setopt(transfer->handle, CURLOPT_HTTPHEADER, headers);

    CURLcode code = curl.easy_perform(transfer->handle);
    response->sent = code != CURLE_COULDNT_RESOLVE_PROXY && code != CURLE_COULDNT_RESOLVE_HOST &&
                     code != CURLE_COULDNT_CONNECT;
    gboolean answered = code == CURLE_OK || response->oversized ? take_answer(transfer, error)
                                                                : explain_failure(transfer, code, error);
    if (answered)
        last_movement = g_get_monotonic_time();
    curl.easy_reset(transfer->handle);
    curl.slist_free_all(headers);
    g_async_queue_push_front(idle_handles, transfer->handle);
    return answered;
}

gboolean meta_s3_exchange(const MetaS3Settings *settings, const MetaS3Credentials *credentials,
                          const MetaS3Request *request, MetaS3Response *response, GError **error)
{
    Transfer transfer = {.request = request, .response = response};
    gboolean answered = take_handle(&transfer, error) && perform(&transfer, settings, credentials, error);
    response->waited = g_get_monotonic_time() - transfer.moved_at;
    g_clear_error(&transfer.stop);
    return answered;
}

void meta_s3_response_clear(MetaS3Response *response)
{
    if (response->body != NULL)
        g_string_free(response->body, TRUE);
    g_free(response->etag);
    g_free(response->content_range);
    g_free(response->bucket_region);
    *response = (MetaS3Response){0};
}
