/* PostgreSQL, through libpq without blocking in it, so that a wait can be cancelled. */
#include "meta/base/library.h"
#include "meta/catalog/jdbc/driver.h"
#include "meta/net/socket.h"

#include <libpq-fe.h>
#include <poll.h>

#define PQ_FUNCTIONS(X, prefix)   \
    X(prefix, connectStartParams) \
    X(prefix, connectPoll)        \
    X(prefix, status)             \
    X(prefix, socket)             \
    X(prefix, finish)             \
    X(prefix, errorMessage)       \
    X(prefix, setNoticeProcessor) \
    X(prefix, sendQueryParams)    \
    X(prefix, consumeInput)       \
    X(prefix, isBusy)             \
    X(prefix, getResult)          \
    X(prefix, resultStatus)       \
    X(prefix, resultErrorField)   \
    X(prefix, ntuples)            \
    X(prefix, nfields)            \
    X(prefix, getvalue)           \
    X(prefix, cmdTuples)          \
    X(prefix, clear)
META_DEFINE_LIBRARY(pq, PQ, PQ_FUNCTIONS, "libpq.so.5", "a PostgreSQL catalog", "libpq5");

typedef struct {
    const MetaSqlTarget *target;
    PGconn *handle;
} Connection;

static void connection_close(Connection *connection)
{
    pq.finish(connection->handle);
    g_free(connection);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Connection, connection_close)

static gboolean wait_for(const Connection *connection, short events, GError **error)
{
    const MetaSqlTarget *target = connection->target;
    return meta_socket_wait(&(MetaSocket){pq.socket(connection->handle), target->name, target->timeout},
                            events, error);
}

static gboolean fail_as_broken(const Connection *connection, GError **error)
{
    const char *message = pq.errorMessage(connection->handle);
    gboolean is_denied = strstr(message, "authentication") != NULL || strstr(message, "password") != NULL;
    return meta_fail(error, is_denied ? EACCES : EHOSTUNREACH, "PostgreSQL at %s: %.*s",
                     connection->target->name, (int)strcspn(message, "\n"), message);
}

static void ignore_notice(void *user G_GNUC_UNUSED, const char *message G_GNUC_UNUSED)
{
}

/* As the JDBC driver has it: ssl=true alone checks the certificate and the name in it. */
static gboolean find_ssl_mode(MetaProperties *settings, const char **mode, GError **error)
{
    gboolean wants_ssl = FALSE;
    const char *factory = meta_properties_get(settings, "sslfactory", "LibPQFactory");
    gboolean trusts_all = g_str_has_suffix(factory, "NonValidatingFactory");
    if (!trusts_all && !g_str_has_suffix(factory, "LibPQFactory"))
        return meta_properties_refuse("this sslfactory", "would trust other certificates; use sslrootcert",
                                      error);
    if (!meta_properties_flag(settings, "ssl", &wants_ssl, error))
        return FALSE;
    *mode = meta_properties_get(settings, "sslmode",
                                !wants_ssl   ? NULL
                                : trusts_all ? "require"
                                             : "verify-full");
    return TRUE;
}

/* A backslash keeps a space within one of the server's options. */
static char *server_options(MetaProperties *settings)
{
    g_autoptr(GString) schema = g_string_new(meta_properties_get(settings, "currentSchema", ""));
    g_string_replace(schema, "\\", "\\\\", 0);
    g_string_replace(schema, " ", "\\ ", 0);
    return g_strconcat(meta_properties_get(settings, "options", ""),
                       schema->len > 0 ? " -c search_path=" : "", schema->str, NULL);
}

static PGconn *start_connecting(const MetaSqlTarget *target, guint index, const char *ssl_mode)
{
    MetaProperties *settings = target->settings;
    g_autofree char *port = g_strdup_printf("%d", g_array_index(target->ports, int, index));
    g_autofree char *options = server_options(settings);
    const char *const pairs[][2] = {
        {"host", target->hosts->pdata[index]},
        {"port", port},
        {"dbname", target->database},
        {"user", meta_properties_get(settings, "user", NULL)},
        {"password", meta_properties_get(settings, "password", NULL)},
        {"options", options},
        {"sslmode", ssl_mode},
        {"sslrootcert", meta_properties_get(settings, "sslrootcert", NULL)},
        {"sslcert", meta_properties_get(settings, "sslcert", NULL)},
        {"sslkey", meta_properties_get(settings, "sslkey", NULL)},
        {"sslpassword", meta_properties_get(settings, "sslpassword", NULL)},
        {"gssencmode", meta_properties_get(settings, "gssEncMode", "disable")},
        {"channel_binding", meta_properties_get(settings, "channelBinding", NULL)},
        {"krbsrvname", meta_properties_get(settings, "kerberosServerName", NULL)},
        {"target_session_attrs", target->hosts->len > 1 ? "read-write" : NULL},
        {"client_encoding", "UTF8"},
        {"application_name", "paimonfs"}};
    const char *keys[G_N_ELEMENTS(pairs) + 1] = {0};
    const char *values[G_N_ELEMENTS(pairs) + 1] = {0};
    for (gsize i = 0; i < G_N_ELEMENTS(pairs); i++) {
        keys[i] = pairs[i][0];
        values[i] = pairs[i][1];
    }
    return pq.connectStartParams(keys, values, FALSE);
}

static Connection *connect_to_host(const MetaSqlTarget *target, guint index, const char *ssl_mode,
                                   GError **error)
{
    g_autoptr(Connection) connection = g_new(Connection, 1);
    *connection = (Connection){target, start_connecting(target, index, ssl_mode)};
    pq.setNoticeProcessor(connection->handle, ignore_notice, NULL);
    for (PostgresPollingStatusType state = PGRES_POLLING_WRITING; state != PGRES_POLLING_OK;
         state = pq.connectPoll(connection->handle)) {
        if (state == PGRES_POLLING_FAILED || pq.status(connection->handle) == CONNECTION_BAD) {
            fail_as_broken(connection, error);
            return NULL;
        }
        if (!wait_for(connection, state == PGRES_POLLING_READING ? POLLIN : POLLOUT, error))
            return NULL;
    }
    return g_steal_pointer(&connection);
}

static gpointer connect_to_any(gpointer user, GError **error)
{
    const MetaSqlTarget *target = user;
    const char *ssl_mode = NULL;
    if (!meta_library_load(&pq_library, error) || !find_ssl_mode(target->settings, &ssl_mode, error))
        return NULL;
    Connection *connection = NULL;
    for (guint i = 0; connection == NULL && i < target->hosts->len; i++)
        connection = connect_to_host(target, i, ssl_mode, i + 1 == target->hosts->len ? error : NULL);
    return connection;
}

static gboolean take_result(const Connection *connection, PGresult *result, MetaSqlStatement *statement,
                            GError **error)
{
    if (pq.resultStatus(result) == PGRES_TUPLES_OK || pq.resultStatus(result) == PGRES_COMMAND_OK) {
        statement->changed_rows = g_ascii_strtoll(pq.cmdTuples(result), NULL, 10);
        for (int row = 0; statement->cells != NULL && row < pq.ntuples(result); row++)
            for (int column = 0; column < pq.nfields(result); column++)
                g_ptr_array_add(statement->cells, g_strdup(pq.getvalue(result, row, column)));
        return TRUE;
    }
    static const struct {
        const char *state; /* or the start of one */
        int number;
    } meanings[] = {{"23505", EEXIST},     {"42P01", ENXIO},        {"55P03", EBUSY},
                    {"40", EBUSY},         {"42501", EACCES},       {"08", EHOSTUNREACH},
                    {"57P", EHOSTUNREACH}, {"25P03", EHOSTUNREACH}, {"", EIO}};
    const char *state = pq.resultErrorField(result, PG_DIAG_SQLSTATE);
    if (state == NULL)
        return fail_as_broken(connection, error);
    gsize i = 0;
    while (!g_str_has_prefix(state, meanings[i].state))
        i++;
    return meta_fail(error, meanings[i].number, "PostgreSQL at %s: %s", connection->target->name,
                     pq.resultErrorField(result, PG_DIAG_MESSAGE_PRIMARY));
}

/* TRUE with no `*result` after the last. */
static gboolean await_result(const Connection *connection, PGresult **result, GError **error)
{
    while (pq.isBusy(connection->handle)) {
        if (!wait_for(connection, POLLIN, error))
            return FALSE;
        if (!pq.consumeInput(connection->handle))
            return fail_as_broken(connection, error);
    }
    *result = pq.getResult(connection->handle);
    return TRUE;
}

static gboolean run(gpointer data, gpointer user, GError **error)
{
    const Connection *connection = data;
    MetaSqlStatement *statement = user;
    g_autoptr(GString) sql = g_string_new(NULL);
    int count = 0;
    for (const char *at = statement->sql; *at != '\0'; at++)
        if (*at == '?')
            g_string_append_printf(sql, "$%d", ++count);
        else
            g_string_append_c(sql, *at);
    if (!pq.sendQueryParams(connection->handle, sql->str, count, NULL, statement->parameters, NULL, NULL, 0))
        return fail_as_broken(connection, error);
    g_autoptr(GError) failure = NULL;
    for (PGresult *result = NULL; await_result(connection, &result, error); pq.clear(result)) {
        if (result == NULL)
            return failure == NULL || meta_pass_on(&failure, error);
        if (failure == NULL)
            take_result(connection, result, statement, &failure);
    }
    return FALSE;
}

/*
 * acquired_at is the holder's local time, and the holder's zone is unknown. Every zone is a multiple of 15
 * minutes from UTC, and at most 12 hours behind it. So the lock is dead if its age is too great in the zone
 * furthest behind, or if in every zone it is either too great or negative; the latter with a minute to spare
 * for a clock that is set back.
 */
#define AGE_IN_UTC "CAST(EXTRACT(EPOCH FROM (clock_timestamp() AT TIME ZONE 'UTC') - acquired_at) AS numeric)"

const MetaSqlDriver meta_postgresql_driver = {
    .usual_port = 5432,
    .connections = {connect_to_any, (GDestroyNotify)connection_close},
    .run = run,
    .lock_is_older = "(" AGE_IN_UTC " - 43200 > " META_SQL_SECONDS " OR "
                     "MOD(MOD(" AGE_IN_UTC ", 900) + 900, 900) BETWEEN " META_SQL_SECONDS " + 1 AND 840)",
    .locks_by_transaction = TRUE};
