#include "meta/storage/hadoop-conf.h"

#include "meta/base/xml.h"

/* Hadoop's own limit, which also ends a key that names itself. */
#define MAX_SUBSTITUTIONS 20

typedef struct {
    MetaProperties *conf;
    char *name; /* of the property in hand */
    char *value;
} Parser;

static void note_element(const char *path, const char *text, gpointer user)
{
    Parser *parser = user;
    if (g_str_has_suffix(path, "/property/name")) {
        g_free(parser->name);
        parser->name = g_strdup(text);
    } else if (g_str_has_suffix(path, "/property/value")) {
        g_free(parser->value);
        parser->value = g_strdup(text);
    } else if (g_str_has_suffix(path, "/property")) {
        if (parser->name != NULL)
            meta_properties_set(parser->conf, parser->name, parser->value);
        g_clear_pointer(&parser->name, g_free);
        g_clear_pointer(&parser->value, g_free);
    }
}

gboolean meta_hadoop_conf_parse(MetaProperties *conf, MetaSlice text)
{
    Parser parser = {.conf = conf};
    gboolean parsed = meta_xml_read(text, note_element, &parser);
    g_free(parser.name);
    g_free(parser.value);
    return parsed;
}

gboolean meta_hadoop_conf_read(MetaProperties *conf, const char *directory, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autofree char *text = NULL;
    g_autoptr(GError) failure = NULL;
    if (!g_file_get_contents(path, &text, NULL, &failure))
        return g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_NOENT) ||
               meta_fail(error, EIO, "%s", failure->message);
    return meta_hadoop_conf_parse(conf, meta_slice_of_string(text)) ||
           meta_fail(error, EINVAL, "%s is not well-formed XML in UTF-8", path);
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
