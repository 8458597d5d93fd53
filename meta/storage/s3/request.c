#include "meta/storage/s3/request.h"

#include "meta/base/name.h"
#include "meta/base/xml.h"
#include "meta/net/signing.h"
#include "meta/storage/s3/sign.h"

char *meta_s3_key(const MetaS3Storage *s3, const char *path, GError **error)
{
    return meta_path_check_plain(path, error) ? meta_path_join(s3->prefix, path) : NULL;
}

char *meta_s3_object_url(const MetaS3Storage *s3, const char *path, GError **error)
{
    g_autofree char *key = meta_s3_key(s3, path, error);
    return key != NULL ? meta_s3_url(s3->account->settings, s3->bucket, key) : NULL;
}

/* All that is kept of a refusal. The rest can quote the request, session token included. */
typedef struct {
    char code[64];
    char region[64];
} Refusal;

static void note_element(const char *path, const char *text, gpointer user)
{
    Refusal *refusal = user;
    if (g_str_equal(path, "Error/Code") && meta_is_word(text))
        g_strlcpy(refusal->code, text, sizeof refusal->code);
    else if (g_str_equal(path, "Error/Region") && meta_is_word(text))
        g_strlcpy(refusal->region, text, sizeof refusal->region);
}

typedef enum { FINAL, TRANSIENT, NEEDS_OTHER_KEYS } Remedy;

typedef struct {
    const char *code; /* NULL matches by status */
    long status;
    int number;
    Remedy remedy;
    const char *words;
} Meaning;

/* NULL where the status means what it does for any service. */
static const Meaning *meaning_of(long status, const char *code)
{
    static const Meaning meanings[] = {
        {"NoSuchBucket", 0, ENXIO, FINAL, "the bucket does not exist"},
        {"InvalidAccessKeyId", 0, EACCES, NEEDS_OTHER_KEYS,
         "access denied: the store does not know the access key"},
        {"SignatureDoesNotMatch", 0, EACCES, NEEDS_OTHER_KEYS, "access denied: the secret key is wrong"},
        {"ExpiredToken", 0, EACCES, NEEDS_OTHER_KEYS, "access denied: the session token has expired"},
        {"InvalidToken", 0, EACCES, NEEDS_OTHER_KEYS, "access denied: the session token is not valid"},
        {"RequestTimeTooSkewed", 0, EACCES, FINAL,
         "access denied: this machine's clock is too far from the store's"},
        {"InvalidObjectState", 0, EACCES, FINAL, "the object is archived, and must be restored first"},
        {"NotImplemented", 0, ENOTSUP, FINAL, "the store does not support the request"},
        {"RequestTimeout", 0, ETIMEDOUT, TRANSIENT, "the store timed out"},
        {"ConditionalRequestConflict", 0, EIO, TRANSIENT, "another write to it is under way"},
        {"FileAlreadyExists", 0, EEXIST, FINAL, "it exists already"},
        {"SecurityTokenExpired", 0, EACCES, NEEDS_OTHER_KEYS, "access denied: the session token has expired"},
        {"BadDigest", 0, EIO, TRANSIENT, "the object was changed on its way to the store"},
        {NULL, 412, EEXIST, FINAL, "it exists already"},
        {NULL, 416, ERANGE, FINAL, "the range is outside the object"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(meanings); i++)
        if (meanings[i].code != NULL ? g_str_equal(meanings[i].code, code) : meanings[i].status == status)
            return &meanings[i];
    return NULL;
}

static gboolean check_region(const MetaS3Storage *s3, const MetaResponse *response, const Refusal *refusal,
                             GError **error)
{
    const char *ours = s3->account->settings->region;
    const char *header = meta_response_header(response, "x-amz-bucket-region");
    const char *theirs = header != NULL && meta_is_word(header) ? header : refusal->region;
    gboolean redirected = response->status / 100 == 3;
    if ((redirected || response->status == 400) && *theirs != '\0' && !g_str_equal(theirs, ours))
        return meta_fail(error, EIO, "wrong region: the bucket is in %s, not %s; set AWS_REGION=%s", theirs,
                         ours, theirs);
    /* A redirect is never followed: it would take the session token to a host that nobody configured. */
    if (redirected || g_str_equal(refusal->code, "AuthorizationHeaderMalformed") ||
        g_str_equal(refusal->code, "IllegalLocationConstraintException"))
        return meta_fail(error, EIO,
                         "wrong region or endpoint: the bucket is not served here as %s (HTTP %ld)", ours,
                         response->status);
    return TRUE;
}

static gboolean explain_refusal(const MetaS3Storage *s3, const MetaRequest *request,
                                const MetaCredentials *credentials, MetaResponse *response, GError **error)
{
    Refusal refusal = {"", ""};
    meta_xml_read(meta_slice_of_text(response->body), note_element, &refusal);
    if (response->status == 404 && g_str_equal(refusal.code, "NoSuchKey"))
        return meta_fail(error, ENOENT, "%s", g_strerror(ENOENT));
    if (!check_region(s3, response, &refusal, error))
        return FALSE;
    const Meaning *meaning = meaning_of(response->status, refusal.code);
    g_autoptr(GError) cause = NULL;
    if (meaning == NULL) {
        meta_response_fail(response, "the store", &cause);
    } else {
        response->transient =
            meaning->remedy == TRANSIENT ||
            (meaning->remedy == NEEDS_OTHER_KEYS && meta_keyring_replace(s3->account->keyring, credentials));
        meta_fail(&cause, meaning->number, "%s", meaning->words);
    }
    gboolean may_be_absent = response->status == 403 && meaning == NULL &&
                             g_str_equal(request->method, "GET") && strchr(request->url, '?') == NULL;
    return meta_fail(
        error, cause->code, "%s (%s in bucket %s: HTTP %ld%s%s)%s", cause->message, request->method,
        s3->bucket, response->status, *refusal.code != '\0' ? " " : "", refusal.code,
        may_be_absent ? "; without s3:ListBucket, a key that is absent is refused like this too" : "");
}

static MetaProperties *make_headers(const MetaS3Account *account, const MetaRequest *request,
                                    gboolean forbids_overwrite)
{
    MetaProperties *headers = meta_properties_new();
    meta_properties_set(headers, "x-amz-request-payer",
                        account->settings->requester_pays ? "requester" : NULL);
    if (request->body.data == NULL)
        return headers;
    /* A bucket with Object Lock takes no object without a checksum. */
    g_autofree char *checksum = meta_content_md5(request->body);
    meta_properties_set(headers, "Content-MD5", checksum);
    meta_properties_set(headers, "Content-Type", "application/octet-stream");
    meta_properties_copy_from(headers, account->settings->put_headers, "");
    if (request->only_if_absent)
        meta_properties_set(headers, forbids_overwrite ? "x-oss-forbid-overwrite" : "If-None-Match",
                            forbids_overwrite ? "true" : "*");
    return headers;
}

static gboolean exchange(const MetaS3Storage *s3, const MetaRequest *request, gboolean forbids_overwrite,
                         MetaResponse *response, GError **error)
{
    g_autoptr(MetaCredentials) credentials = meta_keyring_get(s3->account->keyring, error);
    if (credentials == NULL)
        return FALSE;
    g_autoptr(MetaProperties) headers = make_headers(s3->account, request, forbids_overwrite);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    MetaRequest whole = *request;
    whole.headers = headers;
    whole.ca_bundle = s3->account->settings->ca_bundle;
    meta_s3_sign(&whole, s3->account->settings->region, "s3", credentials, now);
    return meta_http_exchange(&whole, response, error) &&
           (response->status / 100 == 2 || explain_refusal(s3, request, credentials, response, error));
}

/* Only a scratch file may be sent under a condition that is not proven yet. */
static gboolean is_probe(const MetaRequest *request)
{
    return strstr(request->path, META_TEMPORARY_MARK) != NULL;
}

gboolean meta_s3_try(MetaService *service, const MetaRequest *request, MetaResponse *response, GError **error)
{
    const MetaS3Storage *s3 = META_SERVICE_OWNER(MetaS3Storage, service);
    gboolean forbids_overwrite = s3->account->forbids_overwrite;
    g_autoptr(GError) failure = NULL;
    if (exchange(s3, request, forbids_overwrite, response, &failure))
        return TRUE;
    if (!request->only_if_absent || forbids_overwrite || !is_probe(request) ||
        !g_error_matches(failure, META_ERROR, ENOTSUP))
        return meta_pass_on(&failure, error);
    /* It may be Aliyun under another name, and the probe shows whether it heeds that header. */
    s3->account->forbids_overwrite = TRUE;
    meta_response_clear(response);
    return exchange(s3, request, TRUE, response, error);
}
