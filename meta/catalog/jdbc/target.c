/* Taking a JDBC URI apart. */
#include "meta/base/name.h"
#include "meta/catalog/jdbc/driver.h"

#define URI_FORMS "jdbc:postgresql://HOST/DATABASE, jdbc:mysql://HOST/DATABASE or jdbc:sqlite:FILE"

static gboolean take_parameters(MetaSqlTarget *target, const char *query)
{
    g_auto(GStrv) pairs = g_strsplit(query, "&", -1);
    for (char **pair = pairs; *pair != NULL; pair++) {
        char *rest = *pair;
        const char *key = strsep(&rest, "=");
        g_autofree char *value =
            g_uri_unescape_string(rest != NULL ? g_strdelimit(rest, "+", ' ') : "true", NULL);
        if (value == NULL)
            return FALSE;
        meta_properties_set(target->settings, key, value);
    }
    return TRUE;
}

static gboolean take_host(MetaSqlTarget *target, const char *authority)
{
    g_autofree char *uri = g_strconcat("any://", *authority != '\0' ? authority : "localhost", NULL);
    g_autofree char *user = NULL;
    g_autofree char *password = NULL;
    g_autofree char *host = NULL;
    int port = -1;
    if (!g_uri_split_with_user(uri, G_URI_FLAGS_HAS_PASSWORD, NULL, &user, &password, NULL, &host, &port,
                               NULL, NULL, NULL, NULL) ||
        host == NULL || !(meta_is_word(host) || g_hostname_is_ip_address(host)))
        return FALSE;
    if (user != NULL)
        meta_properties_set(target->settings, "user", user);
    if (password != NULL)
        meta_properties_set(target->settings, "password", password);
    port = port > 0 ? port : target->driver->usual_port;
    if (target->name == NULL)
        target->name = g_strdup_printf("%s:%d", host, port);
    g_ptr_array_add(target->hosts, g_steal_pointer(&host));
    g_array_append_val(target->ports, port);
    return TRUE;
}

/* "//HOST[:PORT],.../DATABASE", or only the database. */
static gboolean take_server(MetaSqlTarget *target, char *rest)
{
    gboolean has_hosts = g_str_has_prefix(rest, "//");
    rest += has_hosts ? 2 : 0;
    const char *list = has_hosts ? strsep(&rest, "/") : "";
    g_auto(GStrv) authorities = g_strsplit(*list != '\0' ? list : "localhost", ",", -1);
    for (char **authority = authorities; *authority != NULL; authority++)
        if (!take_host(target, g_strstrip(*authority)))
            return FALSE;
    target->database = g_uri_unescape_string(rest != NULL ? rest : "", NULL);
    return target->database != NULL && strpbrk(target->database, ":;@") == NULL;
}

static gboolean take_file(MetaSqlTarget *target, const char *path)
{
    target->database =
        g_str_has_prefix(path, "file:") ? g_filename_from_uri(path, NULL, NULL) : g_strdup(path);
    target->name = g_strdup(target->database);
    return target->database != NULL && *target->database == '/';
}

static gboolean take_uri(MetaSqlTarget *target, const char *uri)
{
    g_autofree char *copy = g_strdup(uri);
    char *query = copy;
    char *rest = strsep(&query, "?");
    const char *lead = strsep(&rest, ":");
    const char *given = strsep(&rest, ":");
    if (rest == NULL || g_ascii_strcasecmp(lead, "jdbc") != 0 ||
        (query != NULL && !take_parameters(target, query)))
        return FALSE;
    g_autofree char *protocol = g_ascii_strdown(given, -1);
    /* Java has no lock under this name, though the server is the same. */
    target->has_java_lock = !g_str_equal(protocol, "mariadb");
    target->driver = g_str_equal(protocol, "postgresql")                        ? &meta_postgresql_driver
                     : g_str_equal(protocol, "mysql") || !target->has_java_lock ? &meta_mysql_driver
                     : g_str_equal(protocol, "sqlite")                          ? &meta_sqlite_driver
                                                                                : NULL;
    return target->driver == &meta_sqlite_driver ? take_file(target, rest)
                                                 : target->driver != NULL && take_server(target, rest);
}

MetaSqlTarget *meta_sql_target_new(MetaProperties *options, GTimeSpan timeout, GError **error)
{
    g_autoptr(MetaSqlTarget) target = g_new(MetaSqlTarget, 1);
    *target = (MetaSqlTarget){.hosts = g_ptr_array_new_with_free_func(g_free),
                              .ports = g_array_new(FALSE, FALSE, sizeof(int)),
                              .settings = meta_properties_new(),
                              .timeout = timeout};
    meta_properties_copy_from(target->settings, options, "jdbc.");
    if (take_uri(target, meta_properties_get(options, "uri", "")))
        return g_steal_pointer(&target);
    meta_fail(error, EINVAL, "a jdbc catalog needs a uri of the form " URI_FORMS);
    return NULL;
}

void meta_sql_target_free(MetaSqlTarget *target)
{
    g_ptr_array_unref(target->hosts);
    g_array_unref(target->ports);
    g_hash_table_unref(target->settings);
    g_free(target->database);
    g_free(target->name);
    g_free(target);
}
