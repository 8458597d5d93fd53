#include "meta/storage/s3/s3.h"

#include "meta/storage/s3/operations.h"

static void s3_clear(MetaStorage *storage)
{
    g_free(((MetaS3Storage *)storage)->bucket);
    g_free(((MetaS3Storage *)storage)->prefix);
}

static const MetaStorageOps s3_ops = {.list = meta_s3_list,
                                      .stat = meta_s3_stat,
                                      .open = meta_s3_open,
                                      .read = meta_s3_read,
                                      .clear = s3_clear,
                                      .create = meta_s3_create,
                                      .replace = meta_s3_replace,
                                      .remove = meta_s3_remove};

MetaStorage *meta_s3_new(const char *location, GError **error)
{
    const MetaS3Settings *settings = meta_s3_settings(error);
    if (settings == NULL)
        return NULL;
    if (g_str_has_prefix(location, "oss:")) {
        meta_fail(error, EINVAL,
                  "an oss:// location needs its endpoint in AWS_ENDPOINT_URL or the AWS profile");
        return NULL;
    }
    g_auto(GStrv) parts = g_strsplit(location + strlen("s3://"), "/", 2);
    /* Not quoted: Hadoop once took s3a://KEY:SECRET@BUCKET. */
    if (parts[0] == NULL || !meta_s3_is_word(parts[0])) {
        meta_fail(error, EINVAL, "an S3 location has the form s3://BUCKET/PATH, with no keys, host or port");
        return NULL;
    }
    MetaS3Storage *s3 = g_atomic_rc_box_new(MetaS3Storage);
    *s3 = (MetaS3Storage){.storage = {.ops = &s3_ops, .location = g_strdup(location), .remote = TRUE},
                          .settings = settings,
                          .bucket = g_strdup(parts[0]),
                          .prefix = g_strdup(parts[1] != NULL ? parts[1] : ""),
                          .health = meta_s3_health_of(parts[0])};
    return &s3->storage;
}

gboolean meta_s3_has_scheme(const char *scheme)
{
    if (!g_str_equal(scheme, "oss"))
        return g_strv_contains((const char *[]){"s3", "s3a", "s3n", NULL}, scheme);
    const MetaS3Settings *settings = meta_s3_settings(NULL);
    return settings != NULL && !meta_s3_is_amazon(settings);
}

void meta_s3_anchor_environment(const MetaStorage *storage)
{
    if (storage->ops == &s3_ops)
        meta_s3_settings_pin(((const MetaS3Storage *)storage)->settings);
    static const char *const variables[] = {"AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE",
                                            "AWS_CA_BUNDLE"};
    for (gsize i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *path = g_getenv(variables[i]);
        if (path != NULL && *path != '\0' && *path != '~') {
            g_autofree char *absolute = g_canonicalize_filename(path, NULL);
            g_setenv(variables[i], absolute, TRUE);
        }
    }
}
