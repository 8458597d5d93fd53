#include "meta/storage/s3/account.h"

#include "meta/storage/s3/credentials.h"
#include "meta/storage/s3/options.h"

/* What the catalog vends for this store; nothing if it has no vendor. */
static MetaProperties *fetch_token(const MetaS3Account *account, gint64 *expires_at, GError **error)
{
    const MetaVendor *vendor = &account->context->vendor;
    *expires_at = G_MAXINT64;
    g_autoptr(MetaProperties) all =
        vendor->vend != NULL ? vendor->vend(vendor->user, expires_at, error) : meta_properties_new();
    return all != NULL && meta_s3_options_check(all, error) ? meta_s3_options_new(all, account->is_oss)
                                                            : NULL;
}

static MetaS3Profile *load_profile(GError **error)
{
    g_auto(GStrv) environment = g_get_environ();
    return meta_s3_profile_load(environment, error);
}

static MetaS3Settings *read_settings(const MetaS3Account *account, const MetaS3Profile *profile,
                                     MetaProperties *token, GError **error)
{
    g_autoptr(MetaProperties) options = meta_s3_options_new(account->context->options, account->is_oss);
    meta_properties_copy_from(options, token, "");
    if (!account->is_oss || g_hash_table_contains(options, "endpoint"))
        return meta_s3_settings_new(profile, options, error);
    meta_fail(
        error, EINVAL,
        "an oss:// location needs its endpoint in fs.oss.endpoint, AWS_ENDPOINT_URL or the AWS profile");
    return NULL;
}

static gboolean has_keys(MetaProperties *options)
{
    return meta_properties_first(options, META_S3_KEY_ID_OPTIONS " " META_S3_SECRET_OPTIONS) != NULL;
}

static MetaCredentials *from_options(const char *source, MetaProperties *options, gint64 expires_at,
                                     GError **error)
{
    MetaCredentials *found =
        meta_credentials_new(source, meta_properties_first(options, META_S3_KEY_ID_OPTIONS),
                             meta_properties_first(options, META_S3_SECRET_OPTIONS),
                             meta_properties_first(options, META_S3_TOKEN_OPTIONS), NULL, error);
    if (found != NULL)
        found->expires_at = expires_at;
    return found;
}

static MetaCredentials *find_credentials(gpointer user, GError **error)
{
    MetaS3Account *account = user;
    gint64 expires_at = account->unused_token_expiry;
    g_autoptr(MetaProperties) token = g_steal_pointer(&account->unused_token);
    if (token == NULL && (token = fetch_token(account, &expires_at, error)) == NULL)
        return NULL;
    if (has_keys(token))
        return from_options("the catalog's token", token, expires_at, error);
    /* Amazon's keys are not for Aliyun. */
    g_autoptr(MetaProperties) options = meta_s3_options_new(account->context->options, account->is_oss);
    if (has_keys(options) || account->is_oss)
        return from_options("the catalog's options", options, G_MAXINT64, error);
    g_autoptr(MetaS3Profile) profile = load_profile(error);
    /* If the profile has been turned to another store, its keys are not for this one. */
    g_autoptr(MetaS3Settings) settings =
        profile != NULL ? read_settings(account, profile, token, error) : NULL;
    return settings != NULL ? meta_s3_credentials_find(profile, error) : NULL;
}

static void account_free(MetaS3Account *account)
{
    g_clear_pointer(&account->settings, meta_s3_settings_free);
    g_clear_pointer(&account->unused_token, g_hash_table_unref);
    meta_keyring_free(account->keyring);
    g_free(account);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaS3Account, account_free)

static gpointer account_new(MetaStorageContext *context, const char *name, GError **error)
{
    g_autoptr(MetaS3Account) account = g_new0(MetaS3Account, 1);
    account->context = context;
    account->is_oss = g_str_equal(name, "oss");
    account->keyring = meta_keyring_new(find_credentials, account);
    account->unused_token = fetch_token(account, &account->unused_token_expiry, error);
    g_autoptr(MetaS3Profile) profile = account->unused_token != NULL ? load_profile(error) : NULL;
    account->settings =
        profile != NULL ? read_settings(account, profile, account->unused_token, error) : NULL;
    if (account->settings == NULL)
        return NULL;
    account->forbids_overwrite = account->is_oss || meta_s3_is_aliyun(account->settings);
    return g_steal_pointer(&account);
}

MetaS3Account *meta_s3_account(MetaStorageContext *context, gboolean is_oss, GError **error)
{
    static const MetaContextPart kind = {account_new, (GDestroyNotify)account_free};
    return meta_storage_context_part(context, &kind, is_oss ? "oss" : "s3", error);
}
