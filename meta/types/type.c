#include "meta/types/type.h"

#include "meta/types/blob.h"

#include <stdlib.h>

static const struct {
    const char *word;
    MetaTypeKind kind;
    int default_precision;
    int max_precision;
} spellings[] = {
    {"BOOLEAN", META_BOOLEAN, 0, 0},
    {"TINYINT", META_TINYINT, 0, 0},
    {"SMALLINT", META_SMALLINT, 0, 0},
    {"INT", META_INT, 0, 0},
    {"INTEGER", META_INT, 0, 0},
    {"BIGINT", META_BIGINT, 0, 0},
    {"FLOAT", META_FLOAT, 0, 0},
    {"DOUBLE", META_DOUBLE, 0, 0},
    {"DECIMAL", META_DECIMAL, 10, 38},
    {"DEC", META_DECIMAL, 10, 38},
    {"NUMERIC", META_DECIMAL, 10, 38},
    {"CHAR", META_CHAR, 1, G_MAXINT},
    {"VARCHAR", META_VARCHAR, 1, G_MAXINT},
    {"STRING", META_VARCHAR, G_MAXINT, G_MAXINT},
    {"BINARY", META_BINARY, 1, G_MAXINT},
    {"VARBINARY", META_VARBINARY, 1, G_MAXINT},
    {"BYTES", META_VARBINARY, G_MAXINT, G_MAXINT},
    {"DATE", META_DATE, 0, 0},
    {"TIME", META_TIME, 0, 9},
    {"TIMESTAMP", META_TIMESTAMP, 6, 9},
    {"TIMESTAMP_LTZ", META_TIMESTAMP_LTZ, 6, 9},
    {"BLOB", META_BLOB, 0, 0},
    {"VECTOR", META_VECTOR, 0, 0},
    {"ARRAY", META_ARRAY, 0, 0},
    {"MAP", META_MAP, 0, 0},
    {"MULTISET", META_MULTISET, 0, 0},
    {"ROW", META_ROW, 0, 0},
    {"VARIANT", META_VARIANT, 0, 0},
    {"GEOMETRY", META_GEOMETRY, 0, 0},
    {"GEOGRAPHY", META_GEOMETRY, 0, 0},
};

/* Reads "(p)" or "(p, s)" if `at` starts one. */
static gboolean parse_parameters(const char *at, int max_precision, MetaType *type)
{
    at += strspn(at, " ");
    if (*at != '(')
        return TRUE;
    char *end = NULL;
    long precision = strtol(at + 1, &end, 10);
    long scale = 0;
    gboolean has_digits = end != at + 1;
    end += strspn(end, " ");
    if (*end == ',' && type->kind == META_DECIMAL)
        scale = strtol(end + 1, &end, 10);
    type->precision = (int)precision;
    type->scale = (int)scale;
    return has_digits && end[strspn(end, " ")] == ')' && precision <= max_precision && scale >= 0 &&
           scale <= precision;
}

static gboolean parse_text(const char *text, MetaType *type)
{
    g_autofree char *upper = g_strstrip(g_ascii_strup(text, -1));
    gsize word_size = strcspn(upper, " (<");
    *type = (MetaType){.kind = META_OPAQUE, .nullable = !g_str_has_suffix(upper, "NOT NULL")};
    if (g_str_has_suffix(upper, " ARRAY") || g_str_has_suffix(upper, " MULTISET"))
        return TRUE;
    for (gsize i = 0; i < G_N_ELEMENTS(spellings); i++) {
        if (strlen(spellings[i].word) != word_size || strncmp(upper, spellings[i].word, word_size) != 0)
            continue;
        gboolean zoned = spellings[i].kind == META_TIMESTAMP && strstr(upper, "WITH LOCAL TIME ZONE") != NULL;
        type->kind = zoned ? META_TIMESTAMP_LTZ : spellings[i].kind;
        type->precision = spellings[i].default_precision;
        return type->kind > META_VECTOR ||
               parse_parameters(upper + word_size, spellings[i].max_precision, type);
    }
    return TRUE;
}

gboolean meta_type_parse(const MetaJson *json, MetaType *type, const char **name, GError **error)
{
    *name = meta_json_as_text(meta_json_is(json, META_JSON_OBJECT) ? meta_json_get(json, "type") : json);
    if (*name == NULL)
        return meta_damaged(error, "it has no type");
    if (!parse_text(*name, type))
        return meta_damaged(error, "the type \"%.80s\" is malformed", *name);
    return TRUE;
}

static gboolean parse_member(const MetaJson *json, MetaMember *member, GPtrArray *memory)
{
    const char *spelling = NULL;
    if (!meta_type_parse(json, &member->type, &spelling, NULL))
        return FALSE;
    meta_type_parse_members(json, &member->type, memory);
    return TRUE;
}

static gboolean parse_row_members(const MetaJson *fields, MetaMember *member, GPtrArray *memory)
{
    for (const MetaJson *field = meta_json_item(fields, 0); field != NULL; field = field->next, member++) {
        if (!meta_json_get_int(field, "id", META_REQUIRED, &member->id, NULL) ||
            !meta_json_get_string(field, "name", META_REQUIRED, &member->name, NULL) ||
            !parse_member(meta_json_get(field, "type"), member, memory))
            return FALSE;
        member->name = g_strdup(member->name);
        g_ptr_array_add(memory, (gpointer)member->name);
    }
    return meta_json_is(fields, META_JSON_ARRAY);
}

void meta_type_parse_members(const MetaJson *json, MetaType *type, GPtrArray *memory)
{
    if (type->kind == META_BLOB)
        meta_blob_add_members(type);
    if (type->kind < META_VECTOR || type->kind > META_ROW)
        return;
    const MetaJson *fields = meta_json_get(json, "fields");
    gboolean is_map = type->kind == META_MAP;
    guint count = type->kind == META_ROW                  ? (guint)meta_json_count(fields)
                  : is_map || type->kind == META_MULTISET ? 2
                                                          : 1;
    MetaMember *members = g_new0(MetaMember, MAX(count, 2));
    g_ptr_array_add(memory, members);
    members[0] = (MetaMember){.id = META_ABSENT, .name = is_map ? "key" : "element"};
    members[1] = (MetaMember){.id = META_ABSENT, .name = "value", .type.kind = META_INT};
    if (type->kind == META_ROW
            ? parse_row_members(fields, members, memory)
            : parse_member(meta_json_get(json, members[0].name), &members[0], memory) &&
                  (!is_map || parse_member(meta_json_get(json, "value"), &members[1], memory))) {
        type->members = members;
        type->member_count = count;
    } else {
        type->kind = META_OPAQUE;
    }
}

gboolean meta_type_is_known(const MetaType *type)
{
    gboolean is_known = type->kind != META_OPAQUE;
    for (guint i = 0; i < type->member_count; i++)
        is_known &= meta_type_is_known(&type->members[i].type);
    return is_known;
}

gboolean meta_type_keeps_values(const MetaType *from, const MetaType *to)
{
    if (meta_scalar_types_equal(from, to))
        return meta_type_is_scalar(to);
    if (meta_type_has_bytes(from) && meta_type_has_bytes(to)) {
        /* Java does not cut or pad bytes that become a string. */
        if (!meta_type_is_text(from) && meta_type_is_text(to))
            return TRUE;
        /* Writers do not enforce a length, so even a greater one can cut a value. */
        return (to->kind == META_VARCHAR || to->kind == META_VARBINARY) && to->precision == G_MAXINT;
    }
    if (from->kind == to->kind)
        return (to->kind == META_DECIMAL || meta_type_is_timestamp(to)) && from->scale == to->scale &&
               from->precision < to->precision;
    return (from->kind < to->kind && to->kind <= META_BIGINT) ||
           (from->kind == META_FLOAT && to->kind == META_DOUBLE);
}
