#include "meta/storage/s3/settings.h"

#include <string.h>

#define DEFAULT_REGION "us-east-1"
#define DEFAULT_ATTEMPTS 5
#define DEFAULT_TIMEOUT_SECONDS 20
#define MAX_COUNT 3600
#define MOUNTED_STORE_VARIABLE "PAIMONFS_S3_MOUNTED_STORE"

gboolean meta_s3_is_word(const char *word)
{
    return g_regex_match_simple("^[A-Za-z0-9][A-Za-z0-9._-]{0,254}\\z", word, G_REGEX_RAW, 0);
}

static gboolean get_flag(const MetaS3Profile *profile, const char *variable, const char *key)
{
    const char *value = meta_s3_profile_get(profile, variable, key);
    return value != NULL && g_ascii_strcasecmp(value, "true") == 0;
}

static gboolean get_count(const MetaS3Profile *profile, const char *variable, const char *key, guint *count,
                          GError **error)
{
    const char *value = meta_s3_profile_get(profile, variable, key);
    guint64 number = *count;
    if (value != NULL && !g_ascii_string_to_unsigned(value, 10, 1, MAX_COUNT, &number, NULL))
        return meta_fail(error, EINVAL, "%s%s%s must be a number from 1 to %d", variable,
                         key != NULL ? " or " : "", key != NULL ? key : "", MAX_COUNT);
    *count = (guint)number;
    return TRUE;
}

static gboolean read_region(MetaS3Settings *settings, const MetaS3Profile *profile, GError **error)
{
    const char *region = meta_s3_profile_get(profile, "AWS_REGION", NULL);
    region = region != NULL ? region : meta_s3_profile_get(profile, "AWS_DEFAULT_REGION", "region");
    settings->region = g_strdup(region != NULL ? region : DEFAULT_REGION);
    return (meta_s3_is_word(settings->region) && strchr(settings->region, '.') == NULL) ||
           meta_fail(error, EINVAL, "\"%s\" is not the name of a region", settings->region);
}

static const char *given_endpoint(const MetaS3Profile *profile)
{
    if (get_flag(profile, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "ignore_configured_endpoint_urls"))
        return NULL;
    const char *choices[] = {
        meta_s3_profile_get(profile, "AWS_ENDPOINT_URL_S3", NULL),
        meta_s3_profile_get(profile, "AWS_ENDPOINT_URL", NULL),
        g_hash_table_lookup(profile->services, "s3.endpoint_url"),
        meta_s3_profile_get(profile, NULL, "endpoint_url"),
        /* Older guides put it here, for a plug-in. To ignore it would be to ask Amazon. */
        meta_s3_profile_get(profile, NULL, "s3.endpoint_url")};
    for (gsize i = 0; i < G_N_ELEMENTS(choices); i++)
        if (choices[i] != NULL)
            return choices[i];
    return NULL;
}

static char *amazon_endpoint(const MetaS3Profile *profile, const char *region)
{
    return g_strconcat(
        "https://s3", get_flag(profile, "AWS_USE_FIPS_ENDPOINT", "use_fips_endpoint") ? "-fips" : "",
        get_flag(profile, "AWS_USE_DUALSTACK_ENDPOINT", "use_dualstack_endpoint") ? ".dualstack." : ".",
        region, ".amazonaws.com", g_str_has_prefix(region, "cn-") ? ".cn" : "", NULL);
}

static gboolean is_host(const char *host)
{
    return host != NULL &&
           (meta_s3_is_word(host) || (g_hostname_is_ip_address(host) && strchr(host, '%') == NULL));
}

static gboolean read_endpoint(MetaS3Settings *settings, const MetaS3Profile *profile, GError **error)
{
    const char *given = given_endpoint(profile);
    g_autofree char *text = given != NULL ? g_strdup(given) : amazon_endpoint(profile, settings->region);
    GUri *uri = settings->endpoint = g_uri_parse(text, G_URI_FLAGS_ENCODED, NULL);
    settings->endpoint_is_given = given != NULL;
    /* The message does not quote it, since it may hold a password. */
    return (uri != NULL && g_strv_contains((const char *[]){"http", "https", NULL}, g_uri_get_scheme(uri)) &&
            is_host(g_uri_get_host(uri)) && g_uri_get_userinfo(uri) == NULL && g_uri_get_query(uri) == NULL &&
            g_uri_get_fragment(uri) == NULL) ||
           meta_fail(error, EINVAL, "the S3 endpoint must have the form http[s]://HOST[:PORT][/PATH]");
}

static char *name_of_store(const MetaS3Settings *settings)
{
    return settings->endpoint_is_given ? g_uri_to_string(settings->endpoint) : g_strdup("Amazon S3");
}

void meta_s3_settings_pin(const MetaS3Settings *settings)
{
    g_autofree char *name = name_of_store(settings);
    g_setenv(MOUNTED_STORE_VARIABLE, name, TRUE);
}

static gboolean check_pin(const MetaS3Settings *settings, const MetaS3Profile *profile, GError **error)
{
    const char *mounted = meta_s3_profile_get(profile, MOUNTED_STORE_VARIABLE, NULL);
    g_autofree char *name = name_of_store(settings);
    return mounted == NULL || g_str_equal(mounted, name) ||
           meta_fail(error, EINVAL, "the AWS profile now names %s, but this mount is of %s; mount it again",
                     name, mounted);
}

static gboolean read_addressing(MetaS3Settings *settings, const MetaS3Profile *profile, GError **error)
{
    static const char *const names[] = {
        [META_S3_AUTO] = "auto", [META_S3_PATH] = "path", [META_S3_VIRTUAL] = "virtual"};
    const char *style = meta_s3_profile_get(profile, NULL, "s3.addressing_style");
    for (settings->addressing = 0; settings->addressing < G_N_ELEMENTS(names); settings->addressing++)
        if (style == NULL || g_str_equal(style, names[settings->addressing]))
            return TRUE;
    return meta_fail(error, EINVAL, "addressing_style is \"%s\", but must be auto, path or virtual", style);
}

MetaS3Settings *meta_s3_settings_new(const MetaS3Profile *profile, GError **error)
{
    g_autoptr(MetaS3Settings) settings = g_new(MetaS3Settings, 1);
    *settings =
        (MetaS3Settings){.max_attempts = DEFAULT_ATTEMPTS, .timeout_seconds = DEFAULT_TIMEOUT_SECONDS};
    const char *bundle = meta_s3_profile_get(profile, "AWS_CA_BUNDLE", "ca_bundle");
    g_autofree char *expanded = bundle != NULL ? meta_s3_profile_expand(profile, bundle) : NULL;
    settings->ca_bundle = expanded != NULL ? g_canonicalize_filename(expanded, NULL) : NULL;
    return read_region(settings, profile, error) && read_endpoint(settings, profile, error) &&
                   check_pin(settings, profile, error) && read_addressing(settings, profile, error) &&
                   get_count(profile, "AWS_MAX_ATTEMPTS", "max_attempts", &settings->max_attempts, error) &&
                   get_count(profile, "PAIMONFS_S3_TIMEOUT", NULL, &settings->timeout_seconds, error)
               ? g_steal_pointer(&settings)
               : NULL;
}

void meta_s3_settings_free(MetaS3Settings *settings)
{
    g_free(settings->region);
    g_clear_pointer(&settings->endpoint, g_uri_unref);
    g_free(settings->ca_bundle);
    g_free(settings);
}

const MetaS3Settings *meta_s3_settings(GError **error)
{
    static GMutex lock;
    static MetaS3Settings *settings;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    if (settings == NULL) {
        g_auto(GStrv) environment = g_get_environ();
        g_autoptr(MetaS3Profile) profile = meta_s3_profile_load(environment, error);
        settings = profile != NULL ? meta_s3_settings_new(profile, error) : NULL;
    }
    return settings;
}

gboolean meta_s3_is_amazon(const MetaS3Settings *settings)
{
    const char *host = g_uri_get_host(settings->endpoint);
    return g_str_has_suffix(host, ".amazonaws.com") || g_str_has_suffix(host, ".amazonaws.com.cn");
}

static gboolean bucket_goes_in_host(const MetaS3Settings *settings, const char *bucket)
{
    const char *host = g_uri_get_host(settings->endpoint);
    if (settings->addressing == META_S3_PATH || g_hostname_is_ip_address(host) ||
        !g_regex_match_simple("^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$", bucket, G_REGEX_RAW, 0))
        return FALSE;
    /* A wildcard certificate covers one label. */
    if (strchr(bucket, '.') != NULL && g_str_equal(g_uri_get_scheme(settings->endpoint), "https"))
        return FALSE;
    /* Aliyun refuses the path style. */
    return settings->addressing == META_S3_VIRTUAL || !settings->endpoint_is_given ||
           g_str_has_suffix(host, ".aliyuncs.com");
}

char *meta_s3_url(const MetaS3Settings *settings, const char *bucket, const char *key)
{
    GUri *endpoint = settings->endpoint;
    gboolean in_host = bucket_goes_in_host(settings, bucket);
    g_autofree char *host =
        g_strconcat(in_host ? bucket : "", in_host ? "." : "", g_uri_get_host(endpoint), NULL);
    g_autofree char *escaped = g_uri_escape_string(key, "/", FALSE);
    g_autofree char *path =
        g_build_path("/", "/", g_uri_get_path(endpoint), in_host ? "" : bucket, escaped, NULL);
    return g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(endpoint), NULL, host, g_uri_get_port(endpoint),
                      path, NULL, NULL);
}
