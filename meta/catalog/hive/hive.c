/* A Hive metastore says which tables are Paimon's and where they lie. Field ids: hive_metastore.thrift. */
#include "meta/catalog/hive/hive.h"

#include "meta/storage/hadoop-conf.h"

#define USUAL_PORT 9083
#define BATCH_SIZE 100
#define MAX_EXCEPTION_ID 4
#define FORMAT_CLASS(kind) "org.apache.paimon.hive.mapred.Paimon" kind "Format"
/* Without it the server refuses a whole batch for one table of Hive's own that is insert-only. */
#define INSERT_ONLY_CAPABILITY 2

enum { TABLE_NAME = 1, TABLE_DATABASE = 2, TABLE_CREATE_TIME = 4, TABLE_STORAGE = 7, TABLE_PARAMETERS = 9 };
enum { STORAGE_LOCATION = 2, STORAGE_INPUT_FORMAT = 3, STORAGE_OUTPUT_FORMAT = 4 };

static gboolean run_call(gpointer channel, gpointer call, GError **error)
{
    return meta_hive_channel_call(channel, call, error);
}

gboolean meta_hive_call(const MetaHiveCatalog *hive, MetaHiveCall *call, int missing_id, MetaThrift *result,
                        GError **error)
{
    if (!meta_pool_run(hive->pool, run_call, call, error))
        return FALSE;
    for (int id = 1; id <= MAX_EXCEPTION_ID; id++) {
        MetaThrift exception = meta_thrift_get(call->answer, id);
        g_autofree char *message = meta_thrift_text(meta_thrift_get(exception, 1));
        const char *words = message != NULL ? message : "it gave no reason";
        if (exception.type != META_THRIFT_NONE)
            return meta_fail(error, id == missing_id ? ENOENT : EIO, "the metastore refused %s: %.*s",
                             call->method, meta_quoted_length(words), words);
    }
    *result = meta_thrift_get(call->answer, 0);
    return TRUE;
}

static gpointer connect_to_any(gpointer user, GError **error)
{
    MetaHiveCatalog *hive = user;
    MetaHiveChannel *channel = NULL;
    guint count = hive->uris->len;
    for (guint step = 0, first = hive->active; channel == NULL && step < count; step++) {
        guint index = (first + step) % count;
        GUri *uri = hive->uris->pdata[index];
        hive->active = index;
        channel = meta_hive_channel_open(&hive->transport, g_uri_get_host(uri),
                                         g_uri_get_port(uri) > 0 ? g_uri_get_port(uri) : USUAL_PORT,
                                         step + 1 == count ? error : NULL);
    }
    return channel;
}

static gboolean read_conf(MetaHiveCatalog *hive, GError **error)
{
    MetaCatalog *catalog = &hive->catalog;
    MetaProperties *hadoop = meta_hadoop_conf(catalog->context, error);
    const char *given = meta_properties_get(catalog->options, "hive-conf-dir", g_getenv("HIVE_CONF_DIR"));
    g_autofree char *directory =
        given != NULL && *given != '\0' ? meta_location_normalize(given, NULL) : NULL;
    hive->conf = meta_properties_new();
    meta_properties_copy_from(hive->conf, hadoop, "");
    if (hadoop == NULL)
        return FALSE;
    if (directory != NULL && !g_file_test(directory, G_FILE_TEST_IS_DIR))
        return meta_fail(error, EINVAL, "hive-conf-dir or HIVE_CONF_DIR is %s, which is no local directory",
                         directory);
    if (directory != NULL && !meta_hadoop_conf_read(hive->conf, directory, "hive-site.xml", error))
        return FALSE;
    meta_properties_copy_from(hive->conf, catalog->options, "");
    return TRUE;
}

static gboolean read_uris(MetaHiveCatalog *hive, GError **error)
{
    const char *key = g_hash_table_contains(hive->conf, "uri")                   ? "uri"
                      : g_hash_table_contains(hive->conf, "hive.metastore.uris") ? "hive.metastore.uris"
                                                                                 : "metastore.thrift.uris";
    g_autofree char *list = meta_hadoop_conf_get(hive->conf, key);
    g_auto(GStrv) texts = g_strsplit(list != NULL ? list : "", ",", -1);
    hive->uris = g_ptr_array_new_with_free_func((GDestroyNotify)g_uri_unref);
    for (char **text = texts; *text != NULL; text++) {
        g_autoptr(GUri) uri = g_uri_parse(g_strstrip(*text), G_URI_FLAGS_NONE, NULL);
        if (uri != NULL && g_str_equal(g_uri_get_scheme(uri), "thrift") && g_uri_get_host(uri) != NULL)
            g_ptr_array_add(hive->uris, g_steal_pointer(&uri));
    }
    return (hive->uris->len > 0 && hive->uris->len == g_strv_length(texts)) ||
           meta_fail(error, EINVAL,
                     "a hive catalog needs a uri of the form thrift://HOST:PORT, or several with commas");
}

static gboolean check_supported(MetaProperties *conf, GError **error)
{
    static const struct {
        const char *keys;
        const char *allowed;
        const char *harm;
    } rules[] = {
        {"hive.metastore.use.SSL metastore.use.SSL", "^false$", "would send requests in the clear"},
        {"hive.metastore.thrift.compact.protocol.enabled metastore.thrift.compact.protocol.enabled",
         "^false$", "would speak the wrong protocol"},
        {"hive.metastore.client.transport.mode metastore.client.transport.mode", "^binary$",
         "would speak the wrong protocol"},
        {"hive.metastore.client.auth.mode metastore.client.auth.mode", "^(nosasl|kerberos)$",
         "would be to act as someone else"},
        {"metastore.catalog.default hive.metastore.catalog.default", "^hive$",
         "would show another catalog's tables"},
        {"metastore.client.class", "\\.(Session)?HiveMetaStoreClient$", "would ask another service"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(rules); i++) {
        const char *value = meta_properties_first(conf, rules[i].keys);
        g_autofree char *subject =
            g_strdup_printf("this value of %.*s", (int)strcspn(rules[i].keys, " "), rules[i].keys);
        if (value != NULL &&
            !g_regex_match_simple(rules[i].allowed, value, G_REGEX_CASELESS | G_REGEX_RAW, 0))
            return meta_properties_refuse(subject, rules[i].harm, error);
    }
    return TRUE;
}

static gboolean read_transport(MetaHiveCatalog *hive, GError **error)
{
    MetaHiveTransport *transport = &hive->transport;
    gboolean has_sasl = FALSE;
    const char *protection = meta_properties_get(hive->conf, "hadoop.rpc.protection", "authentication");
    transport->timeout = hive->catalog.timeout;
    transport->needs_integrity = strcasestr(protection, "authentication") == NULL;
    transport->needs_privacy = transport->needs_integrity && strcasestr(protection, "integrity") == NULL;
    if (!meta_properties_flag(hive->conf, "hive.metastore.sasl.enabled metastore.sasl.enabled", &has_sasl,
                              error) ||
        !meta_properties_flag(
            hive->conf,
            "hive.metastore.thrift.framed.transport.enabled metastore.thrift.framed.transport.enabled",
            &transport->is_framed, error))
        return FALSE;
    if (!has_sasl)
        return TRUE;
    transport->principal = g_strdup(
        meta_properties_first(hive->conf, "hive.metastore.client.kerberos.principal "
                                          "hive.metastore.kerberos.principal metastore.kerberos.principal"));
    return transport->principal != NULL ||
           meta_fail(error, EINVAL, "hive.metastore.sasl.enabled needs hive.metastore.kerberos.principal");
}

static gboolean open_hive(MetaCatalog *catalog, GError **error)
{
    static const MetaPoolKind channels = {connect_to_any, (GDestroyNotify)meta_hive_channel_close};
    MetaHiveCatalog *hive = (MetaHiveCatalog *)catalog;
    if (!read_conf(hive, error) || !check_supported(hive->conf, error) || !read_uris(hive, error) ||
        !read_transport(hive, error) ||
        !meta_properties_flag(hive->conf, "location-in-properties", &hive->has_location_in_properties, error))
        return FALSE;
    g_autofree char *address = g_uri_to_string_partial(hive->uris->pdata[0], G_URI_HIDE_USERINFO);
    hive->pool = meta_pool_new(&channels, hive, address, catalog->timeout);
    const char *warehouse = meta_properties_first(hive->conf, "warehouse hive.metastore.warehouse.dir");
    gboolean has_scheme = warehouse != NULL && g_uri_peek_scheme(warehouse) != NULL;
    return meta_lock_configure(
        catalog, has_scheme ? warehouse : meta_properties_get(hive->conf, "fs.defaultFS", NULL), error);
}

static void clear(MetaCatalog *catalog)
{
    MetaHiveCatalog *hive = (MetaHiveCatalog *)catalog;
    g_clear_pointer(&hive->pool, meta_pool_free);
    g_clear_pointer(&hive->uris, g_ptr_array_unref);
    g_clear_pointer(&hive->conf, g_hash_table_unref);
    g_free(hive->transport.principal);
}

static gboolean is_paimon_table(MetaThrift table)
{
    MetaThrift storage = meta_thrift_get(table, TABLE_STORAGE);
    g_autofree char *input = meta_thrift_text(meta_thrift_get(storage, STORAGE_INPUT_FORMAT));
    g_autofree char *output = meta_thrift_text(meta_thrift_get(storage, STORAGE_OUTPUT_FORMAT));
    return g_strcmp0(input, FORMAT_CLASS("Input")) == 0 && g_strcmp0(output, FORMAT_CLASS("Output")) == 0;
}

static gboolean check_type(MetaThrift result, MetaThriftType type, const MetaHiveCall *call, GError **error)
{
    return result.type == type ||
           meta_fail(error, EIO, "the metastore's answer to %s has no result", call->method);
}

/*
 * Hive 2.3 added a form of these methods that takes the same fields in one request, and 4.0.1 dropped the
 * other. `call` has the old name and the fields.
 */
static gboolean call_in_either_form(const MetaHiveCatalog *hive, MetaHiveCall *call, int missing_id,
                                    MetaThrift *result, GError **error)
{
    g_autofree char *method = g_strconcat(call->method, "_req", NULL);
    g_auto(MetaHiveCall) newer = {.method = method, .arguments = g_string_new(NULL)};
    meta_thrift_field(newer.arguments, 1, META_THRIFT_STRUCT);
    g_string_append_len(newer.arguments, call->arguments->str, (gssize)call->arguments->len);
    meta_thrift_field(newer.arguments, 3, META_THRIFT_STRUCT);
    meta_thrift_list_field(newer.arguments, 1, META_THRIFT_I32, 1);
    meta_thrift_put_i32(newer.arguments, INSERT_ONLY_CAPABILITY);
    meta_thrift_end(newer.arguments);
    meta_thrift_end(newer.arguments);
    g_autoptr(GError) failure = NULL;
    if (!meta_hive_call(hive, &newer, missing_id, result, &failure))
        return failure->code == ENOSYS ? meta_hive_call(hive, call, missing_id, result, error)
                                       : meta_pass_on(&failure, error);
    *result = meta_thrift_get(*result, 1);
    call->received = g_steal_pointer(&newer.received);
    return TRUE;
}

static gboolean add_paimon_tables(const MetaHiveCatalog *hive, const char *database, char **batch,
                                  guint count, GPtrArray *names, GError **error)
{
    g_auto(MetaHiveCall) call = {.method = "get_table_objects_by_name", .arguments = g_string_new(NULL)};
    meta_thrift_string_field(call.arguments, 1, database);
    meta_thrift_list_field(call.arguments, 2, META_THRIFT_STRING, count);
    for (guint i = 0; i < count; i++)
        meta_thrift_put_string(call.arguments, batch[i]);
    MetaThriftItems tables = {0};
    if (!call_in_either_form(hive, &call, 0, &tables.list, error) ||
        !check_type(tables.list, META_THRIFT_LIST, &call, error))
        return FALSE;
    for (MetaThrift table; meta_thrift_next(&tables, &table);) {
        char *name = is_paimon_table(table) ? meta_thrift_text(meta_thrift_get(table, TABLE_NAME)) : NULL;
        if (name != NULL)
            g_ptr_array_add(names, name);
    }
    return TRUE;
}

static gboolean list_all(const MetaHiveCatalog *hive, const char *database, GPtrArray *names, GError **error)
{
    g_auto(MetaHiveCall) call = {.method = database != NULL ? "get_all_tables" : "get_all_databases",
                                 .arguments = g_string_new(NULL)};
    if (database != NULL)
        meta_thrift_string_field(call.arguments, 1, database);
    MetaThriftItems items = {0};
    if (!meta_hive_call(hive, &call, 0, &items.list, error) ||
        !check_type(items.list, META_THRIFT_LIST, &call, error))
        return FALSE;
    for (MetaThrift item; meta_thrift_next(&items, &item);) {
        if (!check_type(item, META_THRIFT_STRING, &call, error))
            return FALSE;
        g_ptr_array_add(names, meta_thrift_text(item));
    }
    return TRUE;
}

static gboolean list(MetaCatalog *catalog, const char *database, GPtrArray *names,
                     GPtrArray *links G_GNUC_UNUSED, GError **error)
{
    const MetaHiveCatalog *hive = (MetaHiveCatalog *)catalog;
    if (database == NULL)
        return list_all(hive, NULL, names, error);
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    gboolean ok = list_all(hive, database, all, error);
    for (guint first = 0; ok && first < all->len; first += BATCH_SIZE)
        ok = add_paimon_tables(hive, database, (char **)all->pdata + first, MIN(BATCH_SIZE, all->len - first),
                               names, error);
    return ok;
}

static void take_name(char **name, MetaThrift value)
{
    if (value.type == META_THRIFT_STRING) {
        g_free(*name);
        *name = meta_thrift_text(value);
    }
}

static gboolean read_table(MetaRegistration *registration, MetaThrift table, GError **error)
{
    const MetaHiveCatalog *hive = (MetaHiveCatalog *)registration->catalog;
    if (!is_paimon_table(table))
        return meta_fail(error, ENOENT, "%s.%s is in the metastore, but is not a Paimon table",
                         registration->database, registration->table);
    take_name(&registration->database, meta_thrift_get(table, TABLE_DATABASE));
    take_name(&registration->table, meta_thrift_get(table, TABLE_NAME));
    g_autofree char *parameter =
        meta_thrift_text(meta_thrift_look_up(meta_thrift_get(table, TABLE_PARAMETERS), "paimon_location"));
    registration->location =
        hive->has_location_in_properties && parameter != NULL
            ? g_steal_pointer(&parameter)
            : meta_thrift_text(meta_thrift_get(meta_thrift_get(table, TABLE_STORAGE), STORAGE_LOCATION));
    registration->id =
        g_strdup_printf("%" G_GINT64_FORMAT, meta_thrift_int(meta_thrift_get(table, TABLE_CREATE_TIME)));
    const char *location = registration->location;
    if (parameter != NULL && g_strcmp0(parameter, location) != 0)
        return meta_fail(error, EINVAL, "%s.%s was made with location-in-properties: true; add that key",
                         registration->database, registration->table);
    return (location != NULL && (*location == '/' || g_uri_peek_scheme(location) != NULL)) ||
           meta_fail(error, EIO, "the metastore gives %s.%s no absolute location", registration->database,
                     registration->table);
}

static gboolean describe(MetaRegistration *registration, GError **error)
{
    const int no_such_object = 2;
    g_auto(MetaHiveCall) call = {.method = "get_table", .arguments = g_string_new(NULL)};
    meta_thrift_string_field(call.arguments, 1, registration->database);
    meta_thrift_string_field(call.arguments, 2, registration->table);
    MetaThrift table;
    g_autoptr(GError) failure = NULL;
    if (!call_in_either_form((MetaHiveCatalog *)registration->catalog, &call, no_such_object, &table,
                             &failure))
        return meta_forgive_missing(failure, error) && meta_catalog_no_such_table(registration, error);
    return check_type(table, META_THRIFT_STRUCT, &call, error) && read_table(registration, table, error);
}

const MetaCatalogOps meta_hive_catalog = {.metastore = "hive",
                                          .size = sizeof(MetaHiveCatalog),
                                          .open = open_hive,
                                          .clear = clear,
                                          .list = list,
                                          .describe = describe,
                                          .lock = &meta_hive_lock};
