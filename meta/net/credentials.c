#include "meta/net/credentials.h"

#define RENEWAL_MARGIN (15 * G_TIME_SPAN_MINUTE)
/* So that the requests of a parallel loop do not each go to the source. */
#define ASKING_INTERVAL G_TIME_SPAN_SECOND

/* They go into headers, where a line break would start another. */
static gboolean is_printable(const char *text)
{
    return text == NULL || g_regex_match_simple("^[ -~]+\\z", text, G_REGEX_RAW, 0);
}

static gboolean parse_expiry(const char *source, const char *text, gint64 *expires_at, GError **error)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, utc);
    if (time == NULL)
        return meta_fail(error, EINVAL, "%s gave an Expiration that is not an ISO 8601 time", source);
    *expires_at = g_date_time_to_unix(time) * G_USEC_PER_SEC;
    return *expires_at > g_get_real_time() ||
           meta_fail(error, EACCES, "%s gave credentials that have expired", source);
}

MetaCredentials *meta_credentials_new(const char *source, const char *key_id, const char *secret,
                                      const char *token, const char *expiry, GError **error)
{
    gint64 expires_at = G_MAXINT64;
    token = token != NULL && *token != '\0' ? token : NULL;
    if (key_id == NULL || secret == NULL) {
        meta_fail(error, EINVAL, "the credentials from %s lack the %s", source,
                  key_id == NULL ? "access key id" : "secret access key");
        return NULL;
    }
    if (!is_printable(key_id) || !is_printable(secret) || !is_printable(token)) {
        meta_fail(error, EINVAL, "the credentials from %s are not printable ASCII", source);
        return NULL;
    }
    if (expiry != NULL && !parse_expiry(source, expiry, &expires_at, error))
        return NULL;
    MetaCredentials *credentials = g_atomic_rc_box_new(MetaCredentials);
    *credentials = (MetaCredentials){g_strdup(key_id), g_strdup(secret), g_strdup(token), expires_at};
    return credentials;
}

MetaCredentials *meta_credentials_from_json(const char *source, const MetaJson *json, const char *secret_key,
                                            const char *token_key, GError **error)
{
    if (json == NULL) {
        meta_fail(error, EINVAL, "%s did not give a JSON object", source);
        return NULL;
    }
    const MetaJson *expiry = meta_json_get(json, "Expiration");
    return meta_credentials_new(source, meta_json_text(json, "AccessKeyId"), meta_json_text(json, secret_key),
                                meta_json_text(json, token_key),
                                expiry == NULL                           ? NULL
                                : meta_json_is(expiry, META_JSON_STRING) ? expiry->text
                                                                         : "",
                                error);
}

static void credentials_clear(gpointer data)
{
    MetaCredentials *credentials = data;
    g_free(credentials->key_id);
    g_free(credentials->secret);
    g_free(credentials->token);
}

void meta_credentials_unref(MetaCredentials *credentials)
{
    g_atomic_rc_box_release_full(credentials, credentials_clear);
}

char *meta_secret_file_read(const char *path, GError **error)
{
    char *text = NULL;
    g_autoptr(GError) failure = NULL;
    if (g_file_get_contents(path, &text, NULL, &failure))
        return g_strstrip(text);
    meta_fail(error, EACCES, "%s", failure->message);
    return NULL;
}

struct MetaKeyring {
    MetaCredentialsFunc find;
    gpointer user;

    GMutex lock; /* guards the rest, and is held during a renewal so that only one runs */
    MetaCredentials *credentials;
    gint64 renew_at;    /* µs since 1970 */
    gint64 replaced_at; /* monotonic */
    GError *failure;    /* of the last renewal */
    gint64 asked_at;    /* monotonic: when the last renewal ended */
};

MetaKeyring *meta_keyring_new(MetaCredentialsFunc find, gpointer user)
{
    MetaKeyring *keyring = g_new(MetaKeyring, 1);
    *keyring = (MetaKeyring){.find = find, .user = user};
    g_mutex_init(&keyring->lock);
    return keyring;
}

void meta_keyring_free(MetaKeyring *keyring)
{
    g_clear_pointer(&keyring->credentials, meta_credentials_unref);
    g_clear_error(&keyring->failure);
    g_mutex_clear(&keyring->lock);
    g_free(keyring);
}

static gboolean renew(MetaKeyring *keyring)
{
    if (keyring->failure != NULL && keyring->failure->code != ECANCELED &&
        g_get_monotonic_time() - keyring->asked_at < ASKING_INTERVAL)
        return FALSE;
    g_clear_error(&keyring->failure);
    MetaCredentials *found = keyring->find(keyring->user, &keyring->failure);
    keyring->asked_at = g_get_monotonic_time();
    if (found != NULL) {
        g_clear_pointer(&keyring->credentials, meta_credentials_unref);
        keyring->credentials = found;
    }
    if (keyring->credentials != NULL) {
        gint64 end = keyring->credentials->expires_at;
        keyring->renew_at = end - CLAMP((end - g_get_real_time()) / 2, 0, RENEWAL_MARGIN);
    }
    return found != NULL;
}

MetaCredentials *meta_keyring_get(MetaKeyring *keyring, GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&keyring->lock);
    /* When a renewal fails, the old ones serve for as long as they last. */
    if (g_get_real_time() >= keyring->renew_at && !renew(keyring) &&
        (keyring->credentials == NULL || g_get_real_time() >= keyring->credentials->expires_at)) {
        /* Callers would take ENOENT for the absence of what they asked for. */
        meta_fail(error, keyring->failure->code == ENOENT ? EIO : keyring->failure->code, "%s",
                  keyring->failure->message);
        return NULL;
    }
    return g_atomic_rc_box_acquire(keyring->credentials);
}

gboolean meta_keyring_replace(MetaKeyring *keyring, const MetaCredentials *rejected)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&keyring->lock);
    if (keyring->credentials == rejected && g_get_monotonic_time() - keyring->replaced_at > ASKING_INTERVAL) {
        renew(keyring);
        keyring->replaced_at = g_get_monotonic_time();
    }
    const MetaCredentials *now = keyring->credentials;
    return !g_str_equal(now->key_id, rejected->key_id) || !g_str_equal(now->secret, rejected->secret) ||
           g_strcmp0(now->token, rejected->token) != 0;
}
