#include "meta/avro/writer-schema.h"

#include <avro/errors.h>
#include <string.h>

#define INVALID "the Avro schema is invalid: "

/* avro-c keeps its error text in one global, and sets it even in calls that succeed. */
G_LOCK_DEFINE_STATIC(avro_error);

char *meta_avro_name(const char *name)
{
    GString *plain = g_string_new(NULL);
    for (const char *at = name; *at != '\0'; at++) {
        if (g_ascii_isalpha(*at) || (g_ascii_isdigit(*at) && at > name) || (*at == '_' && at[1] != 'x'))
            g_string_append_c(plain, *at);
        else
            g_string_append_printf(plain, "_x%02x", (guchar)*at);
    }
    return g_string_free(plain, FALSE);
}

static cJSON *member(cJSON *object, const char *key)
{
    return (cJSON *)meta_json_get(object, key);
}

static char *full_name(const char *name, const char *space)
{
    return strchr(name, '.') != NULL || *space == '\0' ? g_strdup(name) : g_strconcat(space, ".", name, NULL);
}

static gboolean respell_type(cJSON *type, const char *space, GHashTable *names, GError **error);

static gboolean respell_definition(cJSON *type, const char *space, GHashTable *names, GError **error)
{
    cJSON *name = member(type, "name");
    const char *own_space = cJSON_GetStringValue(member(type, "namespace"));
    if (!cJSON_IsString(name))
        return meta_damaged(error, "a type has no name");
    g_autofree char *full = full_name(name->valuestring, own_space != NULL ? own_space : space);
    /* avro-c refuses this too, but leaks the type. */
    if (g_hash_table_contains(names, full))
        return meta_damaged(error, "it defines \"%.80s\" twice", full);
    char *number = g_strdup_printf("named._%u", g_hash_table_size(names));
    g_hash_table_insert(names, g_strdup(full), number);
    cJSON_SetValuestring(name, number);

    const char *dot = strrchr(full, '.');
    g_autofree char *inner_space = g_strndup(full, dot != NULL ? dot - full : 0);
    cJSON *fields = member(type, "fields");
    for (cJSON *field = fields != NULL ? fields->child : NULL; field != NULL; field = field->next) {
        name = member(field, "name");
        if (!cJSON_IsString(name))
            return meta_damaged(error, "a field has no name");
        g_autofree char *plain = meta_avro_name(name->valuestring);
        cJSON_SetValuestring(name, plain);
        if (!respell_type(member(field, "type"), inner_space, names, error))
            return FALSE;
    }
    return TRUE;
}

/* Types are numbered: `names` maps the full name of each one so far to what avro-c is told. */
static gboolean respell_type(cJSON *type, const char *space, GHashTable *names, GError **error)
{
    static const char *const named[] = {"record", "enum", "fixed", NULL};
    static const char *const primitive[] = {"null",   "boolean", "int",    "long", "float",
                                            "double", "bytes",   "string", NULL};
    for (cJSON *branch = cJSON_IsArray(type) ? type->child : NULL; branch != NULL; branch = branch->next)
        if (!respell_type(branch, space, names, error))
            return FALSE;
    cJSON *word = cJSON_IsObject(type) ? member(type, "type") : type;
    const char *kind = cJSON_GetStringValue(word);
    if (kind == NULL || g_strv_contains(primitive, kind))
        return TRUE;
    if (g_strv_contains(named, kind))
        return respell_definition(type, space, names, error);
    if (g_str_equal(kind, "array") || g_str_equal(kind, "map"))
        return respell_type(member(type, *kind == 'a' ? "items" : "values"), space, names, error);
    g_autofree char *full = full_name(kind, space);
    const char *number = g_hash_table_lookup(names, full);
    if (number == NULL)
        return meta_damaged(error, "it does not define \"%.80s\"", full);
    cJSON_SetValuestring(word, number);
    return TRUE;
}

cJSON *meta_avro_schema_json(const char *text, GError **error)
{
    /* Older writers make the root a union, which is an array and not a document. */
    g_autofree char *wrapped = g_strconcat("{\"type\":", text, "}", NULL);
    g_autoptr(cJSON) document = meta_json_parse(meta_slice_of_string(wrapped), error);
    if (document != NULL &&
        (document->child->next == NULL || meta_damaged(error, "it goes on after its end")))
        return cJSON_DetachItemViaPointer(document, document->child);
    g_prefix_error(error, INVALID);
    return NULL;
}

avro_schema_t meta_avro_schema_parse(const char *text, GError **error)
{
    g_autoptr(cJSON) root = meta_avro_schema_json(text, error);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (root == NULL)
        return NULL;
    if (!respell_type(root, "", names, error)) {
        g_prefix_error(error, INVALID);
        return NULL;
    }
    g_autofree char *json = cJSON_PrintUnformatted(root);
    avro_schema_t schema = NULL;
    G_LOCK(avro_error);
    if (avro_schema_from_json_length(json, strlen(json), &schema) != 0) {
        meta_damaged(error, INVALID "%s", avro_strerror());
        schema = NULL;
    }
    G_UNLOCK(avro_error);
    return schema;
}

const cJSON *meta_avro_without_null(const cJSON *type)
{
    if (!cJSON_IsArray(type) || cJSON_GetArraySize(type) != 2)
        return type;
    if (g_strcmp0(cJSON_GetStringValue(type->child), "null") == 0)
        return type->child->next;
    return g_strcmp0(cJSON_GetStringValue(type->child->next), "null") == 0 ? type->child : type;
}
