#include "meta/health/sql.h"

#include "meta/catalog/catalog.h"

#define MAX_PARTITIONS 20

/* Spark replaces "${name}" before it parses, even within quotes. */
#define VARIABLE_START "${"

char *meta_sql_string(const char *text)
{
    if (!g_utf8_validate(text, -1, NULL))
        return NULL;
    GString *sql = g_string_new("'");
    for (const char *at = text; *at != '\0'; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '\'' || character == '\\')
            g_string_append_printf(sql, "\\%c", *at);
        else if (g_unichar_iscntrl(character) || g_str_has_prefix(at, VARIABLE_START))
            g_string_append_printf(sql, "\\u%04X", character);
        else
            g_string_append_unichar(sql, character);
    }
    return g_string_free(g_string_append_c(sql, '\''), FALSE);
}

char *meta_sql_identifier(const char *name)
{
    if (*name == '\0' || !g_utf8_validate(name, -1, NULL) || strstr(name, VARIABLE_START) != NULL)
        return NULL;
    for (const char *at = name; *at != '\0'; at = g_utf8_next_char(at))
        if (g_unichar_iscntrl(g_utf8_get_char(at)))
            return NULL;
    g_autoptr(GString) doubled = g_string_new(name);
    g_string_replace(doubled, "`", "``", 0);
    return g_strdup_printf("`%s`", doubled->str);
}

char *meta_sql_table(const char *database, const char *table, const char *branch)
{
    /* To Paimon, what follows a "$" is a branch or a system table of another table. */
    if (strchr(table, '$') != NULL || (branch != NULL && strchr(branch, '$') != NULL))
        return NULL;
    g_autofree char *object = g_strconcat(table, branch != NULL ? META_BRANCH_MARK : NULL, branch, NULL);
    g_autofree char *last = meta_sql_identifier(object);
    if (database == NULL || last == NULL)
        return g_steal_pointer(&last);
    g_autofree char *first = meta_sql_identifier(database);
    return first != NULL ? g_strconcat(first, ".", last, NULL) : NULL;
}

/* Only for types whose values mean the same in any session, and that Spark compares without a cast. */
static char *literal_of(const MetaType *type, const MetaJson *value)
{
    switch (type->kind) {
    case META_TINYINT:
    case META_SMALLINT:
    case META_INT:
    case META_BIGINT: {
        const char *suffix = type->kind == META_TINYINT    ? "Y"
                             : type->kind == META_SMALLINT ? "S"
                             : type->kind == META_BIGINT   ? "L"
                                                           : "";
        return g_strconcat(value->text, suffix, NULL);
    }
    case META_VARCHAR:
        return meta_sql_string(value->text);
    case META_DATE:
        /* Before 1583 Spark and Paimon have different calendars. */
        return strlen(value->text) == strlen("2024-01-31") && strcmp(value->text, "1583") > 0
                   ? g_strdup_printf("DATE '%s'", value->text)
                   : NULL;
    default:
        return NULL;
    }
}

static gboolean append_partition(GString *sql, const MetaSchema *schema, const MetaPartition *partition)
{
    g_autofree char *text = meta_slice_dup(partition->json);
    /* These stand for bytes that the parsed text would lose. */
    if (strstr(text, "\\u0000") != NULL || strstr(text, "\uFFFD") != NULL || strstr(text, "\\ufffd") != NULL)
        return FALSE;
    g_autoptr(MetaJson) values = meta_json_parse(partition->json, NULL);
    for (guint i = 0; values != NULL && i < schema->partition_keys->len; i++) {
        const MetaField *key = schema->partition_keys->pdata[i];
        const MetaJson *value = meta_json_get(values, key->name);
        g_autofree char *name = meta_sql_identifier(key->name);
        g_autofree char *literal = value != NULL ? literal_of(&key->type, value) : g_strdup("NULL");
        if (name == NULL || literal == NULL)
            return FALSE;
        g_string_append_printf(sql, "%s%s %s %s", i > 0 ? " AND " : "", name, value != NULL ? "=" : "IS",
                               literal);
    }
    return values != NULL;
}

char *meta_sql_where(const MetaSchema *schema, const GPtrArray *partitions)
{
    if (schema->partition_keys->len == 0 || partitions->len > MAX_PARTITIONS)
        return NULL;
    g_autoptr(GString) condition = g_string_new(NULL);
    for (guint i = 0; i < partitions->len; i++)
        if (!append_partition(g_string_append(condition, i > 0 ? " OR " : ""), schema, partitions->pdata[i]))
            return NULL;
    g_autofree char *quoted = meta_sql_string(condition->str);
    return g_strconcat("where => ", quoted, NULL);
}
