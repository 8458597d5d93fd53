#include "meta/catalog/rest/client.h"

#include "meta/base/limits.h"
#include "meta/net/signing.h"

/* A shorter word of a header tells nothing, and may be in any message. */
#define MIN_SECRET_LENGTH 4

/* A server may quote the request. A header's last word is all that is secret in "Bearer TOKEN". */
static gboolean quotes_header(const char *message, MetaProperties *headers)
{
    g_autoptr(GList) values = g_hash_table_get_values(headers);
    for (const GList *value = values; value != NULL; value = value->next) {
        const char *space = strrchr(value->data, ' ');
        const char *word = space != NULL ? space + 1 : value->data;
        if (strlen(word) >= MIN_SECRET_LENGTH && strstr(message, word) != NULL)
            return TRUE;
    }
    return strcasestr(message, "bearer") != NULL;
}

static gboolean explain_refusal(const MetaRequest *request, MetaResponse *response, GError **error)
{
    g_autoptr(MetaJson) json = meta_response_json(response);
    const char *type = meta_json_text(json, "resourceType");
    const char *message = meta_json_text(json, "message");
    /* A bare 404 is any web server's answer to a wrong uri. */
    if (response->status == 404 && (type != NULL || meta_json_get(json, "code") != NULL))
        return meta_fail(error, g_strcmp0(type, "SNAPSHOT") == 0 ? ENODATA : ENOENT,
                         "the catalog has no such thing (%s: HTTP 404)", request->path);
    g_autoptr(GError) cause = NULL;
    meta_response_fail(response, "the catalog", &cause);
    gboolean is_quoted = message != NULL && response->status != 401 &&
                         strstr(request->path, "Token") == NULL && !quotes_header(message, request->headers);
    return meta_fail(error, cause->code, "%s (%s: HTTP %ld)%s%.*s", cause->message, request->path,
                     response->status, is_quoted ? ": " : "", is_quoted ? meta_quoted_length(message) : 0,
                     is_quoted ? message : "");
}

static gboolean try_request(MetaService *service, const MetaRequest *request, MetaResponse *response,
                            GError **error)
{
    const MetaRestCatalog *rest = META_SERVICE_OWNER(MetaRestCatalog, service);
    g_auto(GStrv) parts = g_strsplit_set(request->url, "?=", 3);
    g_autofree char *value = parts[1] != NULL ? g_uri_unescape_string(parts[2], NULL) : NULL;
    const MetaDlfRequest subject = {.method = request->method,
                                    .action = *request->path != '\0' ? request->path : "GetConfig",
                                    .host = rest->host,
                                    .path = parts[0],
                                    .parameter = parts[1],
                                    .value = value,
                                    .body = request->body};
    g_autoptr(MetaCredentials) used = NULL;
    g_autoptr(MetaProperties) proof = meta_rest_auth_headers(rest->auth, subject, &used, error);
    if (proof == NULL)
        return FALSE;
    g_autoptr(MetaProperties) headers = meta_properties_new();
    g_autofree char *url = g_strconcat(rest->base, request->url, NULL);
    meta_properties_copy_from(headers, rest->catalog.options, "header.");
    meta_properties_set(headers, "Content-Type", request->body.data != NULL ? "application/json" : NULL);
    meta_properties_copy_from(headers, proof, "");
    MetaRequest whole = *request;
    whole.path = subject.action;
    whole.url = url;
    whole.headers = headers;
    if (!meta_http_exchange(&whole, response, error))
        return FALSE;
    if (response->status / 100 == 2)
        return TRUE;
    explain_refusal(&whole, response, error);
    response->transient |=
        used != NULL && response->status == 401 && meta_keyring_replace(rest->auth->keyring, used);
    return FALSE;
}

static char *with_parameter(const char *url, const char *parameter, const char *value)
{
    GString *whole = g_string_new(url);
    if (value != NULL) {
        g_string_append_printf(whole, "?%s=", parameter);
        g_string_append_uri_escaped(whole, value, NULL, FALSE);
    }
    return g_string_free(whole, FALSE);
}

gboolean meta_rest_connect(MetaRestCatalog *rest, GError **error)
{
    MetaCatalog *catalog = &rest->catalog;
    const char *given = meta_properties_get(catalog->options, "uri", "");
    rest->base = g_strconcat(strstr(given, "://") != NULL ? "" : "http://", given, NULL);
    g_autoptr(GUri) uri = meta_endpoint_parse(rest->base);
    if (uri == NULL)
        return meta_fail(error, EINVAL,
                         "a rest catalog needs a uri of the form http[s]://HOST[:PORT][/PATH]");
    while (g_str_has_suffix(rest->base, "/"))
        *strrchr(rest->base, '/') = '\0';
    rest->host = meta_host_header(uri);
    rest->service =
        (MetaService){.try = try_request,
                      .probe_url = with_parameter("/v1/config", "warehouse",
                                                  meta_properties_get(catalog->options, "warehouse", NULL)),
                      .max_attempts = META_DEFAULT_ATTEMPTS,
                      .timeout = catalog->timeout,
                      .health = meta_health_of("the catalog", rest->base),
                      .listener = &catalog->listener};
    rest->auth = meta_rest_auth_new(catalog->options, error);
    return rest->auth != NULL;
}

MetaJson *meta_rest_get(MetaRestCatalog *rest, const char *operation, const char *url, const char *parameter,
                        const char *value, GError **error)
{
    g_autofree char *whole = with_parameter(url, parameter, value);
    const MetaRequest request = {
        .method = "GET", .path = operation, .url = whole, .limit = META_MAX_JSON_SIZE};
    g_auto(MetaResponse) response = {0};
    if (!meta_service_send(&rest->service, &request, &response, error))
        return NULL;
    MetaJson *json = meta_response_json(&response);
    if (json == NULL)
        meta_fail(error, EIO, "the catalog's answer to %s is not a JSON object within the limits", operation);
    return json;
}
