#include "meta/storage/hdfs/cluster.h"

#include "meta/net/signing.h"
#include "meta/storage/hadoop-conf.h"

#define RPC_KEY "dfs.namenode.rpc-address"
#define RPC_PORT 8020
#define HTTP_PORT 9870
#define HTTPS_PORT 9871

typedef struct {
    MetaProperties *conf;
    gboolean is_secure;
    MetaHdfsCluster *cluster;
} Search;

/* HOST[:PORT], from a key that is `stem` and `suffix`. NULL if it is not set, or is no address. */
static GUri *get_address(const Search *search, const char *stem, const char *suffix)
{
    g_autofree char *key = g_strconcat(stem, suffix, NULL);
    g_autofree char *value = meta_hadoop_conf_get(search->conf, key);
    g_autofree char *url = value != NULL ? g_strconcat("http://", value, NULL) : NULL;
    return url != NULL ? meta_endpoint_parse(url) : NULL;
}

static GUri *get_web_address(const Search *search, const char *suffix)
{
    return get_address(search, search->is_secure ? "dfs.namenode.https-address" : "dfs.namenode.http-address",
                       suffix);
}

static void add_name_node(const Search *search, const char *host, int port)
{
    search->cluster->is_guessed |= port < 0;
    g_ptr_array_add(search->cluster->name_nodes,
                    g_uri_join(G_URI_FLAGS_NONE, search->is_secure ? "https" : "http", NULL, host,
                               port >= 0           ? port
                               : search->is_secure ? HTTPS_PORT
                                                   : HTTP_PORT,
                               "", NULL, NULL));
}

/* `suffix` ends the NameNode's keys: ".service.id", ".service" or "". `rpc` is where Java would reach it. */
static void add_configured(const Search *search, const char *suffix, GUri *rpc)
{
    g_autoptr(GUri) own = get_web_address(search, suffix);
    g_autoptr(GUri) shared = get_web_address(search, "");
    GUri *host = own != NULL && !g_str_equal(g_uri_get_host(own), "0.0.0.0") ? own : rpc;
    GUri *port = own != NULL ? own : shared;
    if (host != NULL)
        add_name_node(search, g_uri_get_host(host), port != NULL ? g_uri_get_port(port) : -1);
}

/* For each of the service's NameNodes; none if there is no such service. */
static GStrv suffixes_of(const Search *search, const char *service)
{
    g_autofree char *key = g_strconcat("dfs.ha.namenodes.", service, NULL);
    g_autofree char *list = meta_hadoop_conf_get(search->conf, key);
    g_auto(GStrv) ids = g_strsplit(list != NULL ? list : "", ",", -1);
    g_autoptr(GStrvBuilder) suffixes = g_strv_builder_new();
    for (char **id = ids; *id != NULL; id++) {
        g_autofree char *suffix = g_strconcat(".", service, ".", g_strstrip(*id), NULL);
        g_strv_builder_add(suffixes, suffix);
    }
    g_autofree char *alone = g_strconcat(RPC_KEY ".", service, NULL);
    if (ids[0] == NULL && g_hash_table_contains(search->conf, alone))
        g_strv_builder_add(suffixes, alone + strlen(RPC_KEY));
    return g_strv_builder_end(suffixes);
}

static gboolean add_service(const Search *search, const char *service)
{
    g_auto(GStrv) suffixes = suffixes_of(search, service);
    for (char **suffix = suffixes; *suffix != NULL; suffix++) {
        g_autoptr(GUri) rpc = get_address(search, RPC_KEY, *suffix);
        add_configured(search, *suffix, rpc);
    }
    return search->cluster->name_nodes->len > 0;
}

static gboolean is_same_rpc_address(GUri *a, GUri *b)
{
    return a != NULL && g_ascii_strcasecmp(g_uri_get_host(a), g_uri_get_host(b)) == 0 &&
           (g_uri_get_port(a) >= 0 ? g_uri_get_port(a) : RPC_PORT) ==
               (g_uri_get_port(b) >= 0 ? g_uri_get_port(b) : RPC_PORT);
}

static gboolean add_service_with(const Search *search, GUri *rpc)
{
    g_autofree char *list = meta_hadoop_conf_get(search->conf, "dfs.nameservices");
    g_auto(GStrv) services = g_strsplit(list != NULL ? list : "", ",", -1);
    for (char **service = services; *service != NULL; service++) {
        g_auto(GStrv) suffixes = suffixes_of(search, g_strstrip(*service));
        for (char **suffix = suffixes; *suffix != NULL; suffix++) {
            g_autoptr(GUri) known = get_address(search, RPC_KEY, *suffix);
            if (is_same_rpc_address(known, rpc))
                return add_service(search, *service);
        }
    }
    return FALSE;
}

/* Keys without a suffix describe the default file system, and would mislead about any other cluster. */
static void add_by_rpc_address(const Search *search, GUri *rpc)
{
    g_autoptr(GUri) configured = get_address(search, RPC_KEY, "");
    g_autofree char *usual_text = meta_hadoop_conf_get(search->conf, "fs.defaultFS");
    g_autoptr(GUri) usual = usual_text != NULL && g_str_has_prefix(usual_text, "hdfs://")
                                ? g_uri_parse(usual_text, G_URI_FLAGS_ENCODED, NULL)
                                : NULL;
    g_autoptr(GUri) web = get_web_address(search, "");
    gboolean is_described = configured == NULL && usual == NULL && web != NULL &&
                            (g_str_equal(g_uri_get_host(web), "0.0.0.0") ||
                             g_ascii_strcasecmp(g_uri_get_host(web), g_uri_get_host(rpc)) == 0);
    if (is_described || is_same_rpc_address(configured, rpc) || is_same_rpc_address(usual, rpc))
        add_configured(search, "", rpc);
    else if (!add_service_with(search, rpc))
        add_name_node(search, g_uri_get_host(rpc), -1);
}

static gboolean conf_is(MetaProperties *conf, const char *key, const char *value)
{
    g_autofree char *found = meta_hadoop_conf_get(conf, key);
    return found != NULL && g_ascii_strcasecmp(found, value) == 0;
}

static gpointer cluster_new(MetaStorageContext *context, const char *name, GError **error)
{
    g_autofree char *as_url = g_strconcat("http", strchr(name, ':'), NULL);
    g_autoptr(GUri) address = meta_endpoint_parse(as_url);
    if (address == NULL) {
        meta_fail(error, EINVAL,
                  "an HDFS location has the form hdfs://HOST[:PORT]/PATH, or a name service as its host");
        return NULL;
    }
    MetaProperties *conf = meta_hadoop_conf(context, error);
    if (conf == NULL)
        return NULL;
    const char *user = g_getenv("HADOOP_USER_NAME");
    MetaHdfsCluster *cluster = g_new(MetaHdfsCluster, 1);
    *cluster = (MetaHdfsCluster){
        .name_nodes = g_ptr_array_new_with_free_func(g_free),
        .user = g_strstrip(g_strdup(user != NULL && *user != '\0' ? user : g_get_user_name())),
        .uses_kerberos = conf_is(conf, "hadoop.security.authentication", "kerberos")};
    g_mutex_init(&cluster->lock);
    gboolean is_native = g_str_has_prefix(name, "hdfs:");
    const Search search = {conf,
                           is_native ? conf_is(conf, "dfs.http.policy", "HTTPS_ONLY")
                                     : g_str_has_prefix(name, "swebhdfs:"),
                           cluster};
    if (add_service(&search, g_uri_get_host(address)))
        return cluster;
    if (is_native)
        add_by_rpc_address(&search, address);
    else
        add_name_node(&search, g_uri_get_host(address), g_uri_get_port(address));
    return cluster;
}

static void cluster_free(gpointer data)
{
    MetaHdfsCluster *cluster = data;
    g_ptr_array_unref(cluster->name_nodes);
    g_free(cluster->user);
    g_free(cluster->token);
    g_mutex_clear(&cluster->lock);
    g_free(cluster);
}

MetaHdfsCluster *meta_hdfs_cluster(MetaStorageContext *context, const char *name, GError **error)
{
    static const MetaContextPart kind = {cluster_new, cluster_free};
    return meta_storage_context_part(context, &kind, name, error);
}
