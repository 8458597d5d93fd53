#include "meta/files/condition-words.h"

#include "meta/table/column-hint.h"
#include "meta/types/literal.h"

#define SPACES " \t\r\n\f\v"

/* What a value without quotes cannot have, since it may be meant as more than a value. */
static const char syntax[] =
    "[&|;*]|^[~[]"                               /* operators and lists of other languages */
    "|\\s.*[<>=]|[<>=].*\\s"                     /* a further comparison */
    "|\\s['\"`]|['\"`]$|^\\xe2\\x80[\\x98\\x9c]" /* a stray quote, or a curly one */
    "|\\xc2\\xa0"                                /* a no-break space, as pasted from a page */
    "|^\\xe3\\x80\\x80|\\xe3\\x80\\x80$"         /* an ideographic one at either end */
    "|\\d(\\s*\\.\\.\\s*|\\s+TO\\s+)\\d"         /* a range */
    "|(^|\\S|\\sIN\\s+)\\(|^[^(]*\\)|\\([^)]*$"  /* a call, a list, or half a pair */
    "|^NOT\\s|^CURRENT_(DATE|TIME)|\\s--"        /* from here on, more of SQL */
    "|\\s(NULL|IS\\s+(NOT\\s+)?(TRUE|FALSE)|BETWEEN|[IR]?LIKE|XOR|LIMIT\\s+\\d+|(ORDER|GROUP)\\s+BY)\\b";

char *meta_words_trim(const char *text)
{
    char *body = g_strstrip(g_strdup(text));
    if (!g_str_has_suffix(body, ";"))
        return body;
    char *shorter = g_strchomp(g_strndup(body, strlen(body) - 1));
    /* Two stay, so that trimming again changes nothing. */
    gboolean has_two = g_str_has_suffix(shorter, ";");
    g_free(has_two ? shorter : body);
    return has_two ? body : shorter;
}

const char *meta_words_rest(MetaWords *words)
{
    words->at += strspn(words->at, SPACES);
    return words->at;
}

static gboolean take_mark(MetaWords *words, char mark)
{
    gboolean found = *meta_words_rest(words) == mark;
    words->at += found;
    return found;
}

gboolean meta_words_take_comma(MetaWords *words)
{
    return take_mark(words, ',');
}

gboolean meta_words_take_open(MetaWords *words)
{
    gboolean found = take_mark(words, '(');
    words->open_parentheses += found;
    return found;
}

gboolean meta_words_take_close(MetaWords *words)
{
    gboolean found = take_mark(words, ')');
    words->open_parentheses -= found;
    words->bare_text = NULL;
    return found;
}

static gboolean starts_with_keyword(const char *text, const char *keyword)
{
    gsize size = strlen(keyword);
    return g_ascii_strncasecmp(text, keyword, size) == 0 && strchr(SPACES "(),'\"`", text[size]) != NULL;
}

gboolean meta_words_take_keyword(MetaWords *words, const char *keyword)
{
    gboolean found = starts_with_keyword(meta_words_rest(words), keyword);
    words->at += found ? strlen(keyword) : 0;
    return found;
}

char *meta_words_quote(const char *text, gsize size)
{
    GString *quoted = g_string_new_len(text, (gssize)size);
    g_string_replace(quoted, "'", "''", 0);
    return g_string_free(g_string_append_c(g_string_prepend_c(quoted, '\''), '\''), FALSE);
}

static char *unescape(const char *text, GError **error)
{
    char *plain = g_uri_unescape_string(text, NULL);
    if (plain == NULL)
        meta_fail(error, EINVAL, "a %% must start an escape other than %%00; write %%25 for the sign itself");
    return plain;
}

/* Takes what is between the quote that comes next and its match, and unescapes it. */
static char *take_quoted(MetaWords *words, GError **error)
{
    char quote = *words->at++;
    g_autoptr(GString) text = g_string_new(NULL);
    for (; *words->at != '\0'; words->at++) {
        if (*words->at == quote && *++words->at != quote)
            return unescape(text->str, error);
        g_string_append_c(text, *words->at);
    }
    meta_fail(error, EINVAL, "a quote is not closed; write %c%c for one inside quotes", quote, quote);
    return NULL;
}

/* Takes words up to one of the `marks`, or one of the `keywords` other than as the first. Still escaped. */
static char *take_bare(MetaWords *words, const char *marks, const char *const *keywords)
{
    const char *start = meta_words_rest(words);
    for (; strchr(marks, *words->at) == NULL; words->at++)
        for (gsize i = 0; g_ascii_isspace(*words->at) && keywords[i] != NULL; i++)
            if (starts_with_keyword(words->at + 1, keywords[i]))
                return g_strchomp(g_strndup(start, words->at - start));
    return g_strchomp(g_strndup(start, words->at - start));
}

/* As in SQL, case does not count unless two columns differ in nothing else. */
static const MetaField *find_column(const MetaSchema *schema, const char *name)
{
    const MetaField *found = meta_schema_field_named(schema, name);
    if (found != NULL)
        return found;
    for (guint i = 0; i < schema->fields->len; i++) {
        const MetaField *field = schema->fields->pdata[i];
        if (g_ascii_strcasecmp(field->name, name) != 0)
            continue;
        if (found != NULL)
            return NULL;
        found = field;
    }
    return found;
}

const MetaField *meta_words_take_whole_name(MetaWords *words)
{
    MetaWords ahead = *words;
    g_autofree char *escaped = take_bare(&ahead, META_SIGN_CHARACTERS ",", (const char *[]){NULL});
    g_autofree char *name = unescape(escaped, NULL);
    const MetaField *field = name != NULL ? meta_schema_field_named(words->schema, name) : NULL;
    if (field != NULL)
        *words = ahead;
    return field;
}

static char *take_name(MetaWords *words, GError **error)
{
    static const char *const keywords[] = {"IS",    "IN",    "NOT", "BETWEEN", "LIKE",
                                           "ILIKE", "RLIKE", "AND", "OR",      NULL};
    char first = *meta_words_rest(words);
    if (first == '"' || first == '`')
        return take_quoted(words, error);
    g_autofree char *escaped = take_bare(words, META_SIGN_CHARACTERS ",()", keywords);
    if (*escaped == '\0')
        meta_fail(error, EINVAL, "expected a column %s%s", first != '\0' ? "at: " : "at the end", words->at);
    else if (*words->at == '(')
        meta_fail(error, EINVAL,
                  "there are no functions; put a column's name in double quotes if it has a (");
    else
        return unescape(escaped, error);
    return NULL;
}

const MetaField *meta_words_column(MetaWords *words, GError **error)
{
    g_autofree char *name = take_name(words, error);
    const MetaField *field = name != NULL ? find_column(words->schema, name) : NULL;
    g_auto(MetaNearest) nearest = {.typed = name};
    if (name != NULL && field == NULL)
        meta_fail(error, EINVAL, "schema %" G_GINT64_FORMAT " has no column \"%s\"%s", words->schema->id,
                  name, meta_column_hint(&nearest, words->schema));
    return field;
}

/* Whether a column's name stands before a sign, as in "5+amount>7". */
static gboolean has_comparison(const MetaSchema *schema, const char *text)
{
    for (const char *sign = text; (sign = strpbrk(sign, META_SIGN_CHARACTERS)) != NULL; sign++) {
        const char *start = sign;
        while (start > text && (g_ascii_isalnum(start[-1]) || start[-1] == '_' || (guchar)start[-1] >= 0x80))
            start--;
        /* A character beyond ASCII can be part of the name, or a mark before it like a wide comma. */
        for (const char *at = start; at < sign && sign[strspn(sign, META_SIGN_CHARACTERS)] != '\0'; at++) {
            g_autofree char *name = at == start || (guchar)at[-1] >= 0x80 ? g_strndup(at, sign - at) : NULL;
            if (name != NULL && find_column(schema, name) != NULL)
                return TRUE;
        }
    }
    return FALSE;
}

/* `typed` is a value that is not in single quotes. */
static gboolean check_not_a_column(const MetaWords *words, const MetaField *field, const char *typed,
                                   GError **error)
{
    g_autofree char *quoted = meta_words_quote(typed, strlen(typed));
    return !meta_type_has_bytes(&field->type) || meta_schema_field_named(words->schema, typed) == NULL ||
           meta_fail(error, EINVAL, "%s is a column, and two cannot be compared; write %s for that text",
                     typed, quoted);
}

static char *take_bare_value(MetaWords *words, const MetaField *field, GError **error)
{
    words->bare_text = meta_type_is_text(&field->type) ? words->at : NULL;
    g_autofree char *typed =
        take_bare(words, words->open_parentheses > 0 ? ",)" : ",", (const char *[]){"AND", "OR", NULL});
    g_autofree char *quoted = meta_words_quote(typed, strlen(typed));
    if (g_ascii_strcasecmp(typed, "null") == 0)
        meta_fail(error, EINVAL,
                  "no comparison with null is true; write IS NULL or IS NOT NULL, or %s for that text",
                  quoted);
    else if (*typed == '\0' && words->open_parentheses > 0)
        meta_fail(error, EINVAL, "a value is missing; write '' for empty text");
    else if (words->bare_text != NULL && words->open_parentheses > 0 && strpbrk(typed, SPACES) != NULL)
        meta_fail(error, EINVAL, "%s may lack a comma, an AND or an OR; write %s for that text", typed,
                  quoted);
    else if (g_regex_match_simple(syntax, typed, G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_DOTALL, 0) ||
             has_comparison(words->schema, typed))
        meta_fail(error, EINVAL,
                  "%s may be more than a value; join conditions with AND or OR, or write %s for that text",
                  typed, quoted);
    else if (check_not_a_column(words, field, typed, error))
        return unescape(typed, error);
    return NULL;
}

/* Takes the DATE of DATE '2024-01-31' and the like, which must suit the column. */
static gboolean take_type_name(MetaWords *words, const MetaField *field, GError **error)
{
    MetaTypeKind kind = field->type.kind;
    gboolean is_timestamp = meta_type_is_timestamp(&field->type);
    const struct {
        const char *name;
        gboolean suits;
    } types[] = {{"DATE", kind == META_DATE || is_timestamp},
                 {"TIME", kind == META_TIME},
                 {"TIMESTAMP", is_timestamp}};
    for (gsize i = 0; i < G_N_ELEMENTS(types); i++) {
        MetaWords ahead = *words;
        if (!meta_words_take_keyword(&ahead, types[i].name) || *meta_words_rest(&ahead) != '\'')
            continue;
        *words = ahead;
        return types[i].suits ||
               meta_fail(error, EINVAL,
                         "%s is %s, not %s; write the value alone, in quotes, as the column has it",
                         field->name, field->type_name, types[i].name);
    }
    return TRUE;
}

static char *take_value(MetaWords *words, const MetaField *field, GError **error)
{
    words->bare_text = NULL;
    if (!take_type_name(words, field, error))
        return NULL;
    char first = *meta_words_rest(words);
    if (first != '\'' && first != '"')
        return take_bare_value(words, field, error);
    g_autofree char *text = take_quoted(words, error);
    return text != NULL && (first == '\'' || check_not_a_column(words, field, text, error))
               ? g_steal_pointer(&text)
               : NULL;
}

gboolean meta_words_value(MetaWords *words, MetaCondition *comparison, GError **error)
{
    const MetaField *field = comparison->field;
    if (!meta_type_is_scalar(&field->type))
        return meta_fail(error, EINVAL, "a column of type %s cannot be compared", field->type_name);
    comparison->text = take_value(words, field, error);
    if (comparison->text == NULL ||
        !meta_literal_parse(&field->type, comparison->text, &comparison->value, error))
        return FALSE;
    if (field->type.kind == META_CHAR)
        comparison->value.bytes = meta_without_padding(comparison->value.bytes);
    return TRUE;
}
