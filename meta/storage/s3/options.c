#include "meta/storage/s3/options.h"

#define S3_PREFIX "^((hadoop\\.)?fs\\.)?s3a?\\."
#define OSS_PREFIX "^(hadoop\\.)?fs\\.oss\\."
/* Those that find keys where we do. */
#define USUAL_PROVIDERS                                                                                      \
    "^(\\s*[\\w.]*(Simple|Temporary|Environment|Instance|Profile|WebIdentity|Default|Container)\\w*\\s*,?)*" \
    "$"

MetaProperties *meta_s3_options_new(MetaProperties *all, gboolean is_oss)
{
    static const char *const s3[] = {"hadoop.fs.s3a.", "fs.s3.", "fs.s3a.", "s3a.", "s3.", NULL};
    static const char *const oss[] = {"hadoop.fs.oss.", "fs.oss.", NULL};
    MetaProperties *options = meta_properties_new();
    for (const char *const *prefix = is_oss ? oss : s3; *prefix != NULL; prefix++)
        meta_properties_copy_from(options, all, *prefix);
    return options;
}

gboolean meta_s3_options_check(MetaProperties *all, GError **error)
{
    static const struct {
        const char *keys;
        const char *allowed; /* values, or NULL */
        const char *harm;
    } rules[] = {
        {S3_PREFIX "(encryption\\.algorithm|server-side-encryption-algorithm)$",
         "^(AES256|SSE-KMS|DSSE-KMS)$", "would write files with other encryption"},
        {S3_PREFIX "encryption\\.context$|" OSS_PREFIX "server-side-", NULL,
         "would write files with other encryption"},
        {S3_PREFIX "aws\\.credentials\\.provider$", USUAL_PROVIDERS,
         "would be to act as someone else; an AWS profile can name a role"},
        {S3_PREFIX "assumed\\.role\\.arn$|" OSS_PREFIX "credentials\\.provider$", NULL,
         "would be to act as someone else"},
        {S3_PREFIX "bucket\\.", NULL, "could reach another store, or as someone else"},
        {S3_PREFIX "proxy\\.host$|" OSS_PREFIX "proxy\\.host$", NULL,
         "would go around the proxy; set https_proxy"},
    };
    /* A setting has several spellings, and can be given in more than one. */
    g_autoptr(MetaProperties) left = meta_properties_new();
    meta_properties_copy_from(left, all, "");
    for (gsize i = 0; i < G_N_ELEMENTS(rules); i++) {
        for (const char *key; (key = meta_properties_find_key(left, rules[i].keys)) != NULL;) {
            if (rules[i].allowed == NULL)
                return meta_properties_refuse(key, rules[i].harm, error);
            g_autofree char *subject = g_strconcat("this value of ", key, NULL);
            if (!g_regex_match_simple(rules[i].allowed, meta_properties_get(left, key, ""), G_REGEX_RAW, 0))
                return meta_properties_refuse(subject, rules[i].harm, error);
            g_hash_table_remove(left, key);
        }
    }
    return TRUE;
}
