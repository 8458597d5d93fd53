/* A Kerberos session with a service, from the user's ticket, through GSSAPI. For one thread at a time. */
#pragma once

#include "meta/base/error.h"
#include "meta/base/slice.h"

typedef struct MetaKerberos MetaKerberos;

/* `principal` is the service's, as "hive/host@REALM". */
MetaKerberos *meta_kerberos_new(const char *principal, GError **error);
void meta_kerberos_free(MetaKerberos *kerberos);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaKerberos, meta_kerberos_free)

/* Answers the server's last token, which is empty at first. `*is_done` once both sides are proven. */
gboolean meta_kerberos_step(MetaKerberos *kerberos, MetaSlice heard, GString *answer, gboolean *is_done,
                            GError **error);

/* Both append to `out`. A message is always signed, and with `is_secret` encrypted too. */
gboolean meta_kerberos_wrap(MetaKerberos *kerberos, MetaSlice message, gboolean is_secret, GString *out,
                            GError **error);
gboolean meta_kerberos_unwrap(MetaKerberos *kerberos, MetaSlice wrapped, GString *out, GError **error);
