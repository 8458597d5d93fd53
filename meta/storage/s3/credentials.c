#include "meta/storage/s3/credentials.h"

#include "meta/base/json.h"
#include "meta/storage/s3/process.h"
#include "meta/storage/s3/settings.h"

#define RENEWAL_MARGIN (15 * G_TIME_SPAN_MINUTE)
/* So that many rejected requests do not each run a credential_process. */
#define REPLACEMENT_INTERVAL G_TIME_SPAN_SECOND

/* They go into headers, where a line break would start another. */
static gboolean is_printable(const char *text)
{
    return text == NULL || g_regex_match_simple("^[ -~]+\\z", text, G_REGEX_RAW, 0);
}

static MetaS3Credentials *credentials_new(const char *source, const char *key_id, const char *secret,
                                          const char *token, GError **error)
{
    token = token != NULL && *token != '\0' ? token : NULL;
    if (key_id == NULL || secret == NULL) {
        meta_fail(error, EINVAL, "the AWS credentials from %s lack the %s", source,
                  key_id == NULL ? "access key id" : "secret access key");
        return NULL;
    }
    if (!is_printable(key_id) || !is_printable(secret) || !is_printable(token)) {
        meta_fail(error, EINVAL, "the AWS credentials from %s are not printable ASCII", source);
        return NULL;
    }
    MetaS3Credentials *credentials = g_atomic_rc_box_new(MetaS3Credentials);
    *credentials = (MetaS3Credentials){g_strdup(key_id), g_strdup(secret), g_strdup(token), G_MAXINT64};
    return credentials;
}

static void credentials_clear(gpointer data)
{
    MetaS3Credentials *credentials = data;
    g_free(credentials->key_id);
    g_free(credentials->secret);
    g_free(credentials->token);
}

void meta_s3_credentials_unref(MetaS3Credentials *credentials)
{
    g_atomic_rc_box_release_full(credentials, credentials_clear);
}

static gboolean read_expiry(MetaS3Credentials *credentials, const cJSON *json, GError **error)
{
    if (meta_json_get(json, "Expiration") == NULL)
        return TRUE;
    const char *text = meta_json_text(json, "Expiration");
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = text != NULL ? g_date_time_new_from_iso8601(text, utc) : NULL;
    if (time == NULL)
        return meta_fail(error, EINVAL, "credential_process gave an Expiration that is not an ISO 8601 time");
    credentials->expires_at = g_date_time_to_unix(time) * G_USEC_PER_SEC;
    return credentials->expires_at > g_get_real_time() ||
           meta_fail(error, EACCES, "credential_process gave credentials that have expired");
}

static MetaS3Credentials *from_process(const char *command, GError **error)
{
    g_autoptr(GString) output = meta_s3_run_process(command, error);
    if (output == NULL)
        return NULL;
    g_autoptr(cJSON) json = meta_json_parse(meta_slice_of_text(output), NULL);
    gint64 version = 0;
    if (json == NULL || !meta_json_as_int(meta_json_get(json, "Version"), &version) || version != 1) {
        meta_fail(error, EINVAL, "credential_process did not print a JSON object with \"Version\": 1");
        return NULL;
    }
    g_autoptr(MetaS3Credentials) credentials =
        credentials_new("credential_process", meta_json_text(json, "AccessKeyId"),
                        meta_json_text(json, "SecretAccessKey"), meta_json_text(json, "SessionToken"), error);
    return credentials != NULL && read_expiry(credentials, json, error) ? g_steal_pointer(&credentials)
                                                                        : NULL;
}

static MetaS3Credentials *from_section(const char *source, GHashTable *section, GError **error)
{
    return credentials_new(source, g_hash_table_lookup(section, "aws_access_key_id"),
                           g_hash_table_lookup(section, "aws_secret_access_key"),
                           g_hash_table_lookup(section, "aws_session_token"), error);
}

/* The CLI prefers these to the profile's keys, so to pass over them would be to act as someone else. */
static gboolean check_needs_no_login(const MetaS3Profile *profile, GError **error)
{
    static const char *const keys[] = {"role_arn", "sso_session", "sso_start_url", "login_session"};
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
        if (meta_s3_profile_get(profile, NULL, keys[i]) != NULL)
            return meta_fail(error, ENOTSUP,
                             "the AWS profile \"%s\" has %s, which is not supported; use another that has "
                             "credential_process = aws configure export-credentials --profile %s",
                             profile->name, keys[i], profile->name);
    return TRUE;
}

MetaS3Credentials *meta_s3_credentials_find(const MetaS3Profile *profile, GError **error)
{
    const char *key_id = meta_s3_profile_get(profile, "AWS_ACCESS_KEY_ID", NULL);
    const char *command = meta_s3_profile_get(profile, NULL, "credential_process");
    if (key_id != NULL)
        return credentials_new("the environment", key_id,
                               meta_s3_profile_get(profile, "AWS_SECRET_ACCESS_KEY", NULL),
                               meta_s3_profile_get(profile, "AWS_SESSION_TOKEN", NULL), error);
    if (!check_needs_no_login(profile, error))
        return NULL;
    if (g_hash_table_contains(profile->credentials, "aws_access_key_id"))
        return from_section("the credentials file", profile->credentials, error);
    if (command != NULL)
        return from_process(command, error);
    if (g_hash_table_contains(profile->config, "aws_access_key_id"))
        return from_section("the config file", profile->config, error);
    meta_fail(
        error, EACCES,
        "no AWS credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or give the profile \"%s\" "
        "keys or a credential_process",
        profile->name);
    return NULL;
}

static struct {
    GMutex lock; /* guards the rest, and is held during a renewal so that only one runs */
    MetaS3Credentials *credentials;
    gint64 renew_at;
    gint64 replaced_at;
} current;

static gboolean renew(GError **error)
{
    g_auto(GStrv) environment = g_get_environ();
    g_autoptr(MetaS3Profile) profile = meta_s3_profile_load(environment, error);
    /* If the profile has been turned to another store, its keys are not for this one. */
    g_autoptr(MetaS3Settings) settings = profile != NULL ? meta_s3_settings_new(profile, error) : NULL;
    MetaS3Credentials *found = settings != NULL ? meta_s3_credentials_find(profile, error) : NULL;
    if (found != NULL) {
        g_clear_pointer(&current.credentials, meta_s3_credentials_unref);
        current.credentials = found;
    }
    if (current.credentials != NULL) {
        gint64 end = current.credentials->expires_at;
        current.renew_at = end - CLAMP((end - g_get_real_time()) / 2, 0, RENEWAL_MARGIN);
    }
    return found != NULL;
}

MetaS3Credentials *meta_s3_credentials(GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&current.lock);
    g_autoptr(GError) failure = NULL;
    /* When a renewal fails, the old ones serve for as long as they last. */
    if (g_get_real_time() >= current.renew_at && !renew(&failure) &&
        (current.credentials == NULL || g_get_real_time() >= current.credentials->expires_at)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    return g_atomic_rc_box_acquire(current.credentials);
}

gboolean meta_s3_credentials_replace(const MetaS3Credentials *rejected)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&current.lock);
    if (current.credentials == rejected &&
        g_get_monotonic_time() - current.replaced_at > REPLACEMENT_INTERVAL) {
        renew(NULL);
        current.replaced_at = g_get_monotonic_time();
    }
    return !g_str_equal(current.credentials->key_id, rejected->key_id) ||
           !g_str_equal(current.credentials->secret, rejected->secret) ||
           g_strcmp0(current.credentials->token, rejected->token) != 0;
}
