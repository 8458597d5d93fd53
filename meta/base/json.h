/* Reading JSON, as Paimon does. */
#pragma once

#include "meta/base/error.h"
#include "meta/base/json-tree.h"
#include "meta/base/slice.h"

/* `text` must be one JSON object, within the limits of limits.h. */
MetaJson *meta_json_parse(MetaSlice text, GError **error);

/* The member `key`, or NULL if it is absent or null: Paimon treats those alike. */
const MetaJson *meta_json_get(const MetaJson *object, const char *key);

/* Whether both objects have the same value under `key`, or neither has one. */
gboolean meta_json_same_member(const MetaJson *a, const MetaJson *b, const char *key);

/* The text of the member `key`; NULL unless it is a string. */
const char *meta_json_text(const MetaJson *object, const char *key);

gboolean meta_json_as_int(const MetaJson *item, gint64 *value);

typedef enum { META_OPTIONAL, META_REQUIRED } MetaPresence;

/* These fail on a member of another type. An optional one that is absent gives META_ABSENT or NULL. */
gboolean meta_json_get_int(const MetaJson *object, const char *key, MetaPresence presence, gint64 *value,
                           GError **error);
/* `*value` is borrowed from `object`. */
gboolean meta_json_get_string(const MetaJson *object, const char *key, MetaPresence presence,
                              const char **value, GError **error);
/* A string that must be one path component, as meta_name_check() has it. */
gboolean meta_json_get_name(const MetaJson *object, const char *key, MetaPresence presence,
                            const char **value, GError **error);

/* About what the parsed document occupies, for the cache. */
gsize meta_json_cost(const MetaJson *item);
