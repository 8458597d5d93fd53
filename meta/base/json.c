#include "meta/base/json.h"

#include "meta/base/name.h"

const MetaJson *meta_json_get(const MetaJson *object, const char *key)
{
    const MetaJson *found = meta_json_member(object, key);
    return meta_json_is(found, META_JSON_NULL) ? NULL : found;
}

gboolean meta_json_same_member(const MetaJson *a, const MetaJson *b, const char *key)
{
    const MetaJson *left = meta_json_get(a, key);
    const MetaJson *right = meta_json_get(b, key);
    return left == right || meta_json_equal(left, right);
}

const char *meta_json_text(const MetaJson *object, const char *key)
{
    return meta_json_as_text(meta_json_get(object, key));
}

gboolean meta_json_as_int(const MetaJson *item, gint64 *value)
{
    return meta_json_is(item, META_JSON_NUMBER) &&
           g_ascii_string_to_signed(item->text, 10, G_MININT64, G_MAXINT64, value, NULL);
}

static gboolean allow_absence(const char *key, MetaPresence presence, GError **error)
{
    return presence == META_OPTIONAL || meta_damaged(error, "\"%s\" is missing", key);
}

gboolean meta_json_get_int(const MetaJson *object, const char *key, MetaPresence presence, gint64 *value,
                           GError **error)
{
    const MetaJson *item = meta_json_get(object, key);
    *value = META_ABSENT;
    if (item == NULL)
        return allow_absence(key, presence, error);
    return meta_json_as_int(item, value) || meta_damaged(error, "\"%s\" is not a 64-bit integer", key);
}

gboolean meta_json_get_string(const MetaJson *object, const char *key, MetaPresence presence,
                              const char **value, GError **error)
{
    const MetaJson *item = meta_json_get(object, key);
    *value = meta_json_as_text(item);
    if (item == NULL)
        return allow_absence(key, presence, error);
    return *value != NULL || meta_damaged(error, "\"%s\" is not a string", key);
}

gboolean meta_json_get_name(const MetaJson *object, const char *key, MetaPresence presence,
                            const char **value, GError **error)
{
    return meta_json_get_string(object, key, presence, value, error) &&
           (*value == NULL || meta_name_check(key, meta_slice_of_string(*value), error));
}

gsize meta_json_cost(const MetaJson *item)
{
    const gsize allocation = 24;
    gsize cost = 0;
    for (; item != NULL; item = item->next)
        cost += sizeof *item + 3 * allocation + meta_slice_of_string(item->key).size +
                meta_slice_of_string(item->text).size + meta_json_cost(item->child);
    return cost;
}
