#include "meta/storage/hadoop-conf.h"

#include "meta/base/name.h"
#include "meta/base/xml.h"

/* Hadoop's own limit, which also ends a key that names itself. */
#define MAX_SUBSTITUTIONS 20
/* This also ends a file that includes itself. */
#define MAX_INCLUDE_DEPTH 16

typedef struct {
    MetaProperties *conf;
    const char *file; /* NULL for a bare text, whose includes are not followed */
    int depth;        /* how many includes have led to it */
    GError *failure;  /* the first, after which nothing more is read */

    char *name; /* of the property in hand */
    char *value;
    char *followed; /* the path of the include in hand, if its file was read: its fallback is passed over */
    GError *unread; /* why its file was not, until a fallback makes up for that */
} Parser;

static gboolean parse(Parser parser, MetaSlice text, GError **error);

/* Whether `path` ends in the elements `ending`, the first of which may have a prefix such as "xi:". */
static gboolean is_at(const char *path, const char *ending)
{
    return g_str_has_suffix(path, ending) &&
           (strlen(path) == strlen(ending) || strchr("/:", path[strlen(path) - strlen(ending) - 1]) != NULL);
}

/* NULL for a URI that is no local file. */
static char *find_included(const char *including, const char *href)
{
    if (g_uri_peek_scheme(href) != NULL)
        return g_filename_from_uri(href, NULL, NULL);
    return *href == '/' ? g_strdup(href) : meta_path_beside(including, meta_slice_of_string(href));
}

/* As in Hadoop, any file that cannot be read leaves its place to a fallback. */
static void follow_include(Parser *parser, const char *path, const char *href)
{
    g_autofree char *file = find_included(parser->file, href);
    g_autofree char *text = NULL;
    /* The URI is not quoted, since it may hold a password. */
    if (file == NULL)
        meta_fail(&parser->failure, ENOTSUP, "%s includes a URI, but only local files can be included",
                  parser->file);
    else if (parser->depth == MAX_INCLUDE_DEPTH)
        meta_fail(&parser->failure, EINVAL, "%s includes itself, or lies under too many includes",
                  parser->file);
    else if (g_file_get_contents(file, &text, NULL, &parser->unread) &&
             parse((Parser){.conf = parser->conf, .file = file, .depth = parser->depth + 1},
                   meta_slice_of_string(text), &parser->failure))
        parser->followed = g_strdup(path);
}

static const char *find_attribute(const char **keys, const char **values, const char *key)
{
    gsize i = 0;
    while (keys[i] != NULL && !g_str_equal(keys[i], key))
        i++;
    return values[i];
}

static void replace(char **kept, const char *text)
{
    g_free(*kept);
    *kept = g_strdup(text);
}

static void start_element(const char *path, const char **keys, const char **values, gpointer user)
{
    Parser *parser = user;
    const char *href = find_attribute(keys, values, "href");
    if (parser->failure != NULL || parser->followed != NULL)
        return;
    if (is_at(path, "fallback")) {
        g_clear_error(&parser->unread);
    } else if (is_at(path, "include") && href != NULL && parser->file != NULL && parser->unread == NULL) {
        follow_include(parser, path, href);
    } else if (is_at(path, "property")) {
        replace(&parser->name, find_attribute(keys, values, "name"));
        replace(&parser->value, find_attribute(keys, values, "value"));
    }
}

static void end_property(Parser *parser)
{
    g_autofree char *name = g_steal_pointer(&parser->name);
    g_autofree char *value = g_steal_pointer(&parser->value);
    /* In Java an empty value leaves the one from an earlier file. */
    if (name != NULL && value != NULL && *g_strstrip(value) != '\0')
        meta_properties_set(parser->conf, name, value);
}

static void end_element(const char *path, const char *text, gpointer user)
{
    Parser *parser = user;
    if (parser->failure != NULL)
        return;
    if (parser->followed != NULL) {
        if (g_str_equal(path, parser->followed))
            g_clear_pointer(&parser->followed, g_free);
    } else if (is_at(path, "include") && parser->unread != NULL) {
        meta_fail(&parser->failure, EINVAL, "%s has an include with no fallback: %s", parser->file,
                  parser->unread->message);
    } else if (is_at(path, "property/name")) {
        replace(&parser->name, text);
    } else if (is_at(path, "property/value")) {
        replace(&parser->value, text);
    } else if (is_at(path, "property")) {
        end_property(parser);
    }
}

static gboolean parse(Parser parser, MetaSlice text, GError **error)
{
    gboolean is_well_formed = meta_xml_walk(text, start_element, end_element, &parser);
    g_free(parser.name);
    g_free(parser.value);
    g_free(parser.followed);
    g_clear_error(&parser.unread);
    if (parser.failure != NULL)
        return meta_pass_on(&parser.failure, error);
    return is_well_formed || meta_fail(error, EINVAL, "%s is not well-formed XML in UTF-8",
                                       parser.file != NULL ? parser.file : "the text");
}

gboolean meta_hadoop_conf_parse(MetaProperties *conf, MetaSlice text)
{
    return parse((Parser){.conf = conf}, text, NULL);
}

gboolean meta_hadoop_conf_read(MetaProperties *conf, const char *directory, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autofree char *text = NULL;
    g_autoptr(GError) failure = NULL;
    if (!g_file_get_contents(path, &text, NULL, &failure))
        return g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_NOENT) ||
               meta_fail(error, EIO, "%s", failure->message);
    return parse((Parser){.conf = conf, .file = path}, meta_slice_of_string(text), error);
}

static gboolean read_directory(MetaProperties *conf, const char *top, const char *below, GError **error)
{
    if (top == NULL || *top == '\0')
        return TRUE;
    g_autofree char *directory = g_build_filename(top, below, NULL);
    return meta_hadoop_conf_read(conf, directory, "core-site.xml", error) &&
           meta_hadoop_conf_read(conf, directory, "hdfs-site.xml", error);
}

static gpointer load_conf(MetaStorageContext *context, const char *name G_GNUC_UNUSED, GError **error)
{
    g_autoptr(MetaProperties) conf = meta_properties_new();
    const char *loader = meta_properties_get(context->options, "hadoop-conf-loader", "all");
    const char *directory = meta_properties_get(context->options, "hadoop-conf-dir", NULL);
    if (directory != NULL && !g_file_test(directory, G_FILE_TEST_IS_DIR)) {
        meta_fail(error, EINVAL, "hadoop-conf-dir is %s, which is no local directory", directory);
        return NULL;
    }
    if (g_ascii_strcasecmp(loader, "option") != 0 &&
        !(read_directory(conf, g_getenv("HADOOP_HOME"), "conf", error) &&
          read_directory(conf, g_getenv("HADOOP_HOME"), "etc/hadoop", error) &&
          read_directory(conf, g_getenv("HADOOP_CONF_DIR"), "", error)))
        return NULL;
    if (g_ascii_strcasecmp(loader, "env") != 0 && !read_directory(conf, directory, "", error))
        return NULL;
    meta_properties_copy_from(conf, context->options, "hadoop.");
    return g_steal_pointer(&conf);
}

MetaProperties *meta_hadoop_conf(MetaStorageContext *context, GError **error)
{
    static const MetaContextPart kind = {load_conf, (GDestroyNotify)g_hash_table_unref};
    return meta_storage_context_part(context, &kind, "hadoop", error);
}

char *meta_hadoop_conf_get(MetaProperties *conf, const char *key)
{
    char *value = g_strdup(meta_properties_get(conf, key, NULL));
    for (int count = 0; value != NULL && count < MAX_SUBSTITUTIONS; count++) {
        const char *start = strstr(value, "${");
        const char *end = start != NULL ? strchr(start, '}') : NULL;
        g_autofree char *name = end != NULL ? g_strndup(start + 2, end - start - 2) : NULL;
        const char *found = name == NULL                     ? NULL
                            : g_str_has_prefix(name, "env.") ? g_getenv(name + strlen("env."))
                                                             : meta_properties_get(conf, name, NULL);
        if (found == NULL)
            break;
        g_autofree char *before = value;
        value = g_strdup_printf("%.*s%s%s", (int)(start - before), before, found, end + 1);
    }
    return value;
}
