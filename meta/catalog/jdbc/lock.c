/*
 * The lock is a row of paimon_distributed_locks, which Java inserts, and deletes when it is done or when the
 * row has expired. A branch's writers take the table's row if the option `branch` sends them there, and the
 * branch's own if they have switched to it, as a chain table's overwrite does. So we insert both at once.
 *
 * On PostgreSQL a writer in another time zone would take our row for hours older or younger than it is. So
 * there it is inserted in a transaction that stays open: nobody can see or delete it, Java's own insert waits
 * for it, and it ends with our connection.
 */
#include "meta/catalog/jdbc/jdbc.h"

#define LOCKS "paimon_distributed_locks"
#define OWN_LIFE "expire_time_seconds"
#define MIN_LIFE (2 * G_TIME_SPAN_SECOND)

typedef struct {
    MetaTableLock lock;
    char *id;
    char *branch_id;     /* on main, the same */
    char *life;          /* in seconds */
    gint64 safe_until;   /* monotonic: until half of that is over */
    gpointer connection; /* of the transaction */
    char *acquired_at;   /* of a row outside a transaction, while it may exist */
} Lock;

static const MetaJdbcCatalog *jdbc_of(const MetaRegistration *registration)
{
    return (const MetaJdbcCatalog *)registration->catalog;
}

static char *lock_id(const MetaRegistration *registration, const char *branch)
{
    g_autofree char *name = meta_registration_branch_name(registration, branch);
    return g_strjoin(".", jdbc_of(registration)->key, registration->database, name, NULL);
}

/* With a `row` of parameters for the table, and one for the branch. */
static char *insert_statement(const Lock *lock, const char *columns, const char *row)
{
    return g_strconcat("INSERT INTO " LOCKS " ", columns, " VALUES ", row,
                       lock->lock.branch != NULL ? ", " : NULL, row, NULL);
}

static gboolean run_on_locks(const MetaJdbcCatalog *jdbc, MetaSqlStatement *statement, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (meta_jdbc_run(jdbc, statement, &failure))
        return TRUE;
    if (g_error_matches(failure, META_ERROR, ENXIO))
        return meta_fail(error, ENOLCK,
                         "the database has no table " LOCKS ", so no writer takes the lock; "
                         "lock.enabled must be as the writers have it");
    return meta_pass_on(&failure, error);
}

/* Deletes the rows of two ids, which may be the same, if they are older than `seconds`, an SQL expression. */
static gboolean delete_if_older(const MetaJdbcCatalog *jdbc, const char *id, const char *branch_id,
                                const char *seconds, gboolean *deleted, GError **error)
{
    g_autoptr(GString) sql = g_string_new("DELETE FROM " LOCKS " WHERE lock_id IN (?, ?) AND ");
    g_string_replace(g_string_append(sql, jdbc->target->driver->lock_is_older), META_SQL_SECONDS, seconds, 0);
    MetaSqlStatement statement = {sql->str, META_SQL_PARAMETERS(id, branch_id), NULL, 0};
    gboolean ok = run_on_locks(jdbc, &statement, error);
    *deleted = statement.changed_rows > 0;
    return ok;
}

static gboolean run_in_transaction(const Lock *lock, const char *sql, const char *const *parameters,
                                   GError **error)
{
    return jdbc_of(lock->lock.registration)
        ->target->driver->run(lock->connection, &(MetaSqlStatement){sql, parameters, NULL, 0}, error);
}

static gboolean insert_in_transaction(Lock *lock, GError **error)
{
    MetaSqlTarget *target = jdbc_of(lock->lock.registration)->target;
    if (lock->connection == NULL &&
        (lock->connection = target->driver->connections.connect(target, error)) == NULL)
        return FALSE;
    g_autofree char *idle_limit = g_strconcat(lock->life, "s", NULL);
    g_autofree char *insert = insert_statement(lock, "(lock_id, expire_time_seconds)", "(?, ?)");
    g_autoptr(GError) failure = NULL;
    if (run_in_transaction(lock, "BEGIN", NULL, &failure) &&
        run_in_transaction(lock,
                           "SELECT set_config('idle_in_transaction_session_timeout', ?, true), "
                           "set_config('lock_timeout', '500ms', true)",
                           META_SQL_PARAMETERS(idle_limit), &failure) &&
        run_in_transaction(lock, insert,
                           META_SQL_PARAMETERS(lock->id, lock->life, lock->branch_id, lock->life), &failure))
        return TRUE;
    if (meta_error_breaks_connection(failure) || !run_in_transaction(lock, "ROLLBACK", NULL, NULL))
        g_clear_pointer(&lock->connection, target->driver->connections.close);
    return meta_pass_on(&failure, error);
}

/* With the time named here, so that the row can be told from a later holder's. */
static gboolean insert_row(Lock *lock, GError **error)
{
    const MetaJdbcCatalog *jdbc = jdbc_of(lock->lock.registration);
    g_autoptr(GPtrArray) now = g_ptr_array_new_with_free_func(g_free);
    if (!meta_jdbc_run(jdbc, &(MetaSqlStatement){"SELECT CURRENT_TIMESTAMP", NULL, now, 0}, error))
        return FALSE;
    if (now->len == 0)
        return meta_fail(error, EIO, "the database does not tell the time");
    g_autofree char *insert =
        insert_statement(lock, "(lock_id, acquired_at, expire_time_seconds)", "(?, ?, ?)");
    const char *const *rows =
        META_SQL_PARAMETERS(lock->id, now->pdata[0], lock->life, lock->branch_id, now->pdata[0], lock->life);
    if (!meta_jdbc_run(jdbc, &(MetaSqlStatement){insert, rows, NULL, 0}, error))
        return FALSE;
    lock->acquired_at = g_ptr_array_steal_index(now, 0);
    return TRUE;
}

static gboolean try_acquire(MetaTableLock *base, GError **error)
{
    Lock *lock = (Lock *)base;
    const MetaJdbcCatalog *jdbc = jdbc_of(base->registration);
    /* Well within the writers' patience, so that they outlast a holder that has died. */
    GTimeSpan life = CLAMP(jdbc->catalog.lock_patience / 4, MIN_LIFE, META_LOCK_LIFE);
    if (lock->id == NULL) {
        lock->id = lock_id(base->registration, NULL);
        lock->branch_id = lock_id(base->registration, base->branch);
        lock->life = g_strdup_printf("%" G_GINT64_FORMAT, life / G_TIME_SPAN_SECOND);
    }
    lock->safe_until = g_get_monotonic_time() + life / 2;
    g_autoptr(GError) failure = NULL;
    if (delete_if_older(jdbc, lock->id, lock->branch_id, OWN_LIFE, &(gboolean){FALSE}, &failure) &&
        (jdbc->target->driver->locks_by_transaction ? insert_in_transaction : insert_row)(lock, &failure))
        return TRUE;
    return g_error_matches(failure, META_ERROR, EEXIST) ? meta_fail(error, EBUSY, "it is held")
                                                        : meta_pass_on(&failure, error);
}

static gboolean verify(MetaTableLock *base, GError **error)
{
    const Lock *lock = (Lock *)base;
    /* This also starts the time for which the transaction may be idle anew. */
    if (lock->connection != NULL)
        return run_in_transaction(lock, "SELECT 1", NULL, error);
    return g_get_monotonic_time() < lock->safe_until ||
           meta_fail(error, ETIMEDOUT, "the commit has taken half of its %s seconds", lock->life);
}

static gboolean release(MetaTableLock *base, GError **error G_GNUC_UNUSED)
{
    Lock *lock = (Lock *)base;
    const MetaJdbcCatalog *jdbc = jdbc_of(base->registration);
    /* To close the connection rolls the insert back. A row that cannot be deleted soon expires. */
    g_clear_pointer(&lock->connection, jdbc->target->driver->connections.close);
    if (lock->acquired_at != NULL)
        meta_jdbc_run(
            jdbc,
            &(MetaSqlStatement){"DELETE FROM " LOCKS
                                " WHERE lock_id IN (?, ?) AND acquired_at = ? AND expire_time_seconds = ?",
                                META_SQL_PARAMETERS(lock->id, lock->branch_id, lock->acquired_at, lock->life),
                                NULL, 0},
            NULL);
    g_free(lock->id);
    g_free(lock->branch_id);
    g_free(lock->life);
    g_free(lock->acquired_at);
    return TRUE;
}

enum { CELL_ID, CELL_ACQUIRED_AT, CELL_LIFE, CELLS_IN_ROW };

static gboolean sweep_row(const MetaJdbcCatalog *jdbc, char **row, const MetaLockSweep *wanted,
                          GError **error)
{
    const char *id = row[CELL_ID];
    gboolean has_expired = FALSE;
    gboolean is_forced = FALSE;
    if (!delete_if_older(jdbc, id, id, OWN_LIFE, &has_expired, error))
        return FALSE;
    /* A row does not name its program. One with a life as short as ours may be ours, and soon expires. */
    gboolean is_foreign = g_ascii_strtoll(row[CELL_LIFE], NULL, 10) > META_LOCK_LIFE / G_TIME_SPAN_SECOND;
    g_autofree char *patience =
        g_strdup_printf("%" G_GINT64_FORMAT, MAX(jdbc->catalog.lock_patience / G_TIME_SPAN_SECOND, 1));
    if (!has_expired && is_foreign && wanted->takes_others &&
        !delete_if_older(jdbc, id, id, patience, &is_forced, error))
        return FALSE;
    g_autofree char *holder = has_expired ? g_strdup("a writer whose time was over")
                                          : g_strdup_printf("a writer, for %s seconds from %s",
                                                            row[CELL_LIFE], row[CELL_ACQUIRED_AT]);
    if (wanted->note != NULL)
        wanted->note(wanted->user, &(MetaLockSighting){id, holder, has_expired || is_forced});
    return TRUE;
}

/* The table's row and those of its branches. LIKE would take the "_" in a name for any character. */
static gboolean sweep(const MetaRegistration *registration, const MetaLockSweep *wanted, GError **error)
{
    const MetaJdbcCatalog *jdbc = jdbc_of(registration);
    g_autofree char *id = lock_id(registration, NULL);
    g_autofree char *branch_prefix = lock_id(registration, "");
    g_autofree char *sql =
        g_strdup_printf("SELECT lock_id, acquired_at, expire_time_seconds FROM " LOCKS
                        " WHERE lock_id = ? OR SUBSTR(lock_id, 1, %ld) = ? ORDER BY lock_id",
                        g_utf8_strlen(branch_prefix, -1));
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    gboolean ok =
        run_on_locks(jdbc, &(MetaSqlStatement){sql, META_SQL_PARAMETERS(id, branch_prefix), cells, 0}, error);
    for (guint first = 0; ok && first + CELLS_IN_ROW <= cells->len; first += CELLS_IN_ROW)
        ok = sweep_row(jdbc, (char **)cells->pdata + first, wanted, error);
    return ok;
}

const MetaLockOps meta_jdbc_lock = {sizeof(Lock), try_acquire, verify, release, sweep};
