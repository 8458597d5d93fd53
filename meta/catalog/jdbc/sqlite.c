/* SQLite. Each statement opens the file anew, since a connection must not cross the daemon's fork. */
#include "meta/base/library.h"
#include "meta/catalog/jdbc/driver.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#define IDLE_PATIENCE G_TIME_SPAN_SECOND
#define IDLE_PAUSE (10 * G_TIME_SPAN_MILLISECOND)

/* To close any descriptor of the file drops this process's locks on it, so statements take turns. */
static GMutex file_lock;

#define SQLITE_FUNCTIONS(X, prefix) \
    X(prefix, open_v2)              \
    X(prefix, busy_timeout)         \
    X(prefix, prepare_v2)           \
    X(prefix, bind_parameter_count) \
    X(prefix, bind_text)            \
    X(prefix, step)                 \
    X(prefix, column_count)         \
    X(prefix, column_text)          \
    X(prefix, changes)              \
    X(prefix, finalize)             \
    X(prefix, extended_errcode)     \
    X(prefix, errmsg)               \
    X(prefix, close)
META_DEFINE_LIBRARY(sqlite, sqlite3_, SQLITE_FUNCTIONS, "libsqlite3.so.0", "an SQLite catalog",
                    "libsqlite3-0");

/* No connection is kept, so the pool holds the target in place of one. */
static gpointer prepare(gpointer target, GError **error)
{
    return meta_library_load(&sqlite_library, error) ? target : NULL;
}

static void keep_target(gpointer target G_GNUC_UNUSED)
{
}

static gboolean fail(const MetaSqlTarget *target, sqlite3 *database, GError **error)
{
    const char *message = sqlite.errmsg(database);
    int code = sqlite.extended_errcode(database) & 0xff;
    return meta_fail(error,
                     code == SQLITE_CONSTRAINT                    ? EEXIST
                     : code == SQLITE_BUSY                        ? EBUSY
                     : code == SQLITE_READONLY                    ? EACCES
                     : g_str_has_prefix(message, "no such table") ? ENXIO
                                                                  : EIO,
                     "SQLite file %s: %s", target->name, message);
}

static gboolean step_through(sqlite3_stmt *prepared, const MetaSqlStatement *statement)
{
    for (int i = 0; i < sqlite.bind_parameter_count(prepared); i++)
        sqlite.bind_text(prepared, i + 1, statement->parameters[i], -1, NULL);
    int state = SQLITE_ROW;
    while ((state = sqlite.step(prepared)) == SQLITE_ROW) {
        for (int column = 0; statement->cells != NULL && column < sqlite.column_count(prepared); column++) {
            const char *text = (const char *)sqlite.column_text(prepared, column);
            g_ptr_array_add(statement->cells, g_strdup(text != NULL ? text : ""));
        }
    }
    return state == SQLITE_DONE;
}

static gboolean is_locked_by_another(int file)
{
    struct flock other = {.l_type = F_WRLCK};
    return fcntl(file, F_GETLK, &other) == 0 && other.l_type != F_UNLCK;
}

/*
 * A Java catalog that has once locked a table keeps a query open for good. A write that waited for it would
 * shut Java out meanwhile; with a write-ahead log it would pass, and Java could never write again.
 */
static gboolean await_idle_file(const MetaSqlTarget *target, GError **error)
{
    int file = open(target->database, O_RDONLY | O_CLOEXEC);
    /* SQLite will name the cause. */
    if (file < 0)
        return TRUE;
    GTimeSpan waited = 0;
    for (; waited < IDLE_PATIENCE && is_locked_by_another(file); waited += IDLE_PAUSE)
        g_usleep(IDLE_PAUSE);
    close(file);
    return waited < IDLE_PATIENCE ||
           meta_fail(error, ETXTBSY,
                     "SQLite file %s: another program keeps it locked, as a running Java job does, and "
                     "would fail if we wrote to it; commit when that program has ended",
                     target->name);
}

static gboolean run(gpointer data, gpointer user, GError **error)
{
    const MetaSqlTarget *target = data;
    MetaSqlStatement *statement = user;
    g_autoptr(GMutexLocker) turn = g_mutex_locker_new(&file_lock);
    if (!g_str_has_prefix(statement->sql, "SELECT") && !await_idle_file(target, error))
        return FALSE;
    sqlite3 *database = NULL;
    sqlite3_stmt *prepared = NULL;
    gboolean ok =
        (sqlite.open_v2(target->database, &database, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK &&
         sqlite.busy_timeout(database, (int)(target->timeout / G_TIME_SPAN_MILLISECOND)) == SQLITE_OK &&
         sqlite.prepare_v2(database, statement->sql, -1, &prepared, NULL) == SQLITE_OK &&
         step_through(prepared, statement)) ||
        fail(target, database, error);
    statement->changed_rows = ok ? sqlite.changes(database) : 0;
    sqlite.finalize(prepared);
    sqlite.close(database);
    return ok;
}

const MetaSqlDriver meta_sqlite_driver = {
    .connections = {prepare, keep_target},
    .run = run,
    .lock_is_older = "strftime('%s', 'now') - strftime('%s', acquired_at) > " META_SQL_SECONDS};
