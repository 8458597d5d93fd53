/* The keys that sign requests, and their renewal. No error from here quotes a secret. */
#pragma once

#include "meta/base/json.h"

/* An immutable g_atomic_rc_box. */
typedef struct {
    char *key_id;
    char *secret;
    char *token;       /* NULL without a session */
    gint64 expires_at; /* µs since 1970; G_MAXINT64 if not known */
} MetaCredentials;

/* `source` says in messages where they are from. `expiry` is an ISO 8601 time, or NULL. */
MetaCredentials *meta_credentials_new(const char *source, const char *key_id, const char *secret,
                                      const char *token, const char *expiry, GError **error);
/* From a document with AccessKeyId, Expiration, and the other two under these keys. `json` may be NULL. */
MetaCredentials *meta_credentials_from_json(const char *source, const MetaJson *json, const char *secret_key,
                                            const char *token_key, GError **error);
void meta_credentials_unref(MetaCredentials *credentials);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaCredentials, meta_credentials_unref)

/* What a file of a token or of keys holds, without the white space around it. */
char *meta_secret_file_read(const char *path, GError **error);

/* The current credentials of one source, renewed when asked for near their end and never by a timer. */
typedef struct MetaKeyring MetaKeyring;
typedef MetaCredentials *(*MetaCredentialsFunc)(gpointer user, GError **error);

MetaKeyring *meta_keyring_new(MetaCredentialsFunc find, gpointer user);
void meta_keyring_free(MetaKeyring *keyring);
MetaCredentials *meta_keyring_get(MetaKeyring *keyring, GError **error);

/* After a server has rejected `rejected`: looks again, and says whether there now are others to try. */
gboolean meta_keyring_replace(MetaKeyring *keyring, const MetaCredentials *rejected);
