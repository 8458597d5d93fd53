#include "meta/table/rules/review.h"

/* More would tell nothing new, and a schema can have many thousands of options. */
#define MAX_REJECTIONS 100

void meta_reject(const MetaReview *review, int since, const char *format, ...)
{
    if (review->found->len >= MAX_REJECTIONS)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    if (since <= review->release)
        g_string_append(text, "Java cannot read the branch: ");
    else if (since == UNLESS_PLUGIN)
        g_string_append(text, "Java cannot read the branch without a plugin: ");
    else if (since == WHEN_MERGING)
        g_string_append(text, "Java cannot merge the branch's rows: ");
    else
        g_string_printf(text, "Paimon %d.%d and later cannot read the branch: ", since / 100, since % 100);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(text, format, arguments);
    va_end(arguments);
    MetaRejection *rejection = g_malloc(sizeof *rejection + text->len + 1);
    rejection->certain = since <= review->release;
    memcpy(rejection->message, text->str, text->len + 1);
    g_ptr_array_add(review->found, rejection);
}

gboolean meta_is_among(const char *word, const char *words)
{
    g_auto(GStrv) each = g_strsplit(words, " ", -1);
    return g_strv_contains((const char *const *)each, word);
}

gboolean meta_is_among_any_case(const char *word, const char *words)
{
    g_autofree char *lower = g_ascii_strdown(word, -1);
    return meta_is_among(lower, words);
}

const char *meta_review_option(const MetaReview *review, const char *key)
{
    return g_hash_table_lookup(review->options, key);
}

GStrv meta_split_list(const char *text)
{
    GStrv items = g_strsplit(text != NULL ? text : "", ",", -1);
    for (guint count = g_strv_length(items); count > 0 && *items[count - 1] == '\0'; count--)
        g_clear_pointer(&items[count - 1], g_free);
    return items;
}

gboolean meta_field_is_in(const GPtrArray *fields, const MetaField *field)
{
    return g_ptr_array_find((GPtrArray *)fields, field, NULL);
}

gboolean meta_field_has_type(const MetaField *field, const char *words)
{
    g_autofree char *word = g_strndup(field->type_name, strcspn(field->type_name, " (<"));
    return meta_is_among_any_case(word, words);
}

const MetaField *meta_review_column(const MetaReview *review, int since, const char *key, const char *name)
{
    const MetaField *field = meta_schema_field_named(review->schema, name);
    if (field == NULL)
        meta_reject(review, since, "the option %s names \"%s\", which is no column", key, name);
    return field;
}

gint64 meta_review_number(const MetaReview *review, const char *key, gint64 fallback)
{
    gint64 value = 0;
    const char *text = meta_review_option(review, key);
    return text != NULL && g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, &value, NULL)
               ? value
               : fallback;
}
