#include "meta/commit/widen.h"

/* Schemas are widened as JSON, because avro-c forgets logical types and defaults. */

#define member(object, key) cJSON_GetObjectItemCaseSensitive(object, key)

static cJSON *find_field(const cJSON *fields, const cJSON *like)
{
    cJSON *field = fields->child;
    while (field != NULL && !cJSON_Compare(member(field, "name"), member(like, "name"), TRUE))
        field = field->next;
    return field;
}

static void make_nullable(cJSON *field)
{
    if (cJSON_IsArray(member(field, "type")))
        return;
    cJSON *branches = cJSON_CreateArray();
    cJSON_AddItemToArray(branches, cJSON_CreateString("null"));
    cJSON_AddItemToArray(branches, cJSON_DetachItemFromObjectCaseSensitive(field, "type"));
    cJSON_AddItemToObject(field, "type", branches);
    cJSON_DeleteItemFromObjectCaseSensitive(field, "default");
    cJSON_AddNullToObject(field, "default");
}

static void widen_type(cJSON *newer, cJSON *older)
{
    newer = (cJSON *)meta_avro_without_null(newer);
    older = (cJSON *)meta_avro_without_null(older);
    if (member(newer, "items") != NULL && member(older, "items") != NULL)
        widen_type(member(newer, "items"), member(older, "items"));
    cJSON *fields = member(newer, "fields");
    const cJSON *older_fields = member(older, "fields");
    if (!cJSON_IsArray(fields) || !cJSON_IsArray(older_fields))
        return;
    for (cJSON *field = fields->child; field != NULL; field = field->next) {
        const cJSON *twin = find_field(older_fields, field);
        if (twin != NULL)
            widen_type(member(field, "type"), member(twin, "type"));
        else
            make_nullable(field);
    }
    for (const cJSON *field = older_fields->child; field != NULL; field = field->next) {
        if (find_field(fields, field) == NULL) {
            cJSON *copy = cJSON_Duplicate(field, TRUE);
            make_nullable(copy);
            cJSON_AddItemToArray(fields, copy);
        }
    }
}

char *meta_avro_widen_schema(const char *newer, const char *older, GError **error)
{
    /* Wrapped, since the root of a schema need not be an object. */
    g_autofree char *both = g_strdup_printf("{\"newer\":%s,\"older\":%s}", newer, older);
    g_autoptr(cJSON) json = meta_json_parse(meta_slice_of_string(both), error);
    if (json == NULL)
        return NULL;
    widen_type(member(json, "newer"), member(json, "older"));
    GString *out = g_string_new(NULL);
    meta_out_json(out, NULL, member(json, "newer"));
    return g_string_free(out, FALSE);
}

static gboolean mismatch(GError **error)
{
    return meta_fail(error, ENOTSUP, "the types differ");
}

static gboolean cut_short(GError **error)
{
    return meta_damaged(error, "a record is cut short");
}

static avro_schema_t resolve(avro_schema_t schema)
{
    return is_avro_link(schema) ? avro_schema_link_target(schema) : schema;
}

static gboolean can_hold(avro_schema_t to, avro_type_t type)
{
    return avro_typeof(to) == type || (type == AVRO_INT32 && is_avro_int64(to));
}

/* Writes the branch, if `to` is a union, and returns the type that is to hold the value; NULL if none can. */
static avro_schema_t choose_branch(avro_schema_t to, avro_type_t type, GString *out)
{
    if (!is_avro_union(to))
        return can_hold(resolve(to), type) ? resolve(to) : NULL;
    for (int i = 0; i < (int)avro_schema_union_size(to); i++) {
        avro_schema_t branch = resolve(avro_schema_union_branch(to, i));
        if (can_hold(branch, type)) {
            meta_avro_put_long(out, i);
            return branch;
        }
    }
    return NULL;
}

static int field_index(avro_schema_t record, const char *name)
{
    int index = (int)avro_schema_record_size(record) - 1;
    while (index >= 0 && !g_str_equal(avro_schema_record_field_name(record, index), name))
        index--;
    return index;
}

static gboolean widen_record(avro_schema_t from, avro_schema_t to, MetaCursor *cursor, GString *out,
                             GError **error)
{
    /* The two may order their fields differently, so the values are gathered first. */
    g_autoptr(GString) values = g_string_new(NULL);
    int count = (int)avro_schema_record_size(from);
    g_autofree gsize *ends = g_new0(gsize, count + 1);
    for (int i = 0; i < count; i++) {
        const char *name = avro_schema_record_field_name(from, i);
        int target = field_index(to, name);
        if (target < 0 ? !mismatch(error)
                       : !meta_avro_widen_value(avro_schema_record_field_get_by_index(from, i),
                                                avro_schema_record_field_get_by_index(to, target), cursor,
                                                values, error)) {
            g_prefix_error(error, "%s: ", name);
            return FALSE;
        }
        ends[i + 1] = values->len;
    }
    for (int i = 0; i < (int)avro_schema_record_size(to); i++) {
        const char *name = avro_schema_record_field_name(to, i);
        int source = field_index(from, name);
        if (source >= 0)
            meta_out_append(out, values->str + ends[source], ends[source + 1] - ends[source]);
        else if (choose_branch(avro_schema_record_field_get_by_index(to, i), AVRO_NULL, out) == NULL)
            return meta_fail(error, ENOTSUP, "%s cannot be null", name);
    }
    return TRUE;
}

static gboolean copy_bytes(MetaCursor *cursor, GString *out, GError **error)
{
    MetaSlice bytes;
    if (!meta_cursor_bytes(cursor, &bytes))
        return cut_short(error);
    meta_avro_put_bytes(out, bytes);
    return TRUE;
}

static gboolean copy_fixed(MetaCursor *cursor, gsize size, GString *out, GError **error)
{
    MetaSlice bytes;
    if (!meta_cursor_fixed(cursor, size, &bytes))
        return cut_short(error);
    meta_out_append(out, bytes.data, size);
    return TRUE;
}

static gboolean copy_long(MetaCursor *cursor, GString *out, GError **error)
{
    gint64 value = 0;
    if (!meta_cursor_long(cursor, &value))
        return cut_short(error);
    meta_avro_put_long(out, value);
    return TRUE;
}

static gboolean widen_items(avro_schema_t from, avro_schema_t to, gboolean keyed, MetaCursor *cursor,
                            GString *out, GError **error)
{
    gsize count = 0;
    do {
        if (!meta_cursor_run(cursor, &count))
            return cut_short(error);
        meta_avro_put_long(out, (gint64)count);
        for (gsize i = 0; i < count; i++)
            if ((keyed && !copy_bytes(cursor, out, error)) ||
                !meta_avro_widen_value(from, to, cursor, out, error))
                return FALSE;
    } while (count > 0);
    return TRUE;
}

static gboolean same_symbols(avro_schema_t a, avro_schema_t b)
{
    int count = avro_schema_enum_number_of_symbols(a);
    gboolean same = count == avro_schema_enum_number_of_symbols(b);
    for (int i = 0; same && i < count; i++)
        same = g_str_equal(avro_schema_enum_get(a, i), avro_schema_enum_get(b, i));
    return same;
}

gboolean meta_avro_widen_value(avro_schema_t from, avro_schema_t to, MetaCursor *cursor, GString *out,
                               GError **error)
{
    if (is_avro_union(from)) {
        gint64 branch = 0;
        if (!meta_cursor_long(cursor, &branch) || (guint64)branch >= avro_schema_union_size(from))
            return cut_short(error);
        from = avro_schema_union_branch(from, (int)branch);
    }
    from = resolve(from);
    to = choose_branch(to, avro_typeof(from), out);
    if (to == NULL)
        return mismatch(error);
    switch (avro_typeof(from)) {
    case AVRO_RECORD:
        return widen_record(from, to, cursor, out, error);
    case AVRO_ARRAY:
        return widen_items(avro_schema_array_items(from), avro_schema_array_items(to), FALSE, cursor, out,
                           error);
    case AVRO_MAP:
        return widen_items(avro_schema_map_values(from), avro_schema_map_values(to), TRUE, cursor, out,
                           error);
    case AVRO_STRING:
    case AVRO_BYTES:
        return copy_bytes(cursor, out, error);
    case AVRO_INT32:
    case AVRO_INT64:
        return copy_long(cursor, out, error);
    case AVRO_ENUM:
        return same_symbols(from, to) ? copy_long(cursor, out, error) : mismatch(error);
    case AVRO_FIXED:
        return avro_schema_fixed_size(from) == avro_schema_fixed_size(to)
                   ? copy_fixed(cursor, avro_schema_fixed_size(from), out, error)
                   : mismatch(error);
    case AVRO_DOUBLE:
        return copy_fixed(cursor, sizeof(double), out, error);
    case AVRO_FLOAT:
        return copy_fixed(cursor, sizeof(float), out, error);
    case AVRO_BOOLEAN:
        return copy_fixed(cursor, 1, out, error);
    default:
        return is_avro_null(from) || mismatch(error);
    }
}
