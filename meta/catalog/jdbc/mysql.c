/* MySQL and MariaDB, through MariaDB's client library. */
#include "meta/base/library.h"
#include "meta/catalog/jdbc/driver.h"
#include "meta/net/health.h"

#include <errmsg.h>
#include <mysql.h>
#include <mysqld_error.h>

#define MYSQL_FUNCTIONS(X, prefix) \
    X(prefix, init)                \
    X(prefix, options)             \
    X(prefix, real_connect)        \
    X(prefix, get_ssl_cipher)      \
    X(prefix, close)               \
    X(prefix, real_escape_string)  \
    X(prefix, real_query)          \
    X(prefix, store_result)        \
    X(prefix, num_fields)          \
    X(prefix, fetch_row)           \
    X(prefix, free_result)         \
    X(prefix, affected_rows)       \
    X(prefix, sqlstate)            \
    X(prefix, error)
META_DEFINE_LIBRARY(my, mysql_, MYSQL_FUNCTIONS, "libmariadb.so.3", "a MySQL catalog", "libmariadb3");

typedef enum { TLS_OFF, TLS_IF_OFFERED, TLS_REQUIRED, TLS_VERIFIED } Tls;

typedef struct {
    const MetaSqlTarget *target;
    MYSQL *handle;
} Connection;

static void connection_close(Connection *connection)
{
    my.close(connection->handle);
    g_free(connection);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Connection, connection_close)

/* The library reports a timeout as a lost connection, so the time since `began` tells them apart. */
static gboolean fail(const Connection *connection, gint64 began, GError **error)
{
    static const struct {
        const char *state; /* or the start of one */
        int number;
    } meanings[] = {{"23", EEXIST},    {"42S02", ENXIO},     {"40", EBUSY},        {"28", EACCES},
                    {"42000", EACCES}, {"08", EHOSTUNREACH}, {"70", EHOSTUNREACH}, {"", EIO}};
    guint code = connection->handle->net.last_errno;
    gsize i = 0;
    while (!g_str_has_prefix(my.sqlstate(connection->handle), meanings[i].state))
        i++;
    int number = code == ER_LOCK_WAIT_TIMEOUT                                    ? EBUSY
                 : code < CR_MIN_ERROR || code > CR_MAX_ERROR                    ? meanings[i].number
                 : g_get_monotonic_time() - began >= connection->target->timeout ? ETIMEDOUT
                                                                                 : EHOSTUNREACH;
    return meta_fail(error, number, "MySQL at %s: %s", connection->target->name,
                     number == ETIMEDOUT ? "timed out; " META_TIMEOUT_VARIABLE " sets the seconds"
                                         : my.error(connection->handle));
}

/* By the options of both JDBC drivers. */
static gboolean find_tls(MetaProperties *settings, Tls *tls, GError **error)
{
    const char *store = meta_properties_find_key(settings, "KeyStore|trustStore");
    const char *mode = meta_properties_get(settings, "sslMode", NULL);
    gboolean is_used = TRUE;
    gboolean is_required = FALSE;
    gboolean is_verified = FALSE;
    if (store != NULL)
        return meta_properties_refuse(
            store, "would use other certificates; give a PEM file in jdbc.serverSslCert", error);
    if (!meta_properties_flag(settings, "useSSL", &is_used, error) ||
        !meta_properties_flag(settings, "requireSSL", &is_required, error) ||
        !meta_properties_flag(settings, "verifyServerCertificate", &is_verified, error))
        return FALSE;
    if (mode == NULL)
        *tls = !is_used ? TLS_OFF : is_verified ? TLS_VERIFIED : is_required ? TLS_REQUIRED : TLS_IF_OFFERED;
    else if (g_regex_match_simple("^(required|trust)$", mode, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        *tls = TLS_REQUIRED;
    else
        *tls = g_ascii_strncasecmp(mode, "disable", strlen("disable")) == 0 ? TLS_OFF
               : g_ascii_strcasecmp(mode, "preferred") == 0                 ? TLS_IF_OFFERED
                                                                            : TLS_VERIFIED;
    return TRUE;
}

static void configure(MYSQL *handle, const MetaSqlTarget *target, Tls tls)
{
    const guint seconds = (guint)(target->timeout / G_TIME_SPAN_SECOND);
    const char *authority = meta_properties_get(target->settings, "serverSslCert", g_getenv("SSL_CERT_FILE"));
    my.options(handle, MYSQL_OPT_CONNECT_TIMEOUT, &seconds);
    my.options(handle, MYSQL_OPT_READ_TIMEOUT, &seconds);
    my.options(handle, MYSQL_OPT_WRITE_TIMEOUT, &seconds);
    /* To the JDBC driver localhost is no Unix socket. */
    my.options(handle, MYSQL_OPT_PROTOCOL, &(guint){MYSQL_PROTOCOL_TCP});
    my.options(handle, MYSQL_OPT_LOCAL_INFILE, &(guint){0});
    my.options(handle, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    /* In a zone with summer time, one hour of each year has two meanings. */
    my.options(handle, MYSQL_INIT_COMMAND, "SET time_zone = '+00:00', autocommit = 1");
    my.options(handle, MYSQL_OPT_SSL_ENFORCE, &(my_bool){(my_bool)(tls != TLS_OFF)});
    my.options(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &(my_bool){(my_bool)(tls == TLS_VERIFIED)});
    if (tls == TLS_VERIFIED && authority != NULL)
        my.options(handle, MYSQL_OPT_SSL_CA, authority);
}

static Connection *connect_to_host(const MetaSqlTarget *target, guint index, Tls tls, GError **error)
{
    /* The first call of mysql_init() starts the library, and is not thread-safe. */
    static GMutex lock;
    g_autoptr(Connection) connection = g_new(Connection, 1);
    g_mutex_lock(&lock);
    *connection = (Connection){target, my.init(NULL)};
    g_mutex_unlock(&lock);
    configure(connection->handle, target, tls);
    gint64 began = g_get_monotonic_time();
    if (my.real_connect(connection->handle, target->hosts->pdata[index],
                        meta_properties_get(target->settings, "user", NULL),
                        meta_properties_get(target->settings, "password", NULL), target->database,
                        g_array_index(target->ports, int, index), NULL, 0) == NULL) {
        if (tls == TLS_IF_OFFERED && connection->handle->net.last_errno == CR_SSL_CONNECTION_ERROR)
            return connect_to_host(target, index, TLS_OFF, error);
        fail(connection, began, error);
        return NULL;
    }
    if (tls < TLS_REQUIRED || my.get_ssl_cipher(connection->handle) != NULL)
        return g_steal_pointer(&connection);
    meta_fail(error, EACCES, "MySQL at %s offers no TLS, which the options require", target->name);
    return NULL;
}

static gpointer connect_to_any(gpointer user, GError **error)
{
    const MetaSqlTarget *target = user;
    Tls tls = TLS_VERIFIED;
    if (!meta_library_load(&my_library, error) || !find_tls(target->settings, &tls, error))
        return NULL;
    Connection *connection = NULL;
    for (guint i = 0; connection == NULL && i < target->hosts->len; i++)
        connection = connect_to_host(target, i, tls, i + 1 == target->hosts->len ? error : NULL);
    return connection;
}

static void append_literal(const Connection *connection, GString *sql, const char *text)
{
    g_autofree char *escaped = g_malloc(2 * strlen(text) + 1);
    my.real_escape_string(connection->handle, escaped, text, strlen(text));
    g_string_append_printf(sql, "'%s'", escaped);
}

static gboolean run(gpointer data, gpointer user, GError **error)
{
    const Connection *connection = data;
    MetaSqlStatement *statement = user;
    g_autoptr(GString) sql = g_string_new(NULL);
    const char *const *parameter = statement->parameters;
    for (const char *at = statement->sql; *at != '\0'; at++)
        if (*at == '?')
            append_literal(connection, sql, *parameter++);
        else
            g_string_append_c(sql, *at);
    gint64 began = g_get_monotonic_time();
    if (my.real_query(connection->handle, sql->str, sql->len) != 0)
        return fail(connection, began, error);
    MYSQL_RES *result = my.store_result(connection->handle);
    statement->changed_rows = (gint64)my.affected_rows(connection->handle);
    if (result == NULL)
        return connection->handle->net.last_errno == 0 || fail(connection, began, error);
    for (MYSQL_ROW row; statement->cells != NULL && (row = my.fetch_row(result)) != NULL;)
        for (guint column = 0; column < my.num_fields(result); column++)
            g_ptr_array_add(statement->cells, g_strdup(row[column] != NULL ? row[column] : ""));
    my.free_result(result);
    return TRUE;
}

const MetaSqlDriver meta_mysql_driver = {.usual_port = 3306,
                                         .connections = {connect_to_any, (GDestroyNotify)connection_close},
                                         .run = run,
                                         .lock_is_older =
                                             "TIMESTAMPDIFF(SECOND, acquired_at, NOW()) > " META_SQL_SECONDS};
