/* Settings by key, as catalogs and Hadoop have them. Keys match in any letter case. Values can be secret. */
#pragma once

#include "meta/base/json.h"

typedef GHashTable MetaProperties;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaProperties, g_hash_table_unref)

MetaProperties *meta_properties_new(void);

/* Copies both, without the spaces around them. A NULL or empty value unsets the key. */
void meta_properties_set(MetaProperties *properties, const char *key, const char *value);

/* Sets each key of `from` that starts with `prefix`, without that. `from` may be NULL. */
void meta_properties_copy_from(MetaProperties *properties, MetaProperties *from, const char *prefix);
/* Sets each member of an object whose value is a string, a number, a boolean or null. */
void meta_properties_copy_json(MetaProperties *properties, const MetaJson *object);

const char *meta_properties_get(MetaProperties *properties, const char *key, const char *fallback);
/* The value of the first of `keys`, a list with spaces, that is set; or NULL. */
const char *meta_properties_first(MetaProperties *properties, const char *keys);
/* The first key that the regular expression matches in any letter case; or NULL. */
const char *meta_properties_find_key(MetaProperties *properties, const char *pattern);

/* Leaves `*flag` as it is unless one of `keys` is set. */
gboolean meta_properties_flag(MetaProperties *properties, const char *keys, gboolean *flag, GError **error);

/* The error for a key whose meaning cannot be ignored. `harm` says what would happen if it were. */
gboolean meta_properties_refuse(const char *key, const char *harm, GError **error);
