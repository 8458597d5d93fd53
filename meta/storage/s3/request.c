#include "meta/storage/s3/request.h"

#include "meta/base/name.h"
#include "meta/storage/s3/xml.h"

char *meta_s3_key(const MetaS3Storage *s3, const char *path, GError **error)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    for (char **name = names; *name != NULL; name++) {
        if (**name == '\0' || g_str_equal(*name, ".") || g_str_equal(*name, "..")) {
            meta_fail(error, EACCES, "the path is not a plain one inside the table");
            return NULL;
        }
    }
    return meta_path_join(s3->prefix, path);
}

char *meta_s3_object_url(const MetaS3Storage *s3, const char *path, GError **error)
{
    g_autofree char *key = meta_s3_key(s3, path, error);
    return key != NULL ? meta_s3_url(s3->settings, s3->bucket, key) : NULL;
}

/* All that is kept of a refusal. The rest can quote the request, session token included. */
typedef struct {
    char code[64];
    char region[64];
} Refusal;

static void note_element(const char *path, const char *text, gpointer user)
{
    Refusal *refusal = user;
    if (g_str_equal(path, "Error/Code") && meta_s3_is_word(text))
        g_strlcpy(refusal->code, text, sizeof refusal->code);
    else if (g_str_equal(path, "Error/Region") && meta_s3_is_word(text))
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
        {NULL, 401, EACCES, FINAL, "access denied"},
        {NULL, 403, EACCES, FINAL, "access denied"},
        {NULL, 408, ETIMEDOUT, TRANSIENT, "the store timed out"},
        {NULL, 412, EEXIST, FINAL, "it exists already"},
        {NULL, 416, ERANGE, FINAL, "the range is outside the object"},
        {NULL, 429, EHOSTUNREACH, TRANSIENT, "the store is throttling requests"},
        {NULL, 501, ENOTSUP, FINAL, "the store does not support the request"},
        {NULL, 502, EHOSTUNREACH, TRANSIENT, "a gateway cannot reach the store"},
        {NULL, 503, EHOSTUNREACH, TRANSIENT, "the store is throttling requests or unavailable"},
        {NULL, 504, ETIMEDOUT, TRANSIENT, "a gateway timed out waiting for the store"},
    };
    static const Meaning failed = {NULL, 0, EIO, TRANSIENT, "the store failed"};
    static const Meaning refused = {NULL, 0, EIO, FINAL, "the store refused the request"};
    for (gsize i = 0; i < G_N_ELEMENTS(meanings); i++)
        if (meanings[i].code != NULL ? g_str_equal(meanings[i].code, code) : meanings[i].status == status)
            return &meanings[i];
    return status >= 500 ? &failed : &refused;
}

static gboolean check_region(const MetaS3Storage *s3, const MetaS3Response *response, const Refusal *refusal,
                             GError **error)
{
    const char *ours = s3->settings->region;
    const char *header = response->bucket_region;
    const char *theirs = header != NULL && meta_s3_is_word(header) ? header : refusal->region;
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

static gboolean explain_refusal(const MetaS3Storage *s3, const MetaS3Request *request,
                                const MetaS3Credentials *credentials, MetaS3Response *response,
                                GError **error)
{
    Refusal refusal = {"", ""};
    meta_s3_xml_read(meta_slice_of_text(response->body), note_element, &refusal);
    if (response->status == 404 && g_str_equal(refusal.code, "NoSuchKey"))
        return meta_fail(error, ENOENT, "%s", g_strerror(ENOENT));
    if (!check_region(s3, response, &refusal, error))
        return FALSE;
    const Meaning *meaning = meaning_of(response->status, refusal.code);
    response->transient = meaning->remedy == TRANSIENT ||
                          (meaning->remedy == NEEDS_OTHER_KEYS && meta_s3_credentials_replace(credentials));
    return meta_fail(error, meaning->number, "%s (%s in bucket %s: HTTP %ld%s%s)", meaning->words,
                     request->method, s3->bucket, response->status, *refusal.code != '\0' ? " " : "",
                     refusal.code);
}

gboolean meta_s3_try(const MetaS3Storage *s3, const MetaS3Request *request, MetaS3Response *response,
                     GError **error)
{
    g_autoptr(MetaS3Credentials) credentials = meta_s3_credentials(error);
    return credentials != NULL && meta_s3_exchange(s3->settings, credentials, request, response, error) &&
           (response->status / 100 == 2 || explain_refusal(s3, request, credentials, response, error));
}
