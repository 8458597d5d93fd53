/* One attempt at an operation: finding the active NameNode, authenticating, and going to a DataNode. */
#include "meta/base/limits.h"
#include "meta/base/name.h"
#include "meta/storage/hdfs/operations.h"

char *meta_hdfs_url(const MetaHdfsStorage *hdfs, const char *path, GError **error, const char *format, ...)
{
    if (!meta_path_check_plain(path, error))
        return NULL;
    g_autofree char *absolute = g_build_path("/", "/", hdfs->root, path, NULL);
    GString *url = g_string_append(
        g_string_append_uri_escaped(g_string_new(META_WEBHDFS_ROOT), absolute, "/", FALSE), "?op=");
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(url, format, arguments);
    va_end(arguments);
    return g_string_free(url, FALSE);
}

typedef enum { FINAL, TRANSIENT, ASK_ANOTHER, NEEDS_NEW_TOKEN } Remedy;

typedef struct {
    const char *exception;
    int number;
    Remedy remedy;
    const char *words;
} Meaning;

/* The status says little: any IOException is 403. */
static const Meaning *meaning_of(const char *exception, const char *message)
{
    static const Meaning meanings[] = {
        {"StandbyException", EHOSTUNREACH, ASK_ANOTHER, "no NameNode is active"},
        {"ObserverRetryOnActiveException", EHOSTUNREACH, ASK_ANOTHER, "no NameNode is active"},
        {"RetriableException", EHOSTUNREACH, TRANSIENT, "the NameNode is not ready"},
        {"InvalidToken", EACCES, NEEDS_NEW_TOKEN, "access denied: the delegation token is not valid"},
        {"SafeModeException", EROFS, FINAL, "HDFS is in safe mode"},
        {"FileNotFoundException", ENOENT, FINAL, "No such file or directory"},
        {"ParentNotDirectoryException", ENOTDIR, FINAL, "Not a directory"},
        {"AccessControlException", EACCES, FINAL, "access denied"},
        {"SecurityException", EACCES, FINAL, "access denied"},
        {"DSQuotaExceededException", EDQUOT, FINAL, "the space quota is used up"},
        {"NSQuotaExceededException", EDQUOT, FINAL, "the quota of names is used up"},
        {"IllegalArgumentException", EINVAL, FINAL, "HDFS refused the request"},
    };
    static const Meaning other = {NULL, EIO, TRANSIENT, "HDFS failed"};
    /* This one wraps others, and names them only in its message. */
    gboolean wraps = g_str_equal(exception, "SecurityException");
    for (gsize i = 0; i < G_N_ELEMENTS(meanings); i++)
        if (g_str_equal(meanings[i].exception, exception) ||
            (wraps && strstr(message, meanings[i].exception) != NULL))
            return &meanings[i];
    return &other;
}

static Remedy explain_refusal(MetaResponse *response, const char *server, GError **error)
{
    g_autoptr(MetaJson) json = meta_response_json(response);
    const char *exception = meta_json_text(meta_json_get(json, "RemoteException"), "exception");
    const char *message = meta_json_text(meta_json_get(json, "RemoteException"), "message");
    if (exception == NULL || !meta_is_word(exception)) {
        g_autoptr(GError) cause = NULL;
        meta_response_fail(response, server, &cause);
        meta_fail(error, cause->code, "%s (HTTP %ld)%s", cause->message, response->status,
                  response->status == 401 ? "; it needs a Kerberos ticket, which kinit gets"
                  : response->status == 404 || response->status == 400 ? "; is that its WebHDFS port?"
                                                                       : "");
        return response->transient ? ASK_ANOTHER : FINAL;
    }
    const Meaning *meaning = meaning_of(exception, message != NULL ? message : "");
    response->transient = meaning->remedy != FINAL;
    /* Other messages can quote the request, token and all. */
    gboolean is_quoted = message != NULL && g_str_has_prefix(message, "Permission denied");
    if (meaning->number == ENOENT)
        meta_fail(error, ENOENT, "%s", g_strerror(ENOENT));
    else
        meta_fail(error, meaning->number, "%s (%s: %.*s)", meaning->words, server,
                  is_quoted ? meta_quoted_length(message) : (int)strlen(exception),
                  is_quoted ? message : exception);
    return meaning->remedy;
}

typedef struct {
    MetaHdfsCluster *cluster;
    const MetaRequest *request;
    const char *name_node;
    char *token;   /* that it is sent with, or NULL */
    Remedy remedy; /* for its failure */
} Call;

/* Leaves one answer in `response`, with the time that all have waited. */
static gboolean exchange(MetaRequest request, MetaResponse *response, GError **error)
{
    g_autoptr(MetaProperties) headers = meta_properties_new();
    meta_properties_set(headers, "Content-Type",
                        request.body.data != NULL ? "application/octet-stream" : NULL);
    /* The header that dfs.webhdfs.rest-csrf.enabled asks for. */
    meta_properties_set(headers, "X-XSRF-HEADER", "paimonfs");
    request.headers = headers;
    GTimeSpan waited = response->waited;
    meta_response_clear(response);
    gboolean answered = meta_http_exchange(&request, response, error);
    response->waited += waited;
    return answered;
}

static gboolean send_to_name_node(Call *call, const char *method, const char *target, MetaResponse *response,
                                  GError **error)
{
    MetaRequest request = *call->request;
    g_autoptr(GString) url = g_string_append(g_string_new(call->name_node), target);
    request.negotiates = call->token == NULL && call->cluster->uses_kerberos;
    if (!request.negotiates)
        g_string_append_uri_escaped(
            g_string_append(url, call->token != NULL ? "&delegation=" : "&user.name="),
            call->token != NULL ? call->token : call->cluster->user, NULL, FALSE);
    request.method = method;
    request.url = url->str;
    request.body = meta_slice_of_string(g_str_equal(method, "PUT") ? "" : NULL);
    request.limit = MAX(request.limit, META_MIB);
    if (exchange(request, response, error))
        return TRUE;
    call->remedy = response->transient ? ASK_ANOTHER : FINAL;
    return FALSE;
}

static gboolean check_accepted(Call *call, MetaResponse *response, GError **error)
{
    if (response->status / 100 == 2 || response->status == 307)
        return TRUE;
    g_autoptr(GError) failure = NULL;
    call->remedy = explain_refusal(response, call->name_node, &failure);
    /* While a NameNode starts or stops, its web server knows no WebHDFS. */
    if (response->status == 404 && !meta_error_is_missing(failure) && call->cluster->name_nodes->len > 1) {
        response->transient = TRUE;
        call->remedy = ASK_ANOTHER;
    }
    return meta_pass_on(&failure, error);
}

static gboolean take_token(Call *call, MetaResponse *response, GError **error)
{
    MetaHdfsCluster *cluster = call->cluster;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&cluster->lock);
    g_clear_pointer(&call->token, g_free);
    if (cluster->uses_kerberos && cluster->token == NULL && !cluster->has_no_tokens) {
        g_autoptr(GError) failure = NULL;
        if (!send_to_name_node(call, "GET", META_WEBHDFS_ROOT "/?op=GETDELEGATIONTOKEN", response, error))
            return FALSE;
        if (!check_accepted(call, response, &failure) &&
            (call->remedy == ASK_ANOTHER || response->status == 401))
            return meta_pass_on(&failure, error);
        g_autoptr(MetaJson) json = meta_response_json(response);
        cluster->token = g_strdup(meta_json_text(meta_json_get(json, "Token"), "urlString"));
        cluster->has_no_tokens = cluster->token == NULL;
    }
    call->token = g_strdup(cluster->token);
    return TRUE;
}

/* `for_good` if the NameNode takes no token at all. */
static void drop_token(const Call *call, gboolean for_good)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&call->cluster->lock);
    if (g_strcmp0(call->cluster->token, call->token) == 0)
        g_clear_pointer(&call->cluster->token, g_free);
    call->cluster->has_no_tokens |= for_good;
}

/* Whether a 401 leaves another way of proving who we are. */
static gboolean find_other_proof(const Call *call, gboolean used_kerberos, const MetaResponse *response)
{
    const char *challenge = meta_response_header(response, "WWW-Authenticate");
    if (response->status != 401 || challenge == NULL || !g_str_has_prefix(challenge, "Negotiate"))
        return FALSE;
    call->cluster->uses_kerberos = TRUE;
    if (call->token != NULL)
        drop_token(call, TRUE);
    return call->token != NULL || !used_kerberos;
}

static gboolean ask_name_node(Call *call, const char *target, MetaResponse *response, GError **error)
{
    gboolean used_kerberos = FALSE;
    do {
        used_kerberos = call->cluster->uses_kerberos;
        if (!take_token(call, response, error) ||
            !send_to_name_node(call, call->request->method, target, response, error))
            return FALSE;
    } while (find_other_proof(call, used_kerberos, response));
    if (check_accepted(call, response, error))
        return TRUE;
    if (call->remedy == NEEDS_NEW_TOKEN)
        drop_token(call, FALSE);
    return FALSE;
}

/* Asks the NameNodes in turn. One that times out ends this attempt, and the next begins with another. */
static gboolean ask_active(Call *call, const char *target, MetaResponse *response, GError **error)
{
    MetaHdfsCluster *cluster = call->cluster;
    guint count = cluster->name_nodes->len;
    guint first = cluster->active;
    for (guint step = 0;; step++) {
        g_autoptr(GError) failure = NULL;
        guint index = (first + step) % count;
        call->name_node = cluster->name_nodes->pdata[index];
        if (ask_name_node(call, target, response, &failure))
            return TRUE;
        if (call->remedy != ASK_ANOTHER)
            return meta_pass_on(&failure, error);
        cluster->active = (index + 1) % count;
        if (step + 1 < count && failure->code != ETIMEDOUT)
            continue;
        return meta_fail(error, failure->code, "%s%s", failure->message,
                         cluster->is_guessed
                             ? "; HADOOP_CONF_DIR, or a webhdfs:// URI, gives the NameNode's HTTP address"
                             : "");
    }
}

/*
 * The NameNode puts what the DataNode needs into the URL. Our own ticket goes only back to the same server,
 * as with HttpFS. Sets `*host`.
 */
static gboolean follow_redirect(const Call *call, char **host, MetaResponse *response, GError **error)
{
    g_autofree char *url = g_strdup(meta_response_header(response, "Location"));
    g_autofree char *scheme = NULL;
    if (response->status != 307 || url == NULL ||
        !g_uri_split_network(url, G_URI_FLAGS_ENCODED, &scheme, host, NULL, NULL))
        return meta_fail(error, EIO, "%s named no DataNode", call->name_node);
    if (g_str_has_prefix(call->name_node, "https:") && !g_str_equal(scheme, "https"))
        return meta_fail(error, EIO, "%s leads to a DataNode without TLS", call->name_node);
    MetaRequest request = *call->request;
    request.url = url;
    request.negotiates = call->token == NULL && call->cluster->uses_kerberos &&
                         g_str_has_prefix(url, call->name_node) && url[strlen(call->name_node)] == '/';
    if (!exchange(request, response, error))
        return FALSE;
    g_autofree char *server = g_strconcat("the DataNode ", *host, NULL);
    if (response->status / 100 != 2 && explain_refusal(response, server, error) == NEEDS_NEW_TOKEN)
        drop_token(call, FALSE);
    return response->status / 100 == 2;
}

static gboolean operate(Call *call, const char *target, char **data_node, MetaResponse *response,
                        GError **error)
{
    if (!ask_active(call, target, response, error))
        return FALSE;
    gboolean has_data =
        call->request->body.data != NULL || (response->status == 307 && strstr(target, "?op=OPEN") != NULL);
    if (has_data)
        return follow_redirect(call, data_node, response, error);
    return response->status != 307 || (explain_refusal(response, call->name_node, error), FALSE);
}

gboolean meta_hdfs_try(MetaService *service, const MetaRequest *request, MetaResponse *response,
                       GError **error)
{
    Call call = {.cluster = META_SERVICE_OWNER(MetaHdfsStorage, service)->cluster, .request = request};
    g_autofree char *data_node = NULL;
    g_autoptr(GError) failure = NULL;
    gboolean ok = operate(&call, request->url, &data_node, response, &failure);
    /* The NameNode takes minutes to learn that a DataNode is dead. */
    if (!ok && data_node != NULL && response->transient && response->status == 0) {
        g_autoptr(GString) target = g_string_append(g_string_new(request->url), "&excludedatanodes=");
        g_string_append_uri_escaped(target, data_node, NULL, FALSE);
        g_clear_pointer(&data_node, g_free);
        ok = operate(&call, target->str, &data_node, response, NULL);
        response->transient = !ok;
    }
    g_free(call.token);
    return ok || meta_pass_on(&failure, error);
}

MetaJson *meta_hdfs_ask(MetaHdfsStorage *hdfs, const char *method, const char *path, char *url,
                        GError **error)
{
    g_autofree char *own_url = url;
    const MetaRequest request = {.method = method, .path = path, .url = own_url, .limit = META_MAX_JSON_SIZE};
    g_auto(MetaResponse) response = {0};
    if (own_url == NULL || !meta_service_send(&hdfs->service, &request, &response, error))
        return NULL;
    MetaJson *json = response.body->len > 0 || response.oversized ? meta_response_json(&response)
                                                                  : meta_json_new(META_JSON_OBJECT, NULL);
    if (json == NULL)
        meta_fail(error, EIO, "the answer is not WebHDFS's JSON; is that the NameNode's HTTP port?");
    return json;
}
