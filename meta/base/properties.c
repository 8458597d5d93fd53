#include "meta/base/properties.h"

static guint hash_key(gconstpointer key)
{
    g_autofree char *lower = g_ascii_strdown(key, -1);
    return g_str_hash(lower);
}

static gboolean keys_are_equal(gconstpointer a, gconstpointer b)
{
    return g_ascii_strcasecmp(a, b) == 0;
}

MetaProperties *meta_properties_new(void)
{
    return g_hash_table_new_full(hash_key, keys_are_equal, g_free, g_free);
}

void meta_properties_set(MetaProperties *properties, const char *key, const char *value)
{
    g_autofree char *own_key = g_strstrip(g_strdup(key));
    g_autofree char *own_value = g_strstrip(g_strdup(value != NULL ? value : ""));
    if (*own_value == '\0')
        g_hash_table_remove(properties, own_key);
    else
        g_hash_table_replace(properties, g_steal_pointer(&own_key), g_steal_pointer(&own_value));
}

void meta_properties_copy_from(MetaProperties *properties, MetaProperties *from, const char *prefix)
{
    if (from == NULL)
        return;
    GHashTableIter iter;
    gpointer key = NULL;
    gpointer value = NULL;
    for (g_hash_table_iter_init(&iter, from); g_hash_table_iter_next(&iter, &key, &value);)
        if (g_ascii_strncasecmp(key, prefix, strlen(prefix)) == 0)
            meta_properties_set(properties, (char *)key + strlen(prefix), value);
}

void meta_properties_copy_json(MetaProperties *properties, const MetaJson *object)
{
    if (!meta_json_is(object, META_JSON_OBJECT))
        return;
    META_JSON_FOREACH (item, object)
        meta_properties_set(properties, item->key,
                            !meta_json_is_boolean(item)          ? item->text
                            : meta_json_is(item, META_JSON_TRUE) ? "true"
                                                                 : "false");
}

const char *meta_properties_get(MetaProperties *properties, const char *key, const char *fallback)
{
    const char *value = g_hash_table_lookup(properties, key);
    return value != NULL ? value : fallback;
}

const char *meta_properties_first(MetaProperties *properties, const char *keys)
{
    g_auto(GStrv) each = g_strsplit(keys, " ", -1);
    const char *value = NULL;
    for (char **key = each; value == NULL && *key != NULL; key++)
        value = g_hash_table_lookup(properties, *key);
    return value;
}

const char *meta_properties_find_key(MetaProperties *properties, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GList) keys = g_list_sort(g_hash_table_get_keys(properties), (GCompareFunc)strcmp);
    for (const GList *key = keys; key != NULL; key = key->next)
        if (g_regex_match(regex, key->data, 0, NULL))
            return key->data;
    return NULL;
}

gboolean meta_properties_flag(MetaProperties *properties, const char *keys, gboolean *flag, GError **error)
{
    const char *value = meta_properties_first(properties, keys);
    if (value == NULL)
        return TRUE;
    /* YAML has the other spellings. */
    g_autofree char *lower = g_ascii_strdown(value, -1);
    *flag = g_strv_contains((const char *[]){"true", "yes", "on", NULL}, lower);
    return *flag || g_strv_contains((const char *[]){"false", "no", "off", NULL}, lower) ||
           meta_fail(error, EINVAL, "%.*s must be true or false", (int)strcspn(keys, " "), keys);
}

gboolean meta_properties_refuse(const char *key, const char *harm, GError **error)
{
    return meta_fail(error, ENOTSUP, "%s is not supported, and to pass over it %s", key, harm);
}
