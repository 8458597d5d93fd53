#include "meta/base/xml.h"

typedef struct {
    MetaElementStartFunc start;
    MetaElementFunc end;
    gpointer user;
    GString *path; /* with a leading "/" */
    GString *text;
} Reader;

static void on_start(GMarkupParseContext *context G_GNUC_UNUSED, const char *name, const char **keys,
                     const char **values, gpointer user, GError **error G_GNUC_UNUSED)
{
    Reader *reader = user;
    g_string_append(g_string_append_c(reader->path, '/'), name);
    g_string_truncate(reader->text, 0);
    if (reader->start != NULL)
        reader->start(reader->path->str + 1, keys, values, reader->user);
}

static void on_end(GMarkupParseContext *context G_GNUC_UNUSED, const char *name, gpointer user,
                   GError **error G_GNUC_UNUSED)
{
    Reader *reader = user;
    reader->end(reader->path->str + 1, reader->text->str, reader->user);
    g_string_truncate(reader->path, reader->path->len - strlen(name) - 1);
}

static void on_text(GMarkupParseContext *context G_GNUC_UNUSED, const char *text, gsize size, gpointer user,
                    GError **error G_GNUC_UNUSED)
{
    g_string_append_len(((Reader *)user)->text, text, (gssize)size);
}

gboolean meta_xml_walk(MetaSlice document, MetaElementStartFunc start, MetaElementFunc end, gpointer user)
{
    static const GMarkupParser parser = {.start_element = on_start, .end_element = on_end, .text = on_text};
    g_autoptr(GString) path = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    Reader reader = {start, end, user, path, text};
    g_autoptr(GMarkupParseContext) context =
        g_markup_parse_context_new(&parser, G_MARKUP_TREAT_CDATA_AS_TEXT, &reader, NULL);
    gsize mark = meta_byte_order_mark_size(document);
    return g_markup_parse_context_parse(context, (const char *)document.data + mark,
                                        (gssize)(document.size - mark), NULL) &&
           g_markup_parse_context_end_parse(context, NULL);
}
