#include "meta/base/json.h"

#include "meta/base/limits.h"
#include "meta/base/name.h"

static const char *skip_string(const char *at, const char *end)
{
    for (at++; at < end && *at != '"'; at++)
        if (*at == '\\' && at + 1 < end)
            at++;
    return at;
}

/* Runs before cJSON, whose tree is many times the size of its text. */
static gboolean check_limits(const char *at, const char *end, GError **error)
{
    int depth = 0;
    gsize values = 0;
    for (; at < end; at++) {
        if (*at == '"' && (at = skip_string(at, end)) == end)
            break;
        gboolean opens = *at == '{' || *at == '[';
        depth += opens - (*at == '}' || *at == ']');
        values += opens || *at == ',';
        if (depth > META_MAX_JSON_DEPTH)
            return meta_damaged(error, "JSON nested deeper than the limit of %d", META_MAX_JSON_DEPTH);
        if (values > META_MAX_JSON_VALUES)
            return meta_damaged(error, "JSON with more than the limit of %d values", META_MAX_JSON_VALUES);
    }
    return TRUE;
}

static gboolean is_json_number(const char *at)
{
    at += *at == '-';
    const char *point = strchr(at, '.');
    return g_ascii_isdigit(at[0]) && !(at[0] == '0' && g_ascii_isdigit(at[1])) &&
           (point == NULL || g_ascii_isdigit(point[1]));
}

/* Numbers come in the same order in the tree and in the text, so one pass over both pairs them. */
static gboolean keep_number_text(cJSON *item, const char **at, const char *end, GError **error)
{
    for (; item != NULL; item = item->next) {
        if (!keep_number_text(item->child, at, end, error))
            return FALSE;
        if (!cJSON_IsNumber(item))
            continue;
        const char *start = *at;
        for (; *start != '-' && !g_ascii_isdigit(*start); start++)
            if (*start == '"')
                start = skip_string(start, end);
        for (*at = start; g_ascii_isdigit(**at) || (**at != '\0' && strchr("+-.eE", **at) != NULL);)
            (*at)++;
        item->type = cJSON_Raw;
        item->valuestring = g_strndup(start, *at - start);
        /* cJSON takes forms such as 01 that Java refuses, and that must not be copied into our output. */
        if (!is_json_number(item->valuestring))
            return meta_damaged(error, "not JSON: malformed number %.40s", item->valuestring);
    }
    return TRUE;
}

cJSON *meta_json_parse(MetaSlice text, GError **error)
{
    const char *start = (const char *)text.data;
    const char *stop = start;
    if (text.size == 0) {
        meta_damaged(error, "the file is empty");
        return NULL;
    }
    const char *end = start + text.size;
    if (!g_utf8_validate_len(start, text.size, &stop)) {
        meta_damaged(error, "not JSON: byte %td is not UTF-8 text", stop - start);
        return NULL;
    }
    if (!check_limits(start, end, error))
        return NULL;

    g_autoptr(cJSON) json = cJSON_ParseWithLengthOpts(start, text.size, &stop, FALSE);
    while (json != NULL && stop < end && g_ascii_isspace(*stop))
        stop++;
    if (json == NULL || stop < end) {
        meta_damaged(error, "not JSON, or cut short: stopped at byte %td of %zu", stop - start, text.size);
        return NULL;
    }
    if (!cJSON_IsObject(json)) {
        meta_damaged(error, "not a JSON object");
        return NULL;
    }
    return keep_number_text(json, &start, end, error) ? g_steal_pointer(&json) : NULL;
}

const cJSON *meta_json_get(const cJSON *object, const char *key)
{
    /* Of a key that is there twice Java takes the last, and cJSON's own lookup the first. */
    const cJSON *found = NULL;
    for (const cJSON *item = cJSON_IsObject(object) ? object->child : NULL; item != NULL; item = item->next)
        if (strcmp(item->string, key) == 0)
            found = item;
    return cJSON_IsNull(found) ? NULL : found;
}

const char *meta_json_text(const cJSON *object, const char *key)
{
    return cJSON_GetStringValue(meta_json_get(object, key));
}

gboolean meta_json_as_int(const cJSON *item, gint64 *value)
{
    return cJSON_IsRaw(item) &&
           g_ascii_string_to_signed(item->valuestring, 10, G_MININT64, G_MAXINT64, value, NULL);
}

static gboolean allow_absence(const char *key, MetaPresence presence, GError **error)
{
    return presence == META_OPTIONAL || meta_damaged(error, "\"%s\" is missing", key);
}

gboolean meta_json_get_int(const cJSON *object, const char *key, MetaPresence presence, gint64 *value,
                           GError **error)
{
    const cJSON *item = meta_json_get(object, key);
    *value = META_ABSENT;
    if (item == NULL)
        return allow_absence(key, presence, error);
    return meta_json_as_int(item, value) || meta_damaged(error, "\"%s\" is not a 64-bit integer", key);
}

gboolean meta_json_get_string(const cJSON *object, const char *key, MetaPresence presence, const char **value,
                              GError **error)
{
    const cJSON *item = meta_json_get(object, key);
    *value = cJSON_GetStringValue(item);
    if (item == NULL)
        return allow_absence(key, presence, error);
    return *value != NULL || meta_damaged(error, "\"%s\" is not a string", key);
}

gboolean meta_json_get_name(const cJSON *object, const char *key, MetaPresence presence, const char **value,
                            GError **error)
{
    return meta_json_get_string(object, key, presence, value, error) &&
           (*value == NULL || meta_name_check(key, meta_slice_of_string(*value), error));
}

gsize meta_json_cost(const cJSON *item)
{
    const gsize allocation = 24;
    gsize cost = 0;
    for (; item != NULL; item = item->next)
        cost += sizeof *item + 3 * allocation + meta_slice_of_string(item->string).size +
                meta_slice_of_string(item->valuestring).size + meta_json_cost(item->child);
    return cost;
}
