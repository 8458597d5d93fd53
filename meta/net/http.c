#include "meta/net/http.h"

#include "meta/base/library.h"
#include "meta/base/limits.h"

#include <curl/curl.h>

/* Requests in flight in the whole process, however the callers' parallel loops nest. */
#define MAX_CONNECTIONS 64
#define MAX_ERROR_SIZE META_MIB
#define POLL_INTERVAL (50 * G_TIME_SPAN_MILLISECOND)
/* A slower transfer counts as standing still. */
#define MIN_BYTES_PER_SECOND 1024
/* A transfer that has moved more recently than this goes on, whatever has happened to others. */
#define MAX_GAP (500 * G_TIME_SPAN_MILLISECOND)

#define CURL_FUNCTIONS(X, prefix) \
    X(prefix, global_init)        \
    X(prefix, easy_init)          \
    X(prefix, easy_reset)         \
    X(prefix, easy_setopt)        \
    X(prefix, easy_perform)       \
    X(prefix, easy_getinfo)       \
    X(prefix, easy_nextheader)    \
    X(prefix, easy_strerror)      \
    X(prefix, slist_append)       \
    X(prefix, slist_free_all)
META_DEFINE_LIBRARY(curl, curl_, CURL_FUNCTIONS, "libcurl.so.4", "HTTP", "libcurl4 (7.88 or later)");

/* A handle keeps its connection open. The one used last is at the front. */
static GAsyncQueue *idle_handles;
/* When any transfer last moved. To wait for a handle behind those that do is not to wait for the store. */
static _Atomic gint64 last_movement;

/* NULL if it fails. */
static gpointer start_library(gpointer unused G_GNUC_UNUSED)
{
    if (curl.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return NULL;
    idle_handles = g_async_queue_new();
    for (int i = 0; i < MAX_CONNECTIONS; i++)
        g_async_queue_push(idle_handles, curl.easy_init());
    return idle_handles;
}

typedef struct {
    const MetaRequest *request;
    MetaResponse *response;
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
    const MetaRequest *request = transfer->request;
    GTimeSpan still = g_get_monotonic_time() - transfer->moved_at;
    if (!meta_keep_going(error) ||
        (request->health != NULL && still > MAX_GAP &&
         !meta_health_check(request->health, request->method, request->url, error)))
        return FALSE;
    if (still < request->patience)
        return TRUE;
    g_autofree char *host = host_of(transfer);
    transfer->response->transient = TRUE;
    return meta_fail(error, ETIMEDOUT, "timed out waiting for %s; " META_TIMEOUT_VARIABLE " sets the seconds",
                     host);
}

static gboolean take_handle(Transfer *transfer, GError **error)
{
    static GOnce once = G_ONCE_INIT;
    if (!meta_library_load(&curl_library, error))
        return FALSE;
    if (g_once(&once, start_library, NULL) == NULL)
        return meta_fail(error, ENOTSUP, "libcurl failed to start");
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

/* A line break in a header would start another. */
static gboolean check_headers(MetaProperties *headers, GError **error)
{
    g_autoptr(GList) names = headers != NULL ? g_hash_table_get_keys(headers) : NULL;
    for (const GList *name = names; name != NULL; name = name->next)
        if (strpbrk(name->data, ":; \r\n") != NULL ||
            strpbrk(g_hash_table_lookup(headers, name->data), "\r\n") != NULL)
            return meta_fail(error, EINVAL, "the header %s is not one line of a name and a value",
                             (const char *)name->data);
    return TRUE;
}

static struct curl_slist *list_headers(MetaProperties *headers)
{
    struct curl_slist *lines = NULL;
    g_autoptr(GList) names = headers != NULL ? g_hash_table_get_keys(headers) : NULL;
    for (const GList *name = names; name != NULL; name = name->next) {
        g_autofree char *line = g_strconcat(name->data, ": ", g_hash_table_lookup(headers, name->data), NULL);
        lines = curl.slist_append(lines, line);
    }
    return lines;
}

static void set_connection(CURL *handle, const MetaRequest *request)
{
    const char *bundle = request->ca_bundle != NULL ? request->ca_bundle : g_getenv("SSL_CERT_FILE");
    curl.easy_setopt(handle, CURLOPT_USERAGENT, "paimonfs/" PAIMONFS_VERSION);
    curl.easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    curl.easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl.easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl.easy_setopt(handle, CURLOPT_MAXCONNECTS, 2L);
    curl.easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)(request->patience / G_TIME_SPAN_SECOND + 2));
    /* Otherwise a transfer that is stopped still waits for its name lookup. */
    curl.easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L);
    if (request->is_local)
        curl.easy_setopt(handle, CURLOPT_PROXY, "");
    if (request->negotiates) {
        curl.easy_setopt(handle, CURLOPT_HTTPAUTH, CURLAUTH_NEGOTIATE);
        curl.easy_setopt(handle, CURLOPT_USERPWD, ":");
    }
    if (bundle != NULL && *bundle != '\0') {
        curl.easy_setopt(handle, CURLOPT_CAINFO, bundle);
        curl.easy_setopt(handle, CURLOPT_CAPATH, NULL);
    }
}

static void set_request(Transfer *transfer)
{
    CURL *handle = transfer->handle;
    const MetaRequest *request = transfer->request;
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

static MetaProperties *take_headers(CURL *handle)
{
    MetaProperties *headers = meta_properties_new();
    for (struct curl_header *header = NULL;
         (header = curl.easy_nextheader(handle, CURLH_HEADER, -1, header)) != NULL;)
        meta_properties_set(headers, header->name, header->value);
    return headers;
}

static gboolean take_answer(const Transfer *transfer, GError **error)
{
    CURL *handle = transfer->handle;
    MetaResponse *response = transfer->response;
    long status = 0;
    curl_off_t seconds = 0;
    curl.easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    curl.easy_getinfo(handle, CURLINFO_FILETIME_T, &seconds);
    response->headers = take_headers(handle);
    response->transient = status / 100 == 2 && g_str_equal(transfer->request->method, "GET") &&
                          !transfer->request->is_local &&
                          meta_response_header(response, "Content-Length") == NULL &&
                          meta_response_header(response, "Transfer-Encoding") == NULL;
    if (response->transient)
        return meta_fail(error, EIO, "the answer has no length, so it may be cut short");
    response->status = status;
    response->mtime = CLAMP(seconds, 0, G_MAXINT64 / G_USEC_PER_SEC) * G_USEC_PER_SEC;
    return TRUE;
}

static gboolean explain_failure(const Transfer *transfer, CURLcode code, GError **error)
{
    if (transfer->stop != NULL)
        return meta_fail_as(transfer->stop, error);
    gboolean untrusted = code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE;
    g_autofree char *host = host_of(transfer);
    transfer->response->transient = !untrusted;
    return meta_fail(error, untrusted ? EIO : EHOSTUNREACH, "no answer from %s: %s%s", host,
                     *transfer->reason != '\0' ? transfer->reason : curl.easy_strerror(code),
                     untrusted ? "; SSL_CERT_FILE, or for S3 AWS_CA_BUNDLE, names the certificates to trust"
                               : "");
}

static gboolean perform(Transfer *transfer, GError **error)
{
    MetaResponse *response = transfer->response;
    struct curl_slist *headers = list_headers(transfer->request->headers);
    response->body = g_string_new(NULL);
    set_connection(transfer->handle, transfer->request);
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

gboolean meta_http_exchange(const MetaRequest *request, MetaResponse *response, GError **error)
{
    Transfer transfer = {.request = request, .response = response, .moved_at = g_get_monotonic_time()};
    gboolean answered =
        check_headers(request->headers, error) && take_handle(&transfer, error) && perform(&transfer, error);
    response->waited = g_get_monotonic_time() - transfer.moved_at;
    g_clear_error(&transfer.stop);
    return answered;
}

void meta_response_clear(MetaResponse *response)
{
    if (response->body != NULL)
        g_string_free(response->body, TRUE);
    g_clear_pointer(&response->headers, g_hash_table_unref);
    *response = (MetaResponse){0};
}

const char *meta_response_header(const MetaResponse *response, const char *name)
{
    return response->headers != NULL ? meta_properties_get(response->headers, name, NULL) : NULL;
}

MetaJson *meta_response_json(const MetaResponse *response)
{
    return response->body != NULL && !response->oversized
               ? meta_json_parse(meta_slice_of_text(response->body), NULL)
               : NULL;
}
