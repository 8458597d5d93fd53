#include "meta/storage/s3/sign.h"

#define ALGORITHM "AWS4-HMAC-SHA256"
#define DIGEST_SIZE 32

/* As the Host header has it. */
static char *host_of(GUri *url)
{
    int usual_port = g_str_equal(g_uri_get_scheme(url), "https") ? 443 : 80;
    g_autofree char *name = g_ascii_strdown(g_uri_get_host(url), -1);
    GString *host = g_string_new(NULL);
    g_string_printf(host, strchr(name, ':') != NULL ? "[%s]" : "%s", name);
    if (g_uri_get_port(url) > 0 && g_uri_get_port(url) != usual_port)
        g_string_append_printf(host, ":%d", g_uri_get_port(url));
    return g_string_free(host, FALSE);
}

/* Without spaces at its ends, and with one for each run of them. */
static void append_trimmed(GString *text, const char *value)
{
    for (const char *at = value + strspn(value, " "); *at != '\0'; at++)
        if (at[0] != ' ' || (at[1] != ' ' && at[1] != '\0'))
            g_string_append_c(text, *at);
}

/* The key comes from the secret by way of each part of the scope in turn. */
static char *signature_of(const char *text, const char *secret, const char *scope)
{
    g_autoptr(GString) key = g_string_append(g_string_new("AWS4"), secret);
    g_auto(GStrv) parts = g_strsplit(scope, "/", -1);
    for (char **part = parts; *part != NULL; part++) {
        g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_SHA256, (const guchar *)key->str, key->len);
        g_hmac_update(hmac, (const guchar *)*part, -1);
        g_string_set_size(key, DIGEST_SIZE);
        g_hmac_get_digest(hmac, (guint8 *)key->str, &key->len);
    }
    return g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)key->str, key->len, text, -1);
}

GStrv meta_s3_sign(const MetaS3Request *request, const char *region, const MetaS3Credentials *credentials,
                   GDateTime *now)
{
    g_autoptr(GUri) url = g_uri_parse(request->url, G_URI_FLAGS_ENCODED, NULL);
    g_autofree char *host = host_of(url);
    g_autofree char *time = g_date_time_format(now, "%Y%m%dT%H%M%SZ");
    g_autofree char *body_digest =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, request->body.data, request->body.size);
    /* Sorted by name. The condition is signed so that nothing on the way can drop it unnoticed. */
    const char *const headers[][2] = {
        {"Content-Type", request->body.data != NULL ? "application/octet-stream" : NULL},
        {"Host", host},
        {"If-None-Match", request->only_if_absent ? "*" : NULL},
        {"x-amz-content-sha256", body_digest},
        {"x-amz-date", time},
        {"x-amz-security-token", credentials->token}};

    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) canonical = g_string_new(NULL);
    g_string_printf(canonical, "%s\n%s\n%s\n", request->method, g_uri_get_path(url),
                    g_uri_get_query(url) != NULL ? g_uri_get_query(url) : "");
    for (gsize i = 0; i < G_N_ELEMENTS(headers); i++) {
        if (headers[i][1] == NULL)
            continue;
        g_autofree char *line = g_strconcat(headers[i][0], ": ", headers[i][1], NULL);
        g_strv_builder_add(lines, line);
        g_autofree char *name = g_ascii_strdown(headers[i][0], -1);
        g_string_append_printf(names, "%s%s", names->len > 0 ? ";" : "", name);
        g_string_append_printf(canonical, "%s:", name);
        append_trimmed(canonical, headers[i][1]);
        g_string_append_c(canonical, '\n');
    }
    g_string_append_printf(canonical, "\n%s\n%s", names->str, body_digest);

    g_autofree char *scope = g_strdup_printf("%.8s/%s/s3/aws4_request", time, region);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, canonical->str, -1);
    g_autofree char *text = g_strjoin("\n", ALGORITHM, time, scope, digest, NULL);
    g_autofree char *signature = signature_of(text, credentials->secret, scope);
    g_autofree char *authorization =
        g_strdup_printf("Authorization: " ALGORITHM " Credential=%s/%s, SignedHeaders=%s, Signature=%s",
                        credentials->key_id, scope, names->str, signature);
    g_strv_builder_add(lines, authorization);
    return g_strv_builder_end(lines);
}
