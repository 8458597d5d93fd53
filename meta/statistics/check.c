/* What Java accepts in a statistics file: Jackson's coercions, then a parser for each column's type. */
#include "meta/statistics/statistics.h"

#define DECIMAL "(\\d+\\.?\\d*|\\.\\d+)([eE][+-]?\\d+)?"
#define HEXADECIMAL "0[xX]([[:xdigit:]]+\\.?[[:xdigit:]]*|\\.[[:xdigit:]]+)[pP][+-]?\\d+"
#define REAL "\\s*[+-]?(NaN|Infinity|(" DECIMAL "|" HEXADECIMAL ")[fFdD]?)\\s*"
/* Java takes any day up to 31, and moves it into the month. */
#define DATE "(?!0000)\\d{4}-(0?[1-9]|1[0-2])-(0?[1-9]|[12]\\d|3[01])"
#define MINUTES "([01]?\\d|2[0-3]):[0-5]?\\d"
#define SECONDS ":[0-5]?\\d(\\.\\d{0,9})?"
#define TIMESTAMP DATE "( " MINUTES SECONDS "|T" MINUTES "(" SECONDS ")?)?"
#define WHOLE(pattern) "\\A(" pattern ")\\z"

static gboolean is_integer(const char *text, gint64 max)
{
    return g_ascii_string_to_signed(text, 10, -max - 1, max, NULL, NULL);
}

static gboolean matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

gboolean meta_bound_is_readable(const MetaType *type, const char *text)
{
    switch (type->kind) {
    case META_BOOLEAN:
    case META_CHAR:
    case META_VARCHAR:
        return TRUE;
    case META_TINYINT:
        return is_integer(text, G_MAXINT8);
    case META_SMALLINT:
        return is_integer(text, G_MAXINT16);
    case META_INT:
    case META_DATE:
    case META_TIME:
        return is_integer(text, G_MAXINT32);
    case META_BIGINT:
        return is_integer(text, G_MAXINT64);
    case META_FLOAT:
    case META_DOUBLE:
        return matches(WHOLE(REAL), text);
    case META_DECIMAL:
        return matches(WHOLE("[+-]?" DECIMAL), text);
    case META_TIMESTAMP:
    case META_TIMESTAMP_LTZ:
        return matches(WHOLE(TIMESTAMP), text);
    default:
        return FALSE;
    }
}

/* Jackson reads an absent number as 0, cuts off a fraction, and parses a string. */
static gboolean get_number(const MetaJson *object, const char *key, gint64 max, gint64 *value, GError **error)
{
    const MetaJson *item = meta_json_get(object, key);
    *value = 0;
    if (item == NULL)
        return TRUE;
    g_autofree char *text = g_strstrip(g_strdup(item->text != NULL ? item->text : "?"));
    if (*text == '\0' || g_ascii_string_to_signed(text, 10, -max - 1, max, value, NULL))
        return TRUE;
    double real = g_ascii_strtod(text, NULL);
    if (!meta_json_is(item, META_JSON_NUMBER) || ABS(real) >= (double)max)
        return meta_damaged(error, "\"%s\" is not an integer in range", key);
    *value = (gint64)real;
    return TRUE;
}

static gboolean check_counts(const MetaJson *object, const char *const *keys, GError **error)
{
    gint64 count = 0;
    for (; *keys != NULL; keys++)
        if (!get_number(object, *keys, G_MAXINT64, &count, error))
            return FALSE;
    return TRUE;
}

static gboolean check_bound(const MetaJson *column, const char *key, const MetaField *field, GError **error)
{
    const MetaJson *item = meta_json_get(column, key);
    if (item == NULL)
        return TRUE;
    const char *text = meta_json_is_boolean(item) ? "true" : item->text;
    return (text != NULL && meta_bound_is_readable(&field->type, text)) ||
           meta_damaged(error, "Java cannot read its %s as %s", key, field->type_name);
}

static gboolean check_column(const MetaJson *column, const MetaSchema *schema, GError **error)
{
    static const char *const counts[] = {"distinctCount", "nullCount", "avgLen", "maxLen", NULL};
    const MetaField *field = meta_schema_field_named(schema, column->key);
    gint64 id = 0;
    if (field == NULL)
        return meta_damaged(error, "schema %" G_GINT64_FORMAT " has no such column", schema->id);
    if (!meta_json_is(column, META_JSON_OBJECT))
        return meta_damaged(error, "not a JSON object");
    return get_number(column, "colId", G_MAXINT32, &id, error) && check_counts(column, counts, error) &&
           check_bound(column, "min", field, error) && check_bound(column, "max", field, error);
}

gboolean meta_statistics_check_json(const MetaJson *json, const MetaSchema *schema, GError **error)
{
    static const char *const counts[] = {"snapshotId", "mergedRecordCount", "mergedRecordSize", NULL};
    const MetaJson *columns = meta_json_get(json, "colStats");
    if (columns != NULL && !meta_json_is(columns, META_JSON_OBJECT))
        return meta_damaged(error, "\"colStats\" is not an object");
    META_JSON_FOREACH (column, columns) {
        if (!check_column(column, schema, error)) {
            g_prefix_error(error, "column \"%s\": ", column->key);
            return FALSE;
        }
    }
    return check_counts(json, counts, error);
}

static gboolean check_stored(MetaBranch *branch, const MetaStored *stored, GError **error)
{
    g_autoptr(MetaJson) json = meta_json_parse(meta_slice_of_bytes(stored->bytes), error);
    gint64 schema_id = 0;
    if (json == NULL || !get_number(json, "schemaId", G_MAXINT64, &schema_id, error))
        return FALSE;
    g_autoptr(GError) failure = NULL;
    g_autoptr(MetaSchema) schema = meta_schema_load(branch, schema_id, &failure);
    if (schema != NULL)
        return meta_statistics_check_json(json, schema, error);
    if (meta_error_is_missing(failure))
        return meta_damaged(error, "it names schema %" G_GINT64_FORMAT ", which does not exist", schema_id);
    return meta_pass_on(&failure, error);
}

gboolean meta_statistics_check(MetaBranch *branch, const char *name, GError **error)
{
    g_autofree char *path = meta_statistics_path(name);
    g_autoptr(MetaStored) stored = meta_table_read(branch->table, path, error);
    return stored != NULL && (check_stored(branch, stored, error) || meta_blame(error, path));
}
